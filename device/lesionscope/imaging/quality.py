"""Measures of a picture's quality. They take pictures of a fixed size, so that all cameras compare."""

from dataclasses import dataclass

import cv2
import numpy as np

from lesionscope.arrays import Integers, Mask, Rgb
from lesionscope.imaging.resize import resize

_SHARPNESS_SIZE = 224
_CLIPPED = 248
_FRACTION_BITS = 4
_ORDERS = ((2, 0), (1, 1), (0, 2))
_ANGLES = np.arange(12) * np.pi / 12
# The curvature along each angle, from the three second derivatives.
_DIRECTIONS = np.column_stack([np.cos(_ANGLES) ** 2, np.sin(2 * _ANGLES), np.sin(_ANGLES) ** 2])
# What white noise leaves in each octave for a chequer response of 1, and 30% more, since JPEG smooths it.
_NOISE_ENERGY = 1.3 * np.array([[4.41], [0.792], [0.186], [0.044]])
_LEAST_KEPT = 0.2
_CHEQUER_GAIN = 6.8  # its mean response to the difference of two channels, each with a noise of 1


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


def colour_noise(rgb: Rgb) -> float:
    """The deviation of the finest colour grain, in levels. Skin has none, but a sensor in dim light does."""
    blueness = cv2.subtract(rgb[..., 2], rgb[..., 1], dtype=cv2.CV_16S)
    return cv2.norm(cv2.Sobel(blueness, cv2.CV_16S, 2, 2), cv2.NORM_L1) / blueness.size / _CHEQUER_GAIN


def sharpness(rgb: Rgb) -> float:
    """Fine detail relative to detail four times as coarse, in the direction where there is least.

    Higher is sharper. Being a ratio, it does not punish a faint lesion or dark skin. Detail is the curvature
    along a direction, less what sensor noise would give. Noise is told by the finest chequer pattern
    (Immerkær 1996), which a blur in any direction wipes out.
    """
    if rgb.shape[:2] != (_SHARPNESS_SIZE, _SHARPNESS_SIZE):
        rgb = resize(rgb, _SHARPNESS_SIZE, _SHARPNESS_SIZE)
    grey: Integers = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype(np.int16) << _FRACTION_BITS
    energy = np.empty((len(_NOISE_ENERGY), len(_DIRECTIONS)))
    for octave in range(len(energy)):
        grey = cv2.pyrDown(grey)
        if octave == 0:
            chequer = cv2.Sobel(grey, cv2.CV_16S, 2, 2)[1:-1, 1:-1]
            noise = (cv2.norm(chequer, cv2.NORM_L1) / chequer.size) ** 2
        hessian = np.stack([cv2.Sobel(grey, cv2.CV_16S, *order)[1:-1, 1:-1].ravel() for order in _ORDERS])
        products = cv2.mulTransposed(hessian, False, dtype=cv2.CV_64F) / hessian.shape[1]
        energy[octave] = (_DIRECTIONS @ products * _DIRECTIONS).sum(axis=1)
    # The finest texture of a sharp photo looks like noise too, so some of the energy always counts.
    finest, fine, coarse, coarsest = np.sqrt(np.maximum(energy - noise * _NOISE_ENERGY, _LEAST_KEPT * energy))
    return float(min(0.85 * (finest / (coarse + 1e-6)).min(), (fine / (coarsest + 1e-6)).min()))
