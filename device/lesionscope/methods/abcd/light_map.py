"""Two-stage illumination correction: a Monte Carlo estimate of the light, then a surface fitted to it."""

from functools import cache

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lesionscope.arrays import Floats, Integers, Mask, Rgb
from lesionscope.imaging.illumination import GAIN_LIMITS, apply_gains

CELLS = 32
_DRAWS = 48  # for each cell
_REACH = 4  # cells each way
_LIKENESS = 0.1  # the gap in log brightness at which a neighbourhood is accepted with probability 1/e
_MIN_SKIN_CELLS = CELLS * CELLS // 10
_Y, _X = np.indices((CELLS, CELLS)).reshape(2, -1) / (CELLS - 1) - 0.5
_TERMS = np.column_stack([np.ones(CELLS * CELLS), _X, _Y, _X * _X, _X * _Y, _Y * _Y])
_RIDGE = np.diag([0, *[0.01] * 5])  # keeps the surface level along a direction in which no skin is seen


def correct_illumination(rgb: Rgb, subject: Mask) -> Rgb:
    """Divide out the light seen on the skin around the subject. Hue and saturation stay."""
    grid = (CELLS, CELLS)
    skin = cv2.resize(subject, grid, interpolation=cv2.INTER_AREA).ravel() == 0
    if np.count_nonzero(skin) < _MIN_SKIN_CELLS:
        return rgb
    sampled = sample_light(cv2.resize(rgb, grid, interpolation=cv2.INTER_AREA).max(axis=2))
    terms = _TERMS[skin]
    surface = np.maximum(
        _TERMS @ np.linalg.solve(terms.T @ terms + _RIDGE, terms.T @ sampled.ravel()[skin]), 1
    )
    return apply_gains(rgb, np.clip(surface[skin].mean() / surface, *GAIN_LIMITS).reshape(grid))


def sample_light(brightness: Floats) -> Floats:
    """Each cell becomes the weighted mean of nearby cells, drawn at random and kept if they look alike.

    That evens out the skin's own texture, and keeps a dark lesion from dimming the skin beside it.
    """
    logs = np.log(np.maximum(brightness.astype(np.float32), 1))
    patches = sliding_window_view(np.pad(logs, 1, "edge"), (3, 3)).reshape(-1, 9)
    drawn, chances = _draws()
    likeness = np.exp(-np.square(patches[drawn] - patches[:, None]).mean(axis=2) / _LIKENESS**2)
    weights = likeness * (chances < likeness)
    light: Floats = np.exp(
        (logs.ravel() + (weights * logs.ravel()[drawn]).sum(axis=1)) / (1 + weights.sum(axis=1))
    )
    return light.reshape(CELLS, CELLS)


@cache
def _draws() -> tuple[Integers, Floats]:
    """The same in every NumPy release, which only the older generator promises."""
    random = np.random.RandomState(0)
    cells = np.indices((CELLS, CELLS)).reshape(2, -1, 1)
    rows, columns = (cells + random.randint(-_REACH, _REACH + 1, (2, CELLS * CELLS, _DRAWS))).clip(
        0, CELLS - 1
    )
    return rows * CELLS + columns, random.random_sample(rows.shape)
