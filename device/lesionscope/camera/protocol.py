"""What every camera offers. Only the feed's thread opens, reads, locks and closes one."""

import time
from typing import Protocol

from lesionscope.arrays import Rgb
from lesionscope.errors import LesionscopeError

Controls = dict[str, float]  # a camera's own exposure and colour settings


class CameraError(LesionscopeError):
    """A camera that is missing, busy or not delivering frames."""


class Camera(Protocol):
    kind: str
    name: str = ""  # of the model, where the camera tells it once open

    def open(self) -> None:
        """Start delivering frames, with automatic exposure and colour. Raises CameraError."""

    def close(self) -> None:
        """Release the camera. Safe at any time, also after a failed `open`."""

    def read(self, fresh: bool = False) -> Rgb:
        """The next full-size frame; with `fresh`, one that was exposed after this call began."""

    def controls(self) -> Controls:
        """The exposure and colour in force; empty where the camera cannot hold them."""
        return {}

    def light_kelvin(self) -> float | None:
        """The colour temperature that automatic colour takes the light to have, if the camera tells."""
        return None

    def lock(self, controls: Controls, brightness: float = 1.0) -> None:
        """Hold these settings, with the exposure times `brightness`. Empty controls mean automatic."""
        return

    def expect(self, subject: str) -> None:
        """A site, "white_card" or "ruler" comes next. Only simulated cameras care."""
        return

    def advance(self) -> None:
        """A photo was taken. Only simulated cameras care."""
        return


class Pacer:
    """Holds a loop to a frame rate, without a rush of frames after a pause."""

    def __init__(self, frames_per_second: float) -> None:
        self._interval = 1 / frames_per_second
        self._due = 0.0

    def delay(self) -> float:
        """Seconds until the next frame is due."""
        now = time.monotonic()
        delay = max(0.0, self._due - now)
        self._due = max(self._due, now - self._interval) + self._interval
        return delay
