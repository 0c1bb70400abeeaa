"""Reduce a picture to a few grey levels, for co-occurrence counting."""

import cv2
import numpy as np

from lesionscope.arrays import Grey, Rgb


def quantise_grey(rgb: Rgb, levels: int) -> Grey:
    """BT.601 brightness, cut into `levels` equal bands numbered from 0."""
    if not 2 <= levels <= 256:
        raise ValueError(f"levels must be from 2 to 256, not {levels}")
    table = (np.arange(256) * levels >> 8).astype(np.uint8)
    return cv2.LUT(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), table)
