"""Summarise screenings of labelled photos. Retakes are left out of every figure but their own rate."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from lesionscope.arrays import Floats
from lesionscope_host.datasets.labels import Sample
from lesionscope_host.datasets.taxonomy import NOT_MELANOMA, needs_referral, possible_classes
from lesionscope_host.evaluation import intervals
from lesionscope_host.evaluation.intervals import Figure

Figures = dict[str, Figure]
_CALIBRATION_BINS = 10


@dataclass(frozen=True)
class Trial:
    sample: Sample
    outcome: str
    risk: float = 0.0
    label: str = ""
    probabilities: dict[str, float] = field(default_factory=dict)
    jaccard: float | None = None


def summarise(
    trials: Sequence[Trial], classes: tuple[str, ...], with_retakes: bool = True
) -> dict[str, Figures]:
    """Figures for each data set. One that cannot be computed, for want of labels or masks, is left out."""
    sections: dict[str, list[Trial]] = defaultdict(list)
    for trial in trials:
        sections[trial.sample.dataset].append(trial)
        if trial.sample.columns.get("shows_tongue", "").casefold() in ("1", "1.0", "yes", "true"):
            sections[f"{trial.sample.dataset}, showing a tongue"].append(trial)
    return {
        name: (_retakes(section, classes) if with_retakes else {})
        | _outlines(section)
        | _referrals([trial for trial in section if trial.outcome != "retake"], classes)
        | _classes([trial for trial in section if trial.outcome != "retake"], classes)
        for name, section in sorted(sections.items())
    }


def _groups(trials: Sequence[Trial]) -> list[str]:
    return [trial.sample.group for trial in trials]


def _with_need(trials: Sequence[Trial], classes: tuple[str, ...], need: bool | None) -> list[Trial]:
    return [trial for trial in trials if needs_referral(trial.sample.label, classes) is need]


def _shares(outcome: str, **subsets: Sequence[Trial]) -> Figures:
    return {
        name: intervals.share([trial.outcome == outcome for trial in subset], _groups(subset))
        for name, subset in subsets.items()
        if subset
    }


def _auc(name: str, trials: Sequence[Trial], truths: list[bool], score: Callable[[Trial], float]) -> Figures:
    if len(set(truths)) < 2:
        return {}
    return {name: intervals.auc(truths, [score(trial) for trial in trials], _groups(trials))}


def _retakes(trials: Sequence[Trial], classes: tuple[str, ...]) -> Figures:
    sick, well = _with_need(trials, classes, True), _with_need(trials, classes, False)
    return _shares("retake", retake_rate=trials, retake_rate_sick=sick, retake_rate_well=well)


def _outlines(trials: Sequence[Trial]) -> Figures:
    overlaps = [(trial.jaccard, trial.sample.group) for trial in trials if trial.jaccard is not None]
    return {"jaccard": intervals.mean(*zip(*overlaps, strict=True))} if overlaps else {}


def _referrals(trials: Sequence[Trial], classes: tuple[str, ...]) -> Figures:
    sick, well = _with_need(trials, classes, True), _with_need(trials, classes, False)
    truths = [True] * len(sick) + [False] * len(well)
    melanomas = [trial for trial in sick if trial.sample.label == "melanoma"]
    figures = (
        _auc("refer_auc", sick + well, truths, lambda trial: trial.risk)
        | _shares("refer", sensitivity=sick, melanoma_sensitivity=melanomas)
        | _shares("no_warning_signs", specificity=well)
        | _shares("refer", referred_of_undiagnosed=_with_need(trials, classes, None))
    )
    if sick and well:
        risks = np.array([trial.risk for trial in sick + well])
        bins = np.minimum((risks * _CALIBRATION_BINS).astype(int), _CALIBRATION_BINS - 1)
        figures["calibration_error"] = intervals.bootstrap(
            lambda weights: float(
                np.abs(np.bincount(bins, weights * (risks - truths))).sum() / weights.sum()
            ),
            _groups(sick + well),
        )
    return figures


def _classes(trials: Sequence[Trial], classes: tuple[str, ...]) -> Figures:
    known = [trial for trial in trials if possible_classes(trial.sample.label, classes)]
    figures = {}
    if "melanoma" in classes:
        truths = [trial.sample.label == "melanoma" for trial in known]
        figures |= _auc("melanoma_auc", known, truths, lambda trial: trial.probabilities["melanoma"])
    certain = [t for t in known if t.sample.label != NOT_MELANOMA or NOT_MELANOMA in classes]
    true_classes = [possible_classes(trial.sample.label, classes)[0] for trial in certain]
    if len(set(true_classes)) > 1:
        _, numbers = np.unique(true_classes, return_inverse=True)
        right = np.array([trial.label == name for trial, name in zip(certain, true_classes, strict=True)])

        def balanced_accuracy(weights: Floats) -> float:
            return float(np.nanmean(np.bincount(numbers, weights * right) / np.bincount(numbers, weights)))

        figures["balanced_accuracy"] = intervals.bootstrap(balanced_accuracy, _groups(certain))
    return figures
