"""From a camera's frame to the picture that is previewed or screened."""

from dataclasses import dataclass

import cv2
import numpy as np

from lesionscope.arrays import Rgb
from lesionscope.camera.white_card import ColourLock
from lesionscope.imaging.resize import resize

ZOOMS = (1, 2, 3)
_PREVIEW_LONG_SIDE = 640
_TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}


def middle(frame: Rgb, zoom: int) -> Rgb:
    """Zoom only crops, so a pixel keeps its size in millimetres and no detail is invented."""
    height, width = (max(1, side // zoom) for side in frame.shape[:2])
    top, left = (frame.shape[0] - height) // 2, (frame.shape[1] - width) // 2
    return frame[top : top + height, left : left + width]


@dataclass(frozen=True)
class Framing:
    rotation: int = 0  # degrees clockwise
    colour: ColourLock | None = None

    def photo(self, frame: Rgb, zoom: int) -> Rgb:
        return self._upright_and_balanced(middle(frame, zoom))

    def preview(self, frame: Rgb, zoom: int) -> Rgb:
        rgb = middle(frame, zoom)
        scale = _PREVIEW_LONG_SIDE / max(rgb.shape[:2])
        if scale < 1:
            rgb = resize(rgb, max(1, round(rgb.shape[1] * scale)), max(1, round(rgb.shape[0] * scale)))
        return self._upright_and_balanced(rgb)

    def _upright_and_balanced(self, rgb: Rgb) -> Rgb:
        if self.rotation:
            rgb = cv2.rotate(rgb, _TURNS[self.rotation])
        if self.colour:
            rgb = self.colour.balance(rgb)
        return np.ascontiguousarray(rgb)
