"""Measures of a picture's quality. They take pictures of a fixed size, so that all cameras compare."""

from dataclasses import dataclass

import cv2
import numpy as np

from lesionscope.arrays import Mask, Rgb
from lesionscope.imaging.resize import resize

_SHARPNESS_SIZE = 224
_CLIPPED = 248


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
    """Fine detail relative to coarse detail, in the direction that has least. Higher is sharper.

    Being a ratio, it does not punish a faint lesion or dark skin. The weakest direction shows a shaken
    camera. The picture is halved first, so that sensor noise does not pass for detail.
    """
    if rgb.shape[:2] != (_SHARPNESS_SIZE, _SHARPNESS_SIZE):
        rgb = resize(rgb, _SHARPNESS_SIZE, _SHARPNESS_SIZE)
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype(np.int16) << 4
    fine = cv2.pyrDown(grey)
    coarse = cv2.pyrDown(cv2.pyrDown(fine))
    return min(
        cv2.norm(cv2.Sobel(fine, cv2.CV_16S, *order, ksize=1))
        / (4 * cv2.norm(cv2.Sobel(coarse, cv2.CV_16S, *order, ksize=1)) + 1)
        for order in ((2, 0), (0, 2))
    )
