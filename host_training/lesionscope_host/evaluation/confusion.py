"""Figures of the two-by-two table of need for referral against outcome."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from lesionscope.arrays import Floats
from lesionscope_host.evaluation import intervals
from lesionscope_host.evaluation.intervals import Figure, Statistic


def confusion_figures(
    sick: Sequence[bool], referred: Sequence[bool], groups: Sequence[str], prevalence: float | None
) -> dict[str, Figure]:
    statistics: dict[str, Statistic] = {"refer_balanced_accuracy": _balanced_accuracy, "f1": _f1, "mcc": _mcc}
    if prevalence is not None:
        statistics = {"ppv": partial(_ppv, prevalence), "npv": partial(_npv, prevalence), **statistics}
    cells = 2 * np.array(sick) + np.array(referred)
    figures = {
        name: intervals.of_counts(statistic, cells, 4, groups) for name, statistic in statistics.items()
    }
    return {name: figure for name, figure in figures.items() if not np.isnan(figure["value"])}


def _rates(counts: Floats) -> tuple[float, float]:
    """Sensitivity and specificity."""
    cleared, false_alarms, missed, caught = counts
    return caught / (caught + missed), cleared / (cleared + false_alarms)


def _ppv(prevalence: float, counts: Floats) -> float:
    sensitivity, specificity = _rates(counts)
    caught = prevalence * sensitivity
    return float(caught / (caught + (1 - prevalence) * (1 - specificity)))


def _npv(prevalence: float, counts: Floats) -> float:
    return _ppv(1 - prevalence, counts[::-1])


def _balanced_accuracy(counts: Floats) -> float:
    return float(sum(_rates(counts)) / 2)


def _f1(counts: Floats) -> float:
    _, false_alarms, missed, caught = counts
    return float(2 * caught / (2 * caught + false_alarms + missed))


def _mcc(counts: Floats) -> float:
    cleared, false_alarms, missed, caught = counts
    margins = (caught + missed) * (caught + false_alarms) * (cleared + missed) * (cleared + false_alarms)
    return float((caught * cleared - false_alarms * missed) / np.sqrt(margins))
