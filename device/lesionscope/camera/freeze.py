"""Notice a camera that goes on delivering, but only pictures that it has delivered before."""

import time
import zlib
from collections import deque
from collections.abc import Callable

import numpy as np

from lesionscope.arrays import Rgb
from lesionscope.camera.protocol import CameraError

_PATIENCE_SECONDS = 1.5  # in dim light a webcam repeats a few frames to keep up its rate
_REMEMBERED = 32  # more than any driver's ring of buffers
_ROW_STEP = 16


class FreezeGuard:
    """A sensor's noise makes every real frame unique. Keep one guard across reopenings of the camera."""

    def __init__(self) -> None:
        self._seen: deque[int] = deque(maxlen=_REMEMBERED)

    def first_new(self, next_frame: Callable[[], Rgb]) -> Rgb:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            frame = next_frame()
            rows = np.ascontiguousarray(frame[::_ROW_STEP])
            if (checksum := zlib.crc32(rows.data)) not in self._seen:
                self._seen.append(checksum)
                return frame
            # A covered or dazzled lens does repeat itself, and shows nobody.
            if (rows == rows[0, 0]).all():
                return frame
            if time.monotonic() > deadline:
                raise CameraError("the camera's picture is frozen; unplug it and plug it in again")
