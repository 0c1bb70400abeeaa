"""One thread owns the camera. Viewers share its previews, and captures queue for their turn."""

import logging
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import cv2

from lesionscope.arrays import Rgb
from lesionscope.camera import white_card
from lesionscope.camera.framing import Framing, middle
from lesionscope.camera.gpio import Accessories
from lesionscope.camera.protocol import Camera, CameraError, Pacer
from lesionscope.imaging.quality import sharpness

PREVIEW_RATE = 20
BURST_FRAMES = 3
_WATCH_SECONDS = 1.0  # previews stop this long after the last viewer asked for one
_LIGHT_SECONDS = 15.0  # the light stays on between the photos of one person
_LIGHT_SETTLING_SECONDS = 0.6
_LOOK_SECONDS, _CAPTURE_SECONDS, _CALIBRATION_SECONDS = 1.5, 4.0, 20.0
_FIRST_RETRY_SECONDS, _LAST_RETRY_SECONDS = 0.25, 5.0
_STUCK_SECONDS = 30.0  # longer than any driver's own time-out, and than a calibration

_log = logging.getLogger(__name__)
_Job = tuple[Callable[[], Any], Future[Any]]


@dataclass(frozen=True)
class Preview:
    jpeg: bytes
    taken: float  # time.monotonic()


