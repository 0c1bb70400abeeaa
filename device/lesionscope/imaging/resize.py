"""Resizing whose cost follows the output's size, not the input's."""

import cv2

from lesionscope.arrays import Rgb

_NUDGE = 1e-6  # of a pixel


def resize(rgb: Rgb, width: int, height: int) -> Rgb:
    """Resize without aliasing, and to the same pixels on x86 and ARM.

    A true area average reads every source pixel, which for a camera frame costs more than both networks.
    Sampling at twice the size and halving averages up to sixteen pixels for each one out instead.
    """
    if rgb.shape[1] > 1.5 * width or rgb.shape[0] > 1.5 * height:
        doubled = _bilinear(rgb, 2 * width, 2 * height)
        return cv2.resize(doubled, (width, height), interpolation=cv2.INTER_AREA)
    return _bilinear(rgb, width, height)


def _bilinear(rgb: Rgb, width: int, height: int) -> Rgb:
    """On ARM, OpenCV hands a whole number of pixels to KleidiCV, which rounds in its own way.

    Asked for a hair more, it uses the same integer code as on x86. INTER_LINEAR_EXACT is much slower.
    """
    across, down = (width + _NUDGE) / rgb.shape[1], (height + _NUDGE) / rgb.shape[0]
    return cv2.resize(rgb, None, fx=across, fy=down, interpolation=cv2.INTER_LINEAR)
