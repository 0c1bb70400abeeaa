"""Colour statistics of the subject."""

import math

import cv2
import numpy as np

from lesionscope.arrays import Mask, Rgb

_CHANNELS = ("red", "green", "blue")
_LEVELS = np.arange(256, dtype=np.int64)


def colour_statistics(rgb: Rgb, mask: Mask) -> dict[str, float]:
    """Each channel's mean, median and standard deviation inside a mask that is not empty.

    `colour_variation` is the root mean square of the three deviations. Each `_vs_surround` value is the
    mean inside less the mean outside, and is missing if the mask covers the whole picture.
    """
    statistics = {}
    totals = cv2.sumElems(rgb)
    inside = cv2.countNonZero(mask)
    for index, channel in enumerate(_CHANNELS):
        counts = cv2.calcHist([rgb], [index], mask, [256], [0, 256]).ravel().astype(np.int64)
        total, squares = int(counts @ _LEVELS), int(counts @ _LEVELS**2)
        statistics[f"{channel}_mean"] = total / inside
        statistics[f"{channel}_median"] = float(counts.cumsum().searchsorted((inside + 1) // 2))
        statistics[f"{channel}_deviation"] = math.sqrt(squares * inside - total**2) / inside
        if inside < mask.size:
            statistics[f"{channel}_vs_surround"] = total / inside - (totals[index] - total) / (
                mask.size - inside
            )
    deviations = [statistics[f"{channel}_deviation"] for channel in _CHANNELS]
    return {**statistics, "colour_variation": math.hypot(*deviations) / math.sqrt(3)}
