"""The two descriptors that the paper compares its own with, counted over the same grid."""

from itertools import combinations

import cv2
import numpy as np
from skimage.feature import local_binary_pattern

from lesionscope.arrays import Floats, Grey, Mask, Rgb
from lesionscope.methods.sdp_rbm.sobel_pattern import colour_spaces, grid_histograms

_UNIFORM_CODES = 59
_RING = ([0, 0, 0, 1, 2, 2, 2, 1], [0, 1, 2, 2, 2, 1, 0, 0])  # a window's rows and columns, clockwise
_KIRSCH = np.zeros((8, 3, 3), np.float32)
_KIRSCH[:, *_RING] = [np.roll([5, 5, 5, -3, -3, -3, -3, -3], turn) for turn in range(8)]
_BITS = (1 << np.arange(8, dtype=np.uint8))[:, None, None]
_THREE_BITS = [code for code in range(256) if code.bit_count() == 3]
_NUMBER_OF = np.searchsorted(_THREE_BITS, np.arange(256)).astype(np.uint8)


def binary_pattern(lesion: Rgb, mask: Mask) -> Floats:
    """Uniform local binary patterns of the grey picture."""
    grey = cv2.cvtColor(lesion, cv2.COLOR_RGB2GRAY)
    codes = local_binary_pattern(grey, 8, 1, "nri_uniform")  # type: ignore[no-untyped-call]
    return np.sqrt(grid_histograms(codes.astype(np.uint8), _UNIFORM_CODES, mask))


def kirsch_codes(channel: Grey) -> Grey:
    """A bit for each of the three strongest of Kirsch's eight masks. The earlier mask wins a tie."""
    responses = [np.abs(cv2.filter2D(channel, cv2.CV_16S, mask)) for mask in _KIRSCH]
    beaten_by = np.zeros((8, *channel.shape), np.uint8)
    for earlier, later in combinations(range(8), 2):
        loses = responses[earlier] < responses[later]
        beaten_by[earlier] += loses
        beaten_by[later] += ~loses
    codes: Grey = ((beaten_by < 3) * _BITS).sum(axis=0, dtype=np.uint8)
    return codes


def colour_directional_pattern(lesion: Rgb, mask: Mask) -> Floats:
    """Kirsch's masks give their centre no weight, so there are nine channels and no pairs across them."""
    channels = (channel for picture in colour_spaces(lesion) for channel in cv2.split(picture))
    numbered = (cv2.LUT(kirsch_codes(channel), _NUMBER_OF) for channel in channels)
    roots: Floats = np.sqrt([grid_histograms(codes, len(_THREE_BITS), mask) for codes in numbered]).ravel()
    return roots
