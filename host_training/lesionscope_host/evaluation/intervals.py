"""Figures with 95% intervals. One person's photos are not independent, so whole groups are resampled."""

from collections.abc import Callable, Sequence
from typing import TypedDict

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq

from lesionscope.arrays import Floats
from lesionscope.reports.monitoring import Z, wilson

_RESAMPLES = 1000

Statistic = Callable[[Floats], float]


class Figure(TypedDict):
    value: float
    low: float
    high: float
    n: int


def bootstrap(statistic: Statistic, groups: Sequence[str], value: float | None = None) -> Figure:
    """`statistic` takes a weight for each photo, and gives NaN where a resample leaves it undefined."""
    names, group_of = np.unique(groups, return_inverse=True)
    random = np.random.default_rng(0)
    value = statistic(np.ones(len(groups))) if value is None else value
    resamples = (random.integers(len(names), size=len(names)) for _ in range(_RESAMPLES))
    with np.errstate(invalid="ignore", divide="ignore"):
        draws = [
            statistic(np.bincount(drawn, minlength=len(names)).astype(float)[group_of]) for drawn in resamples
        ]
    low, high = np.nanquantile(draws, [0.025, 0.975]).tolist()
    return _widened(Figure(value=round(value, 4), low=value, high=value, n=len(groups)), low, high)


def _widened(figure: Figure, low: float, high: float) -> Figure:
    return figure | {"low": round(min(figure["low"], low), 4), "high": round(max(figure["high"], high), 4)}


def mean(values: Sequence[float], groups: Sequence[str]) -> Figure:
    array = np.array(values, float)
    return bootstrap(lambda weights: float(weights @ array / weights.sum()), groups)


def share(flags: Sequence[bool], groups: Sequence[str]) -> Figure:
    """At least as wide as Wilson's interval, since resampling claims certainty when every flag agrees."""
    observed = sum(flags) / len(flags)
    count = len(set(groups)) if observed in (0, 1) else len(flags)
    return _widened(mean(flags, groups), *wilson(observed, count))


def of_counts(statistic: Statistic, cells: ArrayLike, size: int, groups: Sequence[str]) -> Figure:
    """A figure of a table of counts, given each photo's cell. Its value is NaN where it is undefined.

    Each resample adds a random half photo to every cell (Jeffreys' prior), so that an empty cell, such as
    no misses among ten, does not pass for certainty.
    """
    numbers, random = np.asarray(cells), np.random.default_rng(1)
    with np.errstate(invalid="ignore", divide="ignore"):
        value = statistic(np.bincount(numbers, minlength=size).astype(float))
    return bootstrap(
        lambda weights: statistic(np.bincount(numbers, weights, size) + random.gamma(0.5, size=size)),
        groups,
        value,
    )


def weighted_auc(truths: Sequence[bool], scores: Sequence[float]) -> Statistic:
    """The chance that a positive outscores a negative, with ties counting half."""
    positive = np.array(truths)
    levels, level_of = np.unique(scores, return_inverse=True)

    def statistic(weights: Floats) -> float:
        positives, negatives = (
            np.bincount(level_of, weights * side, len(levels)) for side in (positive, ~positive)
        )
        return float(positives @ (negatives.cumsum() - negatives / 2) / (positives.sum() * negatives.sum()))

    return statistic


def auc(truths: Sequence[bool], scores: Sequence[float], groups: Sequence[str]) -> Figure:
    figure = bootstrap(weighted_auc(truths, scores), groups)
    if figure["low"] < figure["high"]:
        return figure
    # Every resample agrees, as when the two kinds separate perfectly. Newcombe's score interval does not.
    pairs = set(zip(truths, groups, strict=True))
    positives, negatives = (sum(truth == side for truth, _ in pairs) for side in (True, False))

    def excess(area: float) -> float:
        spread = 1 + ((positives + negatives) / 2 - 1) * ((1 - area) / (2 - area) + area / (1 + area))
        return float(
            abs(figure["value"] - area) - Z * (area * (1 - area) * spread / (positives * negatives)) ** 0.5
        )

    inside = min(max(figure["value"], 1e-9), 1 - 1e-9)
    low = brentq(excess, 0, inside) if figure["value"] > 0 else 0.0
    high = brentq(excess, inside, 1) if figure["value"] < 1 else 1.0
    return _widened(figure, low, high)
