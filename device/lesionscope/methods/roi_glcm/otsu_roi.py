"""A region of interest by Butterworth high-pass, Otsu's threshold and Canny's edges, with no network."""

from functools import lru_cache

import cv2
import numpy as np

from lesionscope.arrays import Floats, Grey, Mask, Rgb

_GAIN = 1.5
_MEDIAN_SIZE = 5
_DISC = (np.hypot(*np.mgrid[-3:4, -3:4]) < 3.3).astype(np.uint8)  # rows of 3, 5, 7, 7, 7, 5 and 3
_SQUARE = np.ones((3, 3), np.uint8)


def enhance(rgb: Rgb) -> Grey:
    """A 3×3 kernel that is 0 but for its centre only scales each channel, up to white."""
    return cv2.cvtColor(cv2.convertScaleAbs(rgb, alpha=_GAIN), cv2.COLOR_RGB2GRAY)


def high_pass(grey: Grey, cut_off: float, order: int) -> Floats:
    """Scale each frequency D, in cycles a picture, by 1 / (1 + (cut_off / D)^(2·order))."""
    spectrum = cv2.dft(grey.astype(np.float32), flags=cv2.DFT_COMPLEX_OUTPUT)
    spectrum *= _butterworth(grey.shape, cut_off, order)
    return cv2.idft(spectrum, flags=cv2.DFT_REAL_OUTPUT | cv2.DFT_SCALE)


@lru_cache(maxsize=2)
def _butterworth(shape: tuple[int, int], cut_off: float, order: int) -> Floats:
    down, across = (np.fft.fftfreq(length, 1 / length) for length in shape)
    power = (down[:, None] ** 2 + across**2) ** order
    gains: Floats = (power / (power + cut_off ** (2 * order))).astype(np.float32)
    return np.dstack([gains, gains])


def find_roi(enhanced: Grey, cut_off: float, order: int) -> Mask:
    """The largest region that the dark parts' edges enclose. Empty if there is none."""
    filtered = high_pass(enhanced, cut_off, order)
    low, high, _, _ = cv2.minMaxLoc(filtered)
    levels = cv2.convertScaleAbs(filtered - np.float32(low), alpha=255 / max(high - low, 1))
    _, skin = cv2.threshold(levels, 0, 255, cv2.THRESH_BINARY | cv2.THRESH_OTSU)
    skin = cv2.medianBlur(skin, _MEDIAN_SIZE)
    skin = cv2.add(skin, cv2.morphologyEx(skin, cv2.MORPH_BLACKHAT, _DISC))  # thin dark strands turn to skin
    dark = cv2.erode(cv2.bitwise_not(skin), _SQUARE)
    edges = cv2.dilate(cv2.Canny(dark, 100, 200), _SQUARE)
    regions, _ = cv2.findContours(edges, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    roi = np.zeros_like(enhanced)
    if regions:
        cv2.drawContours(roi, [max(regions, key=cv2.contourArea)], 0, (255,), cv2.FILLED)
    return roi
