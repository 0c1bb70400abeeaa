"""Resizing whose cost follows the output's size, not the input's."""

import cv2

from lesionscope.arrays import Rgb


def resize(rgb: Rgb, width: int, height: int) -> Rgb:
    """Resize without aliasing.

    A true area average reads every source pixel, which for a camera frame costs more than both networks.
    Sampling at twice the size and halving averages up to sixteen pixels for each one out instead.
    """
    if rgb.shape[1] > 1.5 * width or rgb.shape[0] > 1.5 * height:
        doubled = cv2.resize(rgb, (2 * width, 2 * height), interpolation=cv2.INTER_LINEAR)
        return cv2.resize(doubled, (width, height), interpolation=cv2.INTER_AREA)
    return cv2.resize(rgb, (width, height), interpolation=cv2.INTER_LINEAR)
