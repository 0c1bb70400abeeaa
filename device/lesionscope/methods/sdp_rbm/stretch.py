"""Spread a picture's levels over the whole range."""

import cv2
import numpy as np

from lesionscope.arrays import Rgb

_TAIL_PERCENT = 1


def stretch_histogram(rgb: Rgb) -> Rgb:
    """The darkest and brightest 1% saturate. The channels share one table, which keeps their order."""
    at_or_below = cv2.calcHist([rgb.reshape(len(rgb), -1)], [0], None, [256], [0, 256]).ravel().cumsum()
    tail = rgb.size * _TAIL_PERCENT / 100
    low, high = np.searchsorted(at_or_below, [tail, rgb.size - tail]).tolist()
    if low == high:
        return rgb
    table = ((np.arange(256) - low) * 255 + (high - low) // 2) // (high - low)
    return cv2.LUT(rgb, table.clip(0, 255).astype(np.uint8))
