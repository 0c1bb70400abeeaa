"""DullRazor (Lee et al. 1997): find dark hairs and fill them from the skin on either side."""

from functools import reduce

import cv2
import numpy as np

from lesionscope.arrays import Grey, Integers, Mask, Rgb
from lesionscope.imaging.hair import MIN_DARKNESS, MIN_LENGTH, WIDEST_HAIR

_ACROSS = WIDEST_HAIR + 2
_DIAGONAL = np.eye(_ACROSS - 2, dtype=np.uint8)
_LINES = (np.ones((1, _ACROSS), np.uint8), np.ones((_ACROSS, 1), np.uint8), _DIAGONAL, _DIAGONAL[::-1].copy())
_FRINGE = np.ones((3, 3), np.uint8)


def dull_razor(rgb: Rgb) -> Rgb:
    """Pixels away from a hair keep their values."""
    hair = find_hair(rgb)
    if not hair.any():
        return rgb
    filled = _fill_from_sides(rgb, hair > 0)
    return cv2.copyTo(_adaptive_median(filled), cv2.dilate(hair, _FRINGE), filled)


def find_hair(rgb: Rgb) -> Mask:
    """What a closing along some direction brightens in some channel, where it is thin and long."""
    closed = reduce(cv2.max, (cv2.morphologyEx(rgb, cv2.MORPH_CLOSE, line) for line in _LINES))
    darkness: Grey = reduce(cv2.max, cv2.split(cv2.subtract(closed, rgb)))
    _, dark = cv2.threshold(darkness, MIN_DARKNESS, 255, cv2.THRESH_BINARY)
    _, regions, statistics, _ = cv2.connectedComponentsWithStats(dark)
    length = np.hypot(statistics[:, cv2.CC_STAT_WIDTH], statistics[:, cv2.CC_STAT_HEIGHT])
    # Area over length is a strand's mean width. A pigment network is long too, but far denser.
    is_hair = (length >= MIN_LENGTH) & (statistics[:, cv2.CC_STAT_AREA] <= WIDEST_HAIR * length)
    # Crossing hairs join into one region with more area than that, but most of its box is empty.
    box = statistics[:, cv2.CC_STAT_WIDTH] * statistics[:, cv2.CC_STAT_HEIGHT]
    is_hair |= (length >= MIN_LENGTH) & (4 * statistics[:, cv2.CC_STAT_AREA] <= box)
    is_hair[0] = False
    return cv2.dilate((is_hair * np.uint8(255))[np.asarray(regions, np.int32)], _FRINGE)


def _fill_from_sides(rgb: Rgb, hair: Mask) -> Rgb:
    """Bilinear: the nearest skin to the left, right, top and bottom, each weighted by its nearness."""
    rows, columns = np.nonzero(hair)
    total, weights = np.zeros((len(rows), 3), np.int64), np.zeros((len(rows), 1), np.int64)
    for axis, place in enumerate((rows, columns)):
        for nearest in _nearest_skin(hair, axis):
            found = nearest[rows, columns]
            inside = (found >= 0) & (found < hair.shape[axis])
            weight = (inside * (4096 // np.abs(found - place)))[:, None]
            found = np.where(inside, found, place)
            total += weight * (rgb[rows, found] if axis else rgb[found, columns])
            weights += weight
    filled = rgb.copy()
    filled[rows, columns] = np.where(weights, (total + weights // 2) // weights.clip(1), rgb[rows, columns])
    return filled


def _nearest_skin(hair: Mask, axis: int) -> tuple[Integers, Integers]:
    """Each pixel's last place without hair before it and first after it; off the picture where none is."""
    length = hair.shape[axis]
    places = np.expand_dims(np.arange(length, dtype=np.int32), 1 - axis)
    before = np.maximum.accumulate(np.where(hair, -1, places), axis)
    after = np.minimum.accumulate(np.flip(np.where(hair, length, places), axis), axis)
    return before, np.flip(after, axis)


def _adaptive_median(rgb: Rgb) -> Rgb:
    """The 3×3 median, or the 5×5 one where the small window's median is itself an extreme."""
    small = cv2.medianBlur(rgb, 3)
    extreme = (small == cv2.erode(rgb, _FRINGE)) | (small == cv2.dilate(rgb, _FRINGE))
    return np.where(extreme, cv2.medianBlur(rgb, 5), small)
