"""Measures of a picture's quality. They take pictures of a fixed size, so that all cameras compare."""

from dataclasses import dataclass

import cv2
import numpy as np

from lesionscope.arrays import Integers, Mask, Rgb
from lesionscope.imaging.resize import resize

_SHARPNESS_SIZE = 224
_CLIPPED = 248
_FRACTION_BITS = 4
_ROUNDING_NOISE = 0.25  # the detail, in grey levels, that 8-bit rounding leaves in a smooth picture
_OCTAVE_WEIGHT = 0.85  # brings the two ratios to the same scale on sharp photos


@dataclass(frozen=True)
class Exposure:
    highlights: int  # the level that the brightest tenth reaches, in its brightest channel
    white_share: float
    contrast: int  # grey levels between the darkest and lightest thousandth
    colourfulness: float  # the mean difference between a pixel's strongest and weakest channel


def exposure(rgb: Rgb) -> Exposure:
    red, green, blue = cv2.split(rgb)
    strongest, weakest = cv2.max(cv2.max(red, green), blue), cv2.min(cv2.min(red, green), blue)
    bright, dim = (
        cv2.calcHist([plane], [0], None, [256], [0, 256]).ravel().cumsum() / plane.size
        for plane in (strongest, weakest)
    )
    return Exposure(
        highlights=int(bright.searchsorted(0.9)),
        white_share=1 - float(dim[_CLIPPED - 1]),
        contrast=int(max(np.ptp(levels.searchsorted([0.001, 0.999])) for levels in (bright, dim))),
        colourfulness=cv2.norm(strongest, weakest, cv2.NORM_L1) / red.size,
    )


def glare_share(rgb: Rgb, subject: Mask) -> float:
    """The share of the subject that is burnt out to white."""
    white = cv2.inRange(rgb, np.full(3, _CLIPPED), np.full(3, 255))
    return cv2.countNonZero(white & subject) / max(1, cv2.countNonZero(subject))


def sharpness(rgb: Rgb) -> float:
    """Fine detail relative to detail four times as coarse, where there is least. Higher is sharper.

    Being a ratio, it does not punish a faint lesion or dark skin. Each direction is measured apart, to show
    a shaken camera. Sensor noise can pass for the finest detail, so the next octave must be there too.
    """
    if rgb.shape[:2] != (_SHARPNESS_SIZE, _SHARPNESS_SIZE):
        rgb = resize(rgb, _SHARPNESS_SIZE, _SHARPNESS_SIZE)
    grey: Integers = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype(np.int16) << _FRACTION_BITS
    detail = np.empty((4, 2))
    for octave in detail:
        grey = cv2.pyrDown(grey)
        for direction, order in enumerate(((2, 0), (0, 2))):
            curvature = cv2.Sobel(grey, cv2.CV_16S, *order, ksize=1)[1:-1, 1:-1]
            octave[direction] = cv2.norm(curvature) / len(curvature) / (1 << _FRACTION_BITS)
    finest, fine, coarse, coarsest = detail + 1e-6
    return float(min(((finest - _ROUNDING_NOISE) / coarse).min(), _OCTAVE_WEIGHT * (fine / coarsest).min()))
