"""Smooth a picture with a bank of Gabor filters."""

import cv2
import numpy as np

from lesionscope.arrays import Floats, Rgb

WAVELENGTH, SIGMA, ORIENTATIONS = 10.0, 1.5, 4  # lengths in pixels
_SIDE = 11


def gabor_kernel() -> Floats:
    """The mean of the bank's even filters, with a gain of 1 so that flat colours stay as they are."""
    angles = np.arange(ORIENTATIONS) * np.pi / ORIENTATIONS
    bank = np.array([cv2.getGaborKernel((_SIDE, _SIDE), SIGMA, angle, WAVELENGTH, 1, 0) for angle in angles])
    kernel: Floats = bank.sum(axis=0) / bank.sum()
    return kernel


def gabor_filter(rgb: Rgb) -> Rgb:
    """Filtering is linear, so one pass with the mean kernel equals the mean of the bank's responses."""
    return cv2.filter2D(rgb, -1, gabor_kernel())