class Feed:
    def __init__(self, camera: Camera) -> None:
        self.camera = camera
        self.accessories = Accessories()
        self.framing = Framing()
        self.problem: str | None = None
        self.frame_size: tuple[int, int] | None = None  # the latest width and height, before any turn
        self._jobs: queue.SimpleQueue[_Job | None] = queue.SimpleQueue()  # None only wakes the thread
        self._new_previews = threading.Condition()
        self._previews: dict[int, Preview] = {}
        self._watched_until: dict[int, float] = {}  # by zoom
        self._looks: dict[Future[Any], tuple[int, Callable[[Rgb], Any]]] = {}
        self._light_until = self._light_steady_at = self._last_read = 0.0
        self._last_turn: float | None = None  # of the thread's loop, once the camera has worked
        self._locked_to: white_card.ColourLock | None = None
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="camera", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._jobs.put(None)
        self._thread.join(_CAPTURE_SECONDS)
        self.accessories.close()

    @property
    def running(self) -> bool:
        return not self._stopping.is_set()

    @property
    def stuck(self) -> bool:
        """Whether a driver that used to work holds the thread. Only a new process can cure that.

        A camera that is missing does not count, nor one that has hung ever since this process began.
        """
        return self._last_turn is not None and time.monotonic() - self._last_turn > _STUCK_SECONDS

    def preview(self, zoom: int, newer_than: float, seconds: float = 1.0) -> Preview | None:
        """The latest preview taken after `newer_than`, or None if none comes in time."""

        def newer() -> Preview | None:
            latest = self._previews.get(zoom)
            return latest if latest and latest.taken > newer_than else None

        with self._new_previews:
            self._watch(zoom)
            return self._new_previews.wait_for(newer, seconds)

    def look[T](self, zoom: int, judge: Callable[[Rgb], T]) -> T:
        """What `judge` makes of the next preview at full size.

        It runs on the camera's thread, so that however many people watch, one frame is in memory.
        """
        future: Future[T] = Future()
        with self._new_previews:
            self._looks[future] = zoom, judge
            self._watch(zoom)
        try:
            return self._outcome(future, _LOOK_SECONDS)
        finally:
            with self._new_previews:
                self._looks.pop(future, None)

    def capture(self, zoom: int = 1) -> Rgb:
        """The sharpest of a burst of frames, all exposed after this call."""

        def burst() -> Rgb:
            time.sleep(max(0.0, self._light_steady_at - time.monotonic()))
            frames = (self._read(fresh=number == 0) for number in range(BURST_FRAMES))
            # Judged inside the framing guide, where the subject is.
            sharpest = max(frames, key=lambda frame: sharpness(middle(frame, 2 * zoom)))
            self.camera.advance()
            return sharpest

        return self.framing.photo(self._on_camera_thread(burst, _CAPTURE_SECONDS), zoom)

    def calibrate(self) -> white_card.ColourLock:
        """Measure a white card. The lock takes effect once it is part of `framing`."""

        def measure() -> white_card.ColourLock:
            try:
                return white_card.calibrate(self.camera)
            finally:
                self._lock_colour()

        return self._on_camera_thread(measure, _CALIBRATION_SECONDS)

    def _watch(self, zoom: int) -> None:
        now = time.monotonic()
        if self._watched_until.get(zoom, 0) < now:
            self._jobs.put(None)
        self._watched_until[zoom] = now + _WATCH_SECONDS

    def _on_camera_thread[T](self, work: Callable[[], T], seconds: float) -> T:
        future: Future[T] = Future()
        self._jobs.put((work, future))
        return self._outcome(future, seconds)

    def _outcome[T](self, future: Future[T], seconds: float) -> T:
        try:
            return future.result(seconds)
        except TimeoutError:
            future.cancel()  # or a camera that comes back would fire at whoever is there by then
            raise CameraError(self.problem or "the camera is not answering") from None

    def _run(self) -> None:
        retry_seconds = _FIRST_RETRY_SECONDS
        while self.running:
            try:
                self.camera.open()
                self._locked_to = None
                self._read()
                self.problem, retry_seconds = None, _FIRST_RETRY_SECONDS
                self._serve()
            except Exception as error:  # whatever a driver raises, the kiosk must get its camera back
                if str(error) != self.problem:
                    _log.warning("Camera: %s", error, exc_info=not isinstance(error, CameraError))
                self.problem = str(error)
            self._show({})
            with suppress(Exception):
                self.accessories.switch_light(False)
            with suppress(Exception):
                self.camera.close()
            self._last_turn = self._last_turn and time.monotonic()
            self._stopping.wait(retry_seconds)
            retry_seconds = min(2 * retry_seconds, _LAST_RETRY_SECONDS)

    def _serve(self) -> None:
        pacer, delay = Pacer(PREVIEW_RATE), 0.0
        while self.running:
            try:
                job = self._jobs.get(timeout=delay)
            except queue.Empty:
                job = None
            self._last_turn = now = time.monotonic()
            with self._new_previews:
                zooms = [zoom for zoom, until in self._watched_until.items() if until > now]
            if job or zooms:
                self._light_until = now + _LIGHT_SECONDS
            if self.accessories.switch_light(now < self._light_until):
                self._light_steady_at = now + _LIGHT_SETTLING_SECONDS
            if self.framing.colour != self._locked_to:
                self._lock_colour()
            if job:
                self._do(*job)
                job = None  # it holds the photo
            self._publish(zooms)
            delay = pacer.delay() if zooms else _WATCH_SECONDS

    def _do(self, work: Callable[[], Any], future: Future[Any]) -> None:
        if not future.set_running_or_notify_cancel():
            return
        try:
            future.set_result(work())
        except white_card.NotAWhiteCardError as error:
            future.set_exception(error)
        except Exception as error:
            future.set_exception(CameraError(str(error)))
            raise

    def _read(self, fresh: bool = False) -> Rgb:
        frame = self.camera.read(fresh=fresh)
        self.frame_size = frame.shape[1], frame.shape[0]
        return frame

    def _lock_colour(self) -> None:
        self._locked_to = colour = self.framing.colour
        self.camera.lock(colour.controls if colour else {}, colour.brightness if colour else 1.0)

    def _publish(self, zooms: list[int]) -> None:
        if not zooms:
            self._show({})
            return
        # After a pause the driver's queue may still hold the last person.
        frame = self._read(fresh=time.monotonic() - self._last_read > _WATCH_SECONDS / 2)
        self._last_read = time.monotonic()
        jpegs = {zoom: _jpeg(self.framing.preview(frame, zoom)) for zoom in zooms}
        self._show({zoom: Preview(jpeg, self._last_read) for zoom, jpeg in jpegs.items()})
        with self._new_previews:
            looks, self._looks = self._looks, {}
        for future, (zoom, judge) in looks.items():
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(judge(self.framing.photo(frame, zoom)))
                except Exception as error:  # the judge's fault, and not the camera's
                    future.set_exception(error)

    def _show(self, previews: dict[int, Preview]) -> None:
        with self._new_previews:
            self._previews = previews
            self._new_previews.notify_all()


def _jpeg(rgb: Rgb) -> bytes:
    bgr = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, (cv2.IMWRITE_JPEG_QUALITY, 75))[1].tobytes()
