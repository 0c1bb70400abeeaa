"""The running kiosk: it holds the camera, models, records and visits, and applies the settings to them."""

import logging
import os
import secrets
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import date
from functools import partial
from typing import Any

from lesionscope.camera.choice import REAL_KINDS
from lesionscope.camera.feed import Feed
from lesionscope.camera.framing import Framing
from lesionscope.camera.gpio import GpioError
from lesionscope.camera.protocol import Camera
from lesionscope.camera.white_card import ColourLock
from lesionscope.kiosk.active_models import ActiveModels
from lesionscope.kiosk.clock import Clock
from lesionscope.kiosk.encrypting import Encrypting
from lesionscope.kiosk.expiring import Expiring
from lesionscope.kiosk.housekeeping import Housekeeper
from lesionscope.kiosk.open_visits import OpenVisits
from lesionscope.kiosk.printing import Printing
from lesionscope.kiosk.steps import Steps
from lesionscope.kiosk.stick import Stick
from lesionscope.kiosk.system import HelperError, System
from lesionscope.kiosk.visit import Entrance, Visit
from lesionscope.records import retention
from lesionscope.records.accounts import Account, Accounts
from lesionscope.records.audit import AuditLog
from lesionscope.records.database import Database, StorageError
from lesionscope.records.follow_up import FollowUp
from lesionscope.records.listing import Listing
from lesionscope.records.record import Summary, fold
from lesionscope.records.reviews import Reviews
from lesionscope.records.settings import Calibration, Settings, load_settings, save_settings
from lesionscope.records.store import Store
from lesionscope.shapes import plain
from lesionscope.sites import SITES

_IDLE_GRACE_SECONDS = 20  # the page clears itself first; this is for a browser that did not

_log = logging.getLogger(__name__)


