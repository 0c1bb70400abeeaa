"""A camera that shows drawn pictures, so that the kiosk can be tried and taught without one."""

import math
import time

import cv2
import numpy as np

from lesionscope.arrays import Rgb
from lesionscope.camera.drawings import draw
from lesionscope.camera.protocol import Camera, Pacer
from lesionscope.sites import SITES

_WIDTH, _HEIGHT = 1280, 960
_SWAY = 6  # pixels of hand movement, which show that the preview is live
_CANVAS = (_WIDTH + 2 * _SWAY, _HEIGHT + 2 * _SWAY)
_PIXELS_PER_MM = 40
_FIRST_DRAWING = 2  # the skin model finds an earlier one unfamiliar, a confusing first result


class PracticeCamera(Camera):
    """Harmless-looking and suspicious-looking subjects take turns."""

    kind = "practice"

    def __init__(self) -> None:
        self._subject, self._seed, self._subjects_shown = next(iter(SITES)), 0, 0
        self._drawn: tuple[tuple[str, int], Rgb] | None = None
        self._pacer = Pacer(30)

    def open(self) -> None:
        self._drawn = None

    def close(self) -> None:
        self._drawn = None

    def read(self, fresh: bool = False) -> Rgb:
        time.sleep(self._pacer.delay())
        scene = (self._subject, self._seed)
        if self._drawn is None or self._drawn[0] != scene:
            self._drawn = (scene, self._draw(*scene))
        now = time.monotonic()
        left, top = (round(_SWAY * (1 + math.sin(now * speed))) for speed in (0.9, 1.3))
        return self._drawn[1][top : top + _HEIGHT, left : left + _WIDTH]

    def expect(self, subject: str) -> None:
        if subject in SITES:
            self._subjects_shown += 1
        self._subject, self._seed = subject, self._subjects_shown

    def _draw(self, subject: str, seed: int) -> Rgb:
        if subject in SITES:
            return draw(subject, _FIRST_DRAWING + seed, _CANVAS, suspicious=seed % 2 == 0).rgb
        card = np.full((_CANVAS[1], _CANVAS[0], 3), (228, 225, 219), np.uint8)
        if subject == "ruler":
            ink, middle = (40, 40, 40), _HEIGHT // 2
            for millimetre in range(31):
                x, length = (1 + millimetre) * _PIXELS_PER_MM, 60 if millimetre % 5 else 130
                cv2.line(card, (x, middle), (x, middle - length), ink, 4)
                if millimetre % 5 == 0:
                    cv2.putText(
                        card, str(millimetre), (x - 28, middle + 70), cv2.FONT_HERSHEY_DUPLEX, 1.4, ink
                    )
        return card
