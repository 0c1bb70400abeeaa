"""Sobel directional patterns: fractional-order edges in and across the channels of three colour spaces."""

from collections.abc import Iterator
from functools import reduce

import cv2
import numpy as np

from lesionscope.arrays import Floats, Grey, Mask, Rgb

GRID = 3
# The channel that gives a window's centre, and the one that gives its eight neighbours.
PAIRS = ((0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2))
# Responses crowd around zero, so the bins widen away from it. They are cut from a byte centred on 128.
_BIN_EDGES = 128 + np.array([-81, -27, -9, -3, -1, 0, 1, 3, 9, 27, 81])
_BIN_OF = np.searchsorted(_BIN_EDGES, np.arange(256), side="right").astype(np.uint8)
BINS = len(_BIN_EDGES) + 1
LENGTH = 3 * len(PAIRS) * GRID**2 * BINS
_NARROW, _WIDE = 1.0, 2.0


def fractional_masks(alpha: float) -> Floats:
    """The 3×3 masks of the left and right Grünwald–Letnikov derivatives of order `alpha` along x, then y.

    Sobel's difference is the sum of the first differences at x + 1 and at x. Each is given the coefficients
    (-1)^j·C(alpha, j), cut off at the window, so order 1 is Sobel's mask and a lower one weighs its centre.
    """
    if not 0 < alpha <= 1:
        raise ValueError(f"alpha must be over 0 and at most 1, not {alpha}")
    left = np.outer([1, 2, 1], [alpha * (alpha - 1) / 2 - alpha, 1 - alpha, 1])
    return np.array([left, left[:, ::-1], left.T, left.T[::-1]], np.float32)


def colour_spaces(rgb: Rgb) -> tuple[Rgb, Rgb, Rgb]:
    """HSV, RGB and YCbCr."""
    hsv: Rgb = cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV_FULL)
    # Skin is red, where hue wraps round and would draw false edges. Half a turn moves the seam to cyan.
    hsv[..., 0] ^= 128
    return hsv, rgb, cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb)[..., [0, 2, 1]]


def maximum_responses(picture: Rgb, alpha: float) -> Iterator[Floats]:
    """For each of `PAIRS`, the largest of the four masks' responses at every pixel."""
    masks = fractional_masks(alpha)
    centre_weight = float(masks[0, 1, 1])
    masks[:, 1, 1] = 0
    channels = [picture[..., index].astype(np.float32) for index in range(3)]
    # All four masks weigh the centre alike, so each channel's neighbours are filtered only once.
    around = [reduce(cv2.max, (cv2.filter2D(channel, -1, mask) for mask in masks)) for channel in channels]
    for centre, neighbours in PAIRS:
        yield cv2.scaleAdd(channels[centre], centre_weight, around[neighbours])


def grid_histograms(codes: Grey, code_count: int, mask: Mask) -> Floats:
    """For each cell of the grid, row by row, the share of its pixels that are in the mask with each code."""
    rows, columns = (np.linspace(0, length, GRID + 1).round().astype(int).tolist() for length in codes.shape)
    shares = np.zeros((GRID, GRID, code_count), np.float32)
    for row, column in np.ndindex(GRID, GRID):
        cell = np.s_[rows[row] : rows[row + 1], columns[column] : columns[column + 1]]
        if area := codes[cell].size:
            counts = cv2.calcHist([codes[cell]], [0], mask[cell], [code_count], [0, code_count])
            shares[row, column] = counts.ravel() / area
    return shares.ravel()


def sobel_pattern(rgb: Rgb, mask: Mask, alpha: float) -> Floats:
    """`LENGTH` shares, ordered by colour space, channel pair, cell and bin."""
    histograms = []
    for picture in colour_spaces(rgb):
        for response in maximum_responses(picture, alpha):
            narrow, wide = (
                cv2.GaussianBlur(response, (side, side), s) for side, s in ((5, _NARROW), (9, _WIDE))
            )
            # Half a level less, so that rounding to a byte rounds down.
            levels = cv2.addWeighted(narrow, 1, wide, -1, 127.501, dtype=cv2.CV_8U)
            histograms.append(grid_histograms(cv2.LUT(levels, _BIN_OF), BINS, mask))
    return np.concatenate(histograms)