class Kiosk:
    def __init__(
        self, database: Database, camera: Camera, screeners: ActiveModels, system: System | None = None
    ) -> None:
        """Only an installed kiosk has a `system`."""
        self.database, self.screeners, self.system = database, screeners, system
        self.store, self.accounts, self.audit = Store(database), Accounts(database), AuditLog(database)
        self.listing, self.settings = Listing(database), load_settings(database)
        self.sign_ins: list[Expiring[Account]] = []  # each entrance adds its own
        self.follow_up, self.reviews = FollowUp(database, self.store), Reviews(database, self.store)
        self.feed = Feed(camera)
        self.gpio_problem: str | None = None
        self.network_port: int | None = None  # set by the server once it listens on the network
        self.setup_code = os.environ.get("LESIONSCOPE_SETUP_CODE") or "-".join(
            f"{secrets.randbelow(10_000):04d}" for _ in range(3)
        )
        self.run = secrets.token_hex(4)  # differs after each restart
        self.visits = OpenVisits(database, self.store, self.audit, self.screen_idle_seconds)
        self.steps = Steps(screeners, self.feed, lambda: self.calibration)
        self.clock, self.printing = Clock(database, system), Printing(system)
        self.encrypting = Encrypting(database, self.accounts, self.audit)
        self.stick = Stick(system) if system else None
        chores = (
            self.reload_settings,
            self.visits.catch_up,
            self.clock.tick,
            self._erase_old,
            self._tend_devices,
            self.encrypting.carry_on,
        )
        self.housekeeper = Housekeeper(database, self.store, self.audit, chores)
        self._settings_lock = threading.RLock()

    @contextmanager
    def running(self) -> Iterator[None]:
        with suppress(HelperError):  # the clock is then doubted
            self.clock.catch_up()
        self.screeners.tidy()
        for site in SITES:  # so that the first person does not wait for a model to load
            self.screeners.active(site)
            self.screeners.second_opinion(site)
        self._apply_framing()
        self.connect_pins()
        with self.housekeeper.working(first=self.visits.resume_all):
            self.encrypting.start()
            self.feed.start()
            try:
                yield
            finally:
                self.feed.stop()
                self.encrypting.stop()
                with suppress(StorageError):
                    self.clock.note_time()

    @property
    def camera_kind(self) -> str:
        return self.feed.camera.kind

    @property
    def calibration(self) -> Calibration:
        """For the frames that the camera gives now."""
        return self._stored_calibration.for_frames(self.feed.frame_size)

    @property
    def _stored_calibration(self) -> Calibration:
        return self.settings.calibrations.get(self.camera_kind, Calibration())

    def screen_idle_seconds(self) -> float:
        return self.settings.idle_seconds + _IDLE_GRACE_SECONDS

    def new_visit(self, entrance: Entrance, keep: bool, person_code: str, operator: str) -> Visit:
        """With the programme's intake, which serves no purpose unless it is kept."""
        # Someone on the network is not at the kiosk, so its camera would photograph somebody else.
        visit = Visit(entrance, keep, person_code, operator, uses_kiosk_camera=entrance != "network")
        visit.sampled = secrets.randbelow(100) < self.settings.review_percent
        visit.to_ask = list(self.settings.intake) if keep and entrance != "api" else []
        return visit

    def change_settings(self, **changes: Any) -> None:
        with self._settings_lock:
            with self.database.transaction():
                settings = load_settings(self.database).changed(**changes)
                save_settings(self.database, settings)
            self._adopt(settings, reconnect_pins=bool(changes.keys() & {"button_pin", "light_pin"}))

    def reload_settings(self) -> None:
        """A restore or a repair may have changed them."""
        with self._settings_lock:
            self._adopt(load_settings(self.database))
            if self.camera_kind in REAL_KINDS and self.camera_kind != self.settings.last_real_camera:
                self.change_settings(last_real_camera=self.camera_kind)
            stored = self._stored_calibration
            if stored.mm_per_pixel and not stored.frame_size and self.feed.frame_size:  # an earlier release's
                self.change_calibration(frame_size=self.feed.frame_size)

    def change_calibration(self, **changes: Any) -> None:
        with self._settings_lock:
            changed = {self.camera_kind: plain(self._stored_calibration) | changes}
            self.change_settings(calibrations=self.settings.calibrations | changed)

    def set_scale(self, site: str, mm_per_pixel: float) -> None:
        with self._settings_lock:
            scales = self.calibration.mm_per_pixel | {site: mm_per_pixel}
            self.change_calibration(mm_per_pixel=scales, frame_size=self.feed.frame_size)

    def would_erase(self, keep_days: int | None, today: date | None = None) -> int:
        """How many records retention would erase with this limit, or once the clock is set to `today`."""
        gap = self.clock.gap_until(today) if today else retention.Gap()
        return (
            retention.count_expired(self.database, keep_days, today or date.today(), gap) if keep_days else 0
        )

    def start_afresh(self, except_for: str) -> None:
        """Ends all visits and others' sign-ins, whose open pages know records by numbers that will change."""
        self.visits.drop(lambda visit: True)
        for sign_ins in self.sign_ins:
            sign_ins.drop(lambda user: user.name != except_for)

    def erase(self, records: Sequence[Summary], who: str, address: str, whole_person: bool = False) -> None:
        """Also ends any visit in progress that shows one of them, or that is the erased person's."""
        visits, numbers = {one.visit for one in records}, " ".join(str(one.id) for one in records)
        people = {fold(one.person_code) for one in records if whole_person} - {""}
        self.visits.drop(lambda visit: visit.id in visits or fold(visit.person_code) in people)
        self.store.erase(
            records, whole_person, partial(self.audit.write_in_transaction, who, address, "erased", numbers)
        )

    def _erase_old(self) -> None:
        while (days := self.settings.retention_days) and (
            old := retention.expired(self.database, days, date.today())
        ):
            self.erase(old, "(retention)", "")

    def _tend_devices(self) -> None:
        self.printing.keep_ready(self.settings.printer)
        if self.stick:
            self.stick.forget_old_task()

    def _adopt(self, settings: Settings, reconnect_pins: bool = False) -> None:
        before, self.settings = self.settings, settings
        self._apply_framing()
        if reconnect_pins or (before.button_pin, before.light_pin) != (
            settings.button_pin,
            settings.light_pin,
        ):
            self.connect_pins()

    def _apply_framing(self) -> None:
        colour = self.calibration.colour
        self.feed.framing = Framing(self.settings.rotation, ColourLock(**plain(colour)) if colour else None)

    def connect_pins(self) -> None:
        """A bad pin must not stop the screening; the set-up page shows the problem."""
        self.gpio_problem = None
        try:
            self.feed.accessories.connect(self.settings.button_pin, self.settings.light_pin)
        except GpioError as error:
            _log.warning("%s", error)
            self.gpio_problem = str(error)
