"""The running kiosk: its camera, models and records, and the work that joins them."""

import logging
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from lesionscope.camera.choice import REAL_KINDS
from lesionscope.camera.feed import Feed
from lesionscope.camera.framing import Framing
from lesionscope.camera.gpio import GpioError
from lesionscope.camera.protocol import Camera
from lesionscope.camera.white_card import ColourLock
from lesionscope.errors import LesionscopeError
from lesionscope.imaging.photo import Photo
from lesionscope.records.accounts import Accounts
from lesionscope.records.audit import AuditLog
from lesionscope.records.database import Database, StorageError
from lesionscope.records.photos import encode_photo
from lesionscope.records.record import Summary
from lesionscope.records.settings import Calibration, Settings, load_settings, save_settings
from lesionscope.records.store import Store
from lesionscope.screening.second_opinion import SecondOpinion
from lesionscope.shapes import plain
from lesionscope.sites import SITES
from lesionscope.web.active_models import ActiveModels
from lesionscope.web.expiring import Expiring
from lesionscope.web.housekeeping import Housekeeper
from lesionscope.web.visit import MAX_PHOTOS, Shot, Spot, Visit

NETWORK_IDLE_SECONDS = 30 * 60
_IDLE_GRACE_SECONDS = 20  # the page clears itself first; this is for a browser that did not
_KEPT_SHORT_SIDE = 1500  # a larger JPEG is kept at the half, quarter or eighth that still has this many
_VISIT_FIELDS = ("outcome", "urgent", "finished", "result", "answers", "not_screened", "referred_by_worker")

_log = logging.getLogger(__name__)


class VisitFullError(LesionscopeError):
    """A visit that holds as many photos as it may."""


class Kiosk:
    def __init__(self, database: Database, camera: Camera, screeners: ActiveModels) -> None:
        self.database, self.screeners = database, screeners
        self.store, self.accounts, self.audit = Store(database), Accounts(database), AuditLog(database)
        self.settings = load_settings(database)
        self.feed = Feed(camera)
        self.gpio_problem: str | None = None
        self.network_port: int | None = None  # set by the server once it listens on the network
        self.setup_code = "-".join(f"{secrets.randbelow(10_000):04d}" for _ in range(3))
        # Apart, so that no number of visits from the network can push out the one on the screen.
        self.visits = {
            "screen": Expiring[Visit](self.screen_idle_seconds, capacity=8),
            "network": Expiring[Visit](lambda: NETWORK_IDLE_SECONDS, capacity=50),
            "api": Expiring[Visit](lambda: NETWORK_IDLE_SECONDS, capacity=100),
        }
        self.save_failed = False  # until a record is stored again
        self.housekeeper = Housekeeper(self)
        self._settings_lock = threading.RLock()

    @contextmanager
    def running(self) -> Iterator[None]:
        self.screeners.tidy()
        for site in SITES:  # so that the first person does not wait for a model to load
            self.screeners.active(site)
            self.screeners.second_opinion(site)
        self._apply_framing()
        self._connect_pins()
        with self.housekeeper.working():
            self.feed.start()
            try:
                yield
            finally:
                self.feed.stop()

    @property
    def camera_kind(self) -> str:
        return self.feed.camera.kind

    @property
    def calibration(self) -> Calibration:
        return self.settings.calibrations.get(self.camera_kind, Calibration())

    def screen_idle_seconds(self) -> float:
        return self.settings.idle_seconds + _IDLE_GRACE_SECONDS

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

    def change_calibration(self, **changes: Any) -> None:
        with self._settings_lock:
            changed = {self.camera_kind: plain(self.calibration) | changes}
            self.change_settings(calibrations=self.settings.calibrations | changed)

    def capture(self, visit: Visit, spot: Spot, view: str, zoom: int, with_photo: bool = True) -> Shot:
        return self.screen(visit, spot, view, Photo(self.feed.capture(zoom)), self.camera_kind, with_photo)

    def screen(
        self, visit: Visit, spot: Spot, view: str, photo: Photo, source: str, with_photo: bool = True
    ) -> Shot:
        """`with_photo` is false where the photo will be neither stored nor shown."""
        if len(visit.shots) >= MAX_PHOTOS:
            raise VisitFullError(f"a visit holds at most {MAX_PHOTOS} photos; start a new one")
        screener, record = self.screeners[spot.site], visit.new_record(spot, view, source)
        assessment = screener.assess(photo).detached()
        shot = Shot(record, assessment.model, assessment)
        if shot.usable and (second := self.screeners.second_opinion(spot.site).screener):
            shot.second = SecondOpinion.of(second, photo)
        if with_photo:
            rgb = photo.pixels(_KEPT_SHORT_SIDE)
            shot.jpeg, record.photo_size = encode_photo(rgb), [rgb.shape[1], rgb.shape[0]]
        # The scale holds only for the camera it was measured with, never for a phone's photo.
        mm_per_pixel = self.calibration.mm_per_pixel.get(spot.site) if source == self.camera_kind else None
        if mm_per_pixel and "diameter_px" in assessment.gravest.measurements:
            record.diameter_mm = round(assessment.gravest.measurements["diameter_px"] * mm_per_pixel, 1)
        spot.add(shot)
        return shot

    def save(self, visit: Visit) -> bool:
        """Bring the stored records up to date, with consent. False if the disk refused; try again later."""
        for spot in visit.spots:
            for record in spot.records:
                record.not_screened = spot.not_screened
        if not visit.keep:
            return True
        stored = [record for record in visit.records if record.id]
        try:
            with self.database.transaction():
                # If it was lost to damage, its number may be another person's by now.
                found = [record for record in stored if self.store.has(record.uid)]
                for record in found:
                    self.store.update(record.id, **{name: getattr(record, name) for name in _VISIT_FIELDS})
            for shot in visit.shots:
                if not shot.record.id:
                    self.store.add(shot.record, shot.jpeg)
                    shot.jpeg, self.save_failed = None, False
        except StorageError as error:
            _log.error("A record could not be saved: %s", error)
            self.save_failed = True
            return False
        return len(found) == len(stored)

    def erase(self, records: list[Summary], who: str, address: str, whole_person: bool = False) -> None:
        """Also ends any visit in progress that shows one of them."""
        visit_ids, numbers = {one.visit for one in records}, " ".join(str(one.id) for one in records)
        for visits in self.visits.values():
            visits.drop(also=lambda visit: visit.id in visit_ids)
        self.store.erase(
            records, whole_person, partial(self.audit.write_in_transaction, who, address, "erased", numbers)
        )

    def _adopt(self, settings: Settings, reconnect_pins: bool = False) -> None:
        before, self.settings = self.settings, settings
        self._apply_framing()
        if reconnect_pins or (before.button_pin, before.light_pin) != (
            settings.button_pin,
            settings.light_pin,
        ):
            self._connect_pins()

    def _apply_framing(self) -> None:
        colour = self.calibration.colour
        self.feed.framing = Framing(self.settings.rotation, ColourLock(**plain(colour)) if colour else None)

    def _connect_pins(self) -> None:
        """A bad pin must not stop the screening; the set-up page shows the problem."""
        self.gpio_problem = None
        try:
            self.feed.accessories.connect(self.settings.button_pin, self.settings.light_pin)
        except GpioError as error:
            _log.warning("%s", error)
            self.gpio_problem = str(error)
