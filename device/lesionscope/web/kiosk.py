"""The running kiosk: its camera, models and records, and the work that joins them."""

import logging
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from typing import Any

from lesionscope.camera.choice import REAL_KINDS
from lesionscope.camera.feed import Feed
from lesionscope.camera.framing import Framing
from lesionscope.camera.gpio import GpioError
from lesionscope.camera.protocol import Camera
from lesionscope.camera.white_card import ColourLock
from lesionscope.errors import LesionscopeError
from lesionscope.files import write_private
from lesionscope.imaging.photo import Photo
from lesionscope.records import retention
from lesionscope.records.accounts import Accounts
from lesionscope.records.audit import AuditLog
from lesionscope.records.database import Database, StorageError, storage_errors
from lesionscope.records.photos import encode_photo
from lesionscope.records.record import Summary
from lesionscope.records.settings import Calibration, load_settings, save_settings
from lesionscope.records.store import Store
from lesionscope.screening.second_opinion import SecondOpinion
from lesionscope.sites import SITES
from lesionscope.web.active_models import ActiveModels
from lesionscope.web.expiring import Expiring
from lesionscope.web.visit import MAX_PHOTOS, Shot, Spot, Visit

NETWORK_IDLE_SECONDS = 30 * 60
_IDLE_GRACE_SECONDS = 20  # the page clears itself first; this is for a browser that did not
_KEPT_SHORT_SIDE = 1500  # a larger JPEG is kept at the half, quarter or eighth that still has this many
_HOUSEKEEPING_SECONDS = 30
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
        self._settings_lock = threading.RLock()

    @contextmanager
    def running(self) -> Iterator[None]:
        self.store.recover()
        self.screeners.tidy()
        for site in SITES:  # so that the first person does not wait for a model to load
            self.screeners.active(site)
            self.screeners.second_opinion(site)
        if self.camera_kind in REAL_KINDS:
            self.change_settings(last_real_camera=self.camera_kind)
        self._apply_framing()
        self._connect_pins()
        self.keep_house()
        stopping = threading.Event()
        housekeeper = threading.Thread(target=self._keep_house_until, args=(stopping,), daemon=True)
        housekeeper.start()
        self.feed.start()
        try:
            yield
        finally:
            stopping.set()
            self.feed.stop()
            housekeeper.join()

    @property
    def camera_kind(self) -> str:
        return self.feed.camera.kind

    @property
    def calibration(self) -> Calibration:
        return self.settings.calibrations.get(self.camera_kind, Calibration())

    def screen_idle_seconds(self) -> float:
        return self.settings.idle_seconds + _IDLE_GRACE_SECONDS

    def cookie_key(self) -> bytes:
        """Kept on disk, so that a page left open across a restart still works."""
        path = self.database.folder / "cookie.key"
        with storage_errors(path):
            if not path.exists():
                write_private(path, secrets.token_bytes(32))
            return path.read_bytes()

    def change_settings(self, **changes: Any) -> None:
        with self._settings_lock:
            settings = self.settings.changed(**changes)
            save_settings(self.database, settings)
            self.settings = settings
            self._apply_framing()
            if changes.keys() & {"button_pin", "light_pin"}:
                self._connect_pins()

    def change_calibration(self, **changes: Any) -> None:
        with self._settings_lock:
            changed = {self.camera_kind: self.calibration.model_dump() | changes}
            self.change_settings(calibrations=self.settings.model_dump()["calibrations"] | changed)

    def capture(self, visit: Visit, spot: Spot, view: str, zoom: int, with_photo: bool = True) -> Shot:
        return self.screen(visit, spot, view, Photo(self.feed.capture(zoom)), self.camera_kind, with_photo)

    def screen(
        self, visit: Visit, spot: Spot, view: str, photo: Photo, source: str, with_photo: bool = True
    ) -> Shot:
        """`with_photo` is false where the photo will be neither stored nor shown."""
        if len(visit.shots) >= MAX_PHOTOS:
            raise VisitFullError(f"a visit holds at most {MAX_PHOTOS} photos; start a new one")
        screener, record = self.screeners[spot.site], visit.new_record(spot, view, source)
        result = screener.screen(photo)
        shot = Shot(record, screener, result)
        if shot.usable and (second := self.screeners.second_opinion(spot.site).screener):
            shot.second = SecondOpinion.of(second, photo)
            shot.alone = shot.second.added_to(result)
        if with_photo:
            rgb = photo.pixels(_KEPT_SHORT_SIDE)
            shot.jpeg, record.photo_size = encode_photo(rgb), [rgb.shape[1], rgb.shape[0]]
        # The scale holds only for the camera it was measured with, never for a phone's photo.
        mm_per_pixel = self.calibration.mm_per_pixel.get(spot.site) if source == self.camera_kind else None
        if mm_per_pixel and "diameter_px" in result.measurements:
            record.diameter_mm = round(result.measurements["diameter_px"] * mm_per_pixel, 1)
        spot.add(shot)
        return shot

    def save(self, visit: Visit) -> bool:
        """Bring the stored records up to date, with consent. False if the disk refused; try again later."""
        for spot in visit.spots:
            for record in spot.records:
                record.not_screened = spot.not_screened
        if not visit.keep:
            return True
        try:
            with self.database.transaction():
                for record in (record for record in visit.records if record.id):
                    self.store.update(record.id, **{name: getattr(record, name) for name in _VISIT_FIELDS})
            for shot in visit.shots:
                if not shot.record.id:
                    self.store.add(shot.record, shot.jpeg)
                    shot.jpeg = None
        except StorageError as error:
            _log.error("A record could not be saved: %s", error)
            return False
        return True

    def erase(self, records: list[Summary], who: str, address: str) -> None:
        """Also ends any visit in progress that shows one of them."""
        visit_ids = {record.visit for record in records}
        for visits in self.visits.values():
            visits.drop(also=lambda visit: visit.id in visit_ids)
        self.store.erase(records)
        self.audit.write(who, address, "erased", " ".join(str(record.id) for record in records))

    def keep_house(self) -> None:
        for visits in self.visits.values():
            visits.drop()
        try:
            retention.count_day(self.database, today := date.today())
            while (days := self.settings.retention_days) and (
                old := retention.expired(self.database, self.store, days, today)
            ):
                self.erase(old, "(retention)", "")
        except StorageError as error:
            _log.error("Old records could not be checked: %s", error)

    def _keep_house_until(self, stopping: threading.Event) -> None:
        while not stopping.wait(_HOUSEKEEPING_SECONDS):
            self.keep_house()

    def _apply_framing(self) -> None:
        colour = self.calibration.colour
        self.feed.framing = Framing(self.settings.rotation, ColourLock(**dict(colour)) if colour else None)

    def _connect_pins(self) -> None:
        """A bad pin must not stop the screening; the set-up page shows the problem."""
        self.gpio_problem = None
        try:
            self.feed.accessories.connect(self.settings.button_pin, self.settings.light_pin)
        except GpioError as error:
            _log.warning("%s", error)
            self.gpio_problem = str(error)
