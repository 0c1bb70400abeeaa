"""Figures with 95% intervals. Photos of one patient or lesion are not independent, so groups are resampled."""

from collections.abc import Callable, Sequence
from typing import TypedDict

import numpy as np
from scipy.stats import binomtest

from lesionscope.arrays import Floats

_RESAMPLES = 1000


class Figure(TypedDict):
    value: float
    low: float
    high: float
    n: int


def bootstrap(statistic: Callable[[Floats], float], groups: Sequence[str]) -> Figure:
    """`statistic` takes a weight for each photo, and gives NaN where a resample leaves it undefined."""
    names, group_of = np.unique(groups, return_inverse=True)
    random = np.random.default_rng(0)
    value = statistic(np.ones(len(groups)))
    with np.errstate(invalid="ignore", divide="ignore"):
        draws = [
            statistic(
                np.bincount(random.integers(len(names), size=len(names)), minlength=len(names))[group_of]
            )
            for _ in range(_RESAMPLES)
        ]
    low, high = np.nanquantile(draws, [0.025, 0.975]).tolist()
    return Figure(value=round(value, 4), low=round(low, 4), high=round(high, 4), n=len(groups))


def mean(values: Sequence[float], groups: Sequence[str]) -> Figure:
    array = np.array(values, float)
    return bootstrap(lambda weights: float(weights @ array / weights.sum()), groups)


def share(flags: Sequence[bool], groups: Sequence[str]) -> Figure:
    """At least as wide as Wilson's interval, since resampling claims certainty when every flag agrees."""
    figure = mean(flags, groups)
    wilson = binomtest(sum(flags), len(flags)).proportion_ci(method="wilson")
    figure["low"] = min(figure["low"], round(float(wilson.low), 4))
    figure["high"] = max(figure["high"], round(float(wilson.high), 4))
    return figure


def auc(truths: Sequence[bool], scores: Sequence[float], groups: Sequence[str]) -> Figure:
    """The chance that a positive outscores a negative, with ties counting half."""
    positive = np.array(truths)
    levels, level_of = np.unique(scores, return_inverse=True)

    def weighted(weights: Floats) -> float:
        positives, negatives = (
            np.bincount(level_of, weights * side, len(levels)) for side in (positive, ~positive)
        )
        return float(positives @ (negatives.cumsum() - negatives / 2) / (positives.sum() * negatives.sum()))

    return bootstrap(weighted, groups)
