"""Summarise screenings of labelled photos. Retakes are left out of every figure but their own rate."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from lesionscope.arrays import Floats
from lesionscope_host.datasets.samples import Sample
from lesionscope_host.datasets.taxonomy import KNOWN_REFERRALS, NOT_MELANOMA, needs_referral, possible_classes
from lesionscope_host.evaluation import intervals
from lesionscope_host.evaluation.confusion import confusion_figures
from lesionscope_host.evaluation.intervals import Figure

Figures = dict[str, Figure]
CALIBRATION_BINS = 10
_KERATOSES = ("seborrheic_keratosis", "benign_keratosis")


@dataclass(frozen=True, slots=True)
class Trial:
    sample: Sample
    outcome: str
    risk: float = 0.0
    label: str = ""
    probabilities: dict[str, float] = field(default_factory=dict)
    jaccard: float | None = None
    cause: str = ""


@dataclass(frozen=True)
class Truth:
    """How labels are read against one bundle's classes."""

    classes: tuple[str, ...]
    refer: Collection[str] = KNOWN_REFERRALS

    def is_sick(self, trial: Trial) -> bool | None:
        return needs_referral(trial.sample.label, self.classes, self.refer)

    def having(self, need: bool | None, trials: Sequence[Trial]) -> list[Trial]:
        return [trial for trial in trials if self.is_sick(trial) is need]

    def class_of(self, trial: Trial) -> str | None:
        """None unless the label names one of the bundle's classes."""
        if trial.sample.label == NOT_MELANOMA and NOT_MELANOMA not in self.classes:
            return None
        return next(iter(possible_classes(trial.sample.label, self.classes)), None)


def summarise(
    trials: Sequence[Trial],
    classes: tuple[str, ...],
    with_retakes: bool = True,
    refer: Collection[str] = KNOWN_REFERRALS,
    prevalence: float | None = None,
) -> dict[str, Figures]:
    """Figures for each data set. One that cannot be computed, for want of labels or masks, is left out."""
    sections: dict[str, list[Trial]] = defaultdict(list)
    for trial in trials:
        sections[trial.sample.dataset].append(trial)
        if trial.sample.shows_tongue:
            sections[f"{trial.sample.dataset}, showing a tongue"].append(trial)
        elif "shows_tongue" in trial.sample.columns:
            sections[f"{trial.sample.dataset}, showing no tongue"].append(trial)
    truth = Truth(classes, refer)
    return {
        name: all_figures(part, truth, prevalence, with_retakes) for name, part in sorted(sections.items())
    }


def all_figures(
    trials: Sequence[Trial], truth: Truth, prevalence: float | None, with_retakes: bool = True
) -> Figures:
    scored, sick, well = assessed(trials), truth.having(True, trials), truth.having(False, trials)
    retakes = _shares("retake", retake_rate=trials, retake_rate_sick=sick, retake_rate_well=well)
    return (
        main_figures(trials, truth)
        | _shares(
            "refer",
            melanoma_sensitivity=[trial for trial in scored if trial.sample.label == "melanoma"],
            referred_of_undiagnosed=truth.having(None, scored),
        )
        | _of_both_kinds(assessed(sick), assessed(well), prevalence)
        | _classes(scored, truth)
        | (retakes if with_retakes else {})
        | _outlines(trials)
    )


def main_figures(trials: Sequence[Trial], truth: Truth) -> Figures:
    sick, well = (truth.having(need, assessed(trials)) for need in (True, False))
    return (
        _shares("refer", sensitivity=sick)
        | _shares("no_warning_signs", specificity=well)
        | _auc("refer_auc", sick, well, lambda trial: trial.risk)
    )


def retake_rate(trials: Sequence[Trial]) -> Figures:
    return _shares("retake", retake_rate=trials)


def assessed(trials: Sequence[Trial]) -> list[Trial]:
    return [trial for trial in trials if trial.outcome != "retake"]


def groups_of(trials: Sequence[Trial]) -> list[str]:
    return [trial.sample.group for trial in trials]


def risk_bins(risks: Floats) -> Floats:
    bins: Floats = np.minimum((risks * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    return bins


def _shares(outcome: str, **subsets: Sequence[Trial]) -> Figures:
    return {
        name: intervals.share([trial.outcome == outcome for trial in subset], groups_of(subset))
        for name, subset in subsets.items()
        if subset
    }


def _auc(name: str, positive: list[Trial], negative: list[Trial], score: Callable[[Trial], float]) -> Figures:
    if not (positive and negative):
        return {}
    truths, trials = [True] * len(positive) + [False] * len(negative), positive + negative
    return {name: intervals.auc(truths, [score(trial) for trial in trials], groups_of(trials))}


def _outlines(trials: Sequence[Trial]) -> Figures:
    overlaps = [(trial.jaccard, trial.sample.group) for trial in trials if trial.jaccard is not None]
    return {"jaccard": intervals.mean(*zip(*overlaps, strict=True))} if overlaps else {}


def _of_both_kinds(sick: list[Trial], well: list[Trial], prevalence: float | None) -> Figures:
    if not (sick and well):
        return {}
    truths, trials = [True] * len(sick) + [False] * len(well), sick + well
    risks = np.array([trial.risk for trial in trials])
    bins, errors = risk_bins(risks), risks - truths
    figures = confusion_figures(truths, [t.outcome == "refer" for t in trials], groups_of(trials), prevalence)
    figures["calibration_error"] = intervals.bootstrap(
        lambda weights: float(np.abs(np.bincount(bins, weights * errors)).sum() / weights.sum()),
        groups_of(trials),
    )
    return figures


def _classes(trials: Sequence[Trial], truth: Truth) -> Figures:
    figures: Figures = {}
    if "melanoma" in truth.classes:
        known = [trial for trial in trials if possible_classes(trial.sample.label, truth.classes)]
        melanomas, others = (
            [t for t in known if (t.sample.label == "melanoma") == side] for side in (True, False)
        )
        figures |= _auc("melanoma_auc", melanomas, others, lambda trial: trial.probabilities["melanoma"])
    certain = [trial for trial in trials if truth.class_of(trial)]
    name = next((name for name in _KERATOSES if name in truth.classes), "")
    if name:
        keratoses, others = (
            [t for t in certain if (truth.class_of(t) == name) == side] for side in (True, False)
        )
        figures |= _auc("keratosis_auc", keratoses, others, lambda trial: trial.probabilities[name])
    present, numbers = np.unique([str(truth.class_of(trial)) for trial in certain], return_inverse=True)
    if len(present) > 1:
        cells = 2 * numbers + [trial.label == truth.class_of(trial) for trial in certain]
        figures["balanced_accuracy"] = intervals.of_counts(
            _mean_recall, cells, 2 * len(present), groups_of(certain)
        )
    return figures


def _mean_recall(counts: Floats) -> float:
    wrong, right = counts.reshape(-1, 2).T
    return float((right / (right + wrong)).mean())
