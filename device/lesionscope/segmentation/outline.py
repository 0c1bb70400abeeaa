"""The subject's outline: a polygon of (x, y) shares of the photo's width and height."""

import cv2
import numpy as np

from lesionscope.arrays import Floats, Mask
from lesionscope.imaging.crop import WHOLE, Box

_SUBPIXEL_BITS = 4
_MIN_PIXELS = 6


def trace_outline(mask: Mask, box: Box) -> Floats | None:
    """The outline of the main region of a mask that covers `box`. Large and central regions come first."""
    regions, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    size = np.array(mask.shape[::-1])

    def prominence(region: Floats) -> float:
        left, top, width, height = cv2.boundingRect(region)
        off_centre = np.hypot(*((left + width / 2, top + height / 2) / size - 0.5))
        return float(cv2.contourArea(region) * np.exp(-8 * off_centre**2))

    regions = [region for region in regions if cv2.contourArea(region) >= _MIN_PIXELS]
    if not regions:
        return None
    points = (regions[0] if len(regions) == 1 else max(regions, key=prominence))[:, 0].astype(np.float64)
    # Averaging neighbours takes out the pixel staircase, which would lengthen the border.
    ring = np.concatenate([points[-2:], points, points[:2]])
    smooth = (ring[:-4] + ring[1:-3] + ring[2:-2] + ring[3:-1] + ring[4:]) / 5
    outline: Floats = (smooth[::2] + 0.5) / size * (box.width, box.height) + (box.left, box.top)
    return outline


def bounds(outline: Floats) -> Box:
    return Box(*outline.min(axis=0).tolist(), *outline.max(axis=0).tolist())


def fill_outline(outline: Floats, size: tuple[int, int], box: Box = WHOLE) -> Mask:
    """The outline as a mask of `size` (width, height) that covers `box`."""
    points = (outline - (box.left, box.top)) / (box.width, box.height) * size - 0.5
    mask = np.zeros(size[::-1], np.uint8)
    cv2.fillPoly(
        mask, [np.rint(points * (1 << _SUBPIXEL_BITS)).astype(np.int32)], (255,), shift=_SUBPIXEL_BITS
    )
    return mask


def window_around(mask: Mask) -> tuple[slice, slice]:
    """The rows and columns of the mask's bounding box."""
    left, top, width, height = cv2.boundingRect(mask)
    return np.s_[top : top + height, left : left + width]
