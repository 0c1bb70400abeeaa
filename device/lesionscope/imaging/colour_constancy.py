"""Take the colour and strength of the light out of a picture (shades of grey, Finlayson and Trezzi 2004)."""

import cv2
import numpy as np

from lesionscope.arrays import Rgb

NORM = 6
# A skin tone in place of grey, so that the pretrained network still sees natural colours.
REFERENCE_TONE = (205, 170, 158)
GAIN_LIMITS = (0.5, 2.5)
_GAIN_BITS = 12
_LEVELS = np.arange(256, dtype=np.int32)
_POWERS = _LEVELS.astype(np.float64) ** NORM


def correct_colour(rgb: Rgb) -> Rgb:
    """Scale each channel so that its sixth-power mean is the reference tone's, through a Q12 table."""
    planes = []
    for plane, reference in zip(cv2.split(rgb), REFERENCE_TONE, strict=True):
        counts = cv2.calcHist([plane], [0], None, [256], [0, 256]).ravel()
        light = max(1.0, float(counts @ _POWERS) / plane.size) ** (1 / NORM)
        gain = round(min(max(reference / light, GAIN_LIMITS[0]), GAIN_LIMITS[1]) * (1 << _GAIN_BITS))
        table = np.minimum((_LEVELS * gain + (1 << _GAIN_BITS - 1)) >> _GAIN_BITS, 255)
        planes.append(cv2.LUT(plane, table.astype(np.uint8)))
    return cv2.merge(planes)
