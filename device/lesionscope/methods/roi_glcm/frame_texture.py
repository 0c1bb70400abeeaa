"""Eleven texture features of a whole grey picture, background included."""

import math

import cv2
import numpy as np

from lesionscope.arrays import Grey
from lesionscope.features.glcm import glcm, glcm_properties

LEVELS = 8
NAMES = (
    *("contrast", "correlation", "energy", "homogeneity", "entropy"),
    *("mean", "deviation", "rms", "variance", "smoothness", "idm"),
)
_GAPS = np.subtract.outer(np.arange(LEVELS), np.arange(LEVELS))


def frame_texture(grey: Grey) -> dict[str, float]:
    """The first five and `idm` are of the symmetric GLCM of neighbours in a row; the rest, of grey / 255.

    Entropy is in bits, smoothness is 1 - 1/(1 + variance), and idm is Σp / (1 + ((i-j)/levels)²).
    """
    counts = glcm(grey // (256 // LEVELS), [(0, 1)], LEVELS, symmetric=True)
    paired = {name: float(values[0]) for name, values in glcm_properties(counts).items() if name in NAMES}
    mean, deviation = (float(value.item()) / 255 for value in cv2.meanStdDev(grey))
    return paired | {
        "entropy": paired["entropy"] / math.log(2),
        "mean": mean,
        "deviation": deviation,
        "rms": math.hypot(mean, deviation),
        "variance": deviation**2,
        "smoothness": 1 - 1 / (1 + deviation**2),
        "idm": float((counts[0] / (1 + (_GAPS / LEVELS) ** 2)).sum() / max(counts.sum(), 1)),
    }
