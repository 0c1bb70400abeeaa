"""Compare two bundles on the same photos, and decide whether the new one is worse."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypedDict

import numpy as np

from lesionscope_host.evaluation import intervals
from lesionscope_host.evaluation.intervals import Figure, Statistic
from lesionscope_host.evaluation.metrics import Trial, Truth

Judgement = Literal["worse", "not_worse", "undecided"]

FEWEST_GROUPS = 10  # of each kind
_MOST_SENSITIVITY_LOST = 0.01
_MOST_AUC_LOST = 0.02
_MOST_SPECIFICITY_LOST = 0.05
_SPECIFICITY_FOR_SENSITIVITY = 3  # points that may be given up for each point gained
_MOST_RETAKES_ADDED = 0.05


class Pair(NamedTuple):
    new: Trial
    old: Trial


class Change(TypedDict):
    new: float
    old: float
    difference: Figure


@dataclass(frozen=True)
class Comparison:
    verdict: Judgement
    reasons: list[str]
    photos: int
    changes: dict[str, Change]
    newly_missed: list[str]
    newly_caught: int


def compare(pairs: Sequence[Pair], truth: Truth, narrower: bool = False) -> Comparison:
    """`narrower` says that the new bundle no longer covers its site. docs/evaluation.md gives the rules."""
    sick, well = ([pair for pair in pairs if truth.is_sick(pair.new) is need] for need in (True, False))
    changes = _changes(pairs, sick, well)
    reasons = ["it does not look for every condition that needs referral"] if narrower else []
    reasons += _added_misses(sick)
    if min(_group_counts(sick, well)) >= FEWEST_GROUPS:  # with fewer, chance would decide these
        reasons += _other_losses(changes)
    verdict: Judgement = "worse" if reasons else "not_worse"
    usable = _group_counts(_assessed(sick), _assessed(well))
    if not reasons and min(usable) < FEWEST_GROUPS:
        verdict = "undecided"
        more = [max(0, FEWEST_GROUPS - count) for count in usable]
        reasons = [
            f"it takes usable photos of {FEWEST_GROUPS} groups (people or lesions) that need referral and "
            f"{FEWEST_GROUPS} that do not, all new to both bundles; there are {usable[0]} and {usable[1]}, "
            f"so it needs {more[0]} more people who need referral and {more[1]} more who do not"
        ]
    newly_missed = [str(new.sample.image) for new, old in sick if _is_cleared(new) > _is_cleared(old)]
    newly_caught = sum(_is_cleared(new) < _is_cleared(old) for new, old in sick)
    return Comparison(verdict, reasons, len(pairs), changes, newly_missed, newly_caught)


def _group_counts(*kinds: Sequence[Pair]) -> list[int]:
    return [len({pair.new.sample.group for pair in kind}) for kind in kinds]


def _is_cleared(trial: Trial) -> bool:
    return trial.outcome == "no_warning_signs"


def _assessed(pairs: Sequence[Pair]) -> list[Pair]:
    return [pair for pair in pairs if "retake" not in (pair.new.outcome, pair.old.outcome)]


def _changes(pairs: Sequence[Pair], sick: list[Pair], well: list[Pair]) -> dict[str, Change]:
    sick, well = _assessed(sick), _assessed(well)
    shares = {
        "sensitivity": (sick, "refer"),
        "melanoma_sensitivity": ([pair for pair in sick if pair.new.sample.label == "melanoma"], "refer"),
        "specificity": (well, "no_warning_signs"),
        "retake_rate": (pairs, "retake"),
    }
    changes = {name: _share_change(subset, outcome) for name, (subset, outcome) in shares.items() if subset}
    if sick and well:
        truths, both = [True] * len(sick) + [False] * len(well), sick + well
        new, old = (
            intervals.weighted_auc(truths, [t.risk for t in side]) for side in zip(*both, strict=True)
        )
        changes["refer_auc"] = _auc_change(new, old, both)
    return changes


def _share_change(pairs: Sequence[Pair], outcome: str) -> Change:
    new, old = np.array([(pair.new.outcome == outcome, pair.old.outcome == outcome) for pair in pairs]).T
    difference = intervals.of_counts(
        lambda counts: float((counts[0b10] - counts[0b01]) / counts.sum()),
        2 * new + old,
        4,
        [pair.new.sample.group for pair in pairs],
    )
    return Change(new=round(float(new.mean()), 4), old=round(float(old.mean()), 4), difference=difference)


def _auc_change(new: Statistic, old: Statistic, pairs: Sequence[Pair]) -> Change:
    difference = intervals.bootstrap(lambda w: new(w) - old(w), [pair.new.sample.group for pair in pairs])
    once = np.ones(len(pairs))
    return Change(new=round(new(once), 4), old=round(old(once), 4), difference=difference)


def _added_misses(sick: Sequence[Pair]) -> Iterator[str]:
    """Counted on every photo, retakes too. Melanoma or a small data set could hide in the total."""
    subsets = {"photos that need referral": list(sick)}
    parts = {"melanomas": [pair for pair in sick if pair.new.sample.label == "melanoma"]}
    for name in sorted({pair.new.sample.dataset for pair in sick}):
        parts[f"photos of {name} that need referral"] = [p for p in sick if p.new.sample.dataset == name]
    subsets |= {title: part for title, part in parts.items() if len(part) < len(sick)}
    for title, subset in subsets.items():
        new, old = (
            sum(_is_cleared(pair.new) for pair in subset),
            sum(_is_cleared(pair.old) for pair in subset),
        )
        if new - old > _MOST_SENSITIVITY_LOST * len(subset):
            yield f"it misses {new} of {len(subset)} {title}, against {old}"


def _other_losses(changes: dict[str, Change]) -> Iterator[str]:
    def difference(name: str) -> float:
        return changes[name]["difference"]["value"] if name in changes else 0.0

    specificity_limit = _MOST_SPECIFICITY_LOST + _SPECIFICITY_FOR_SENSITIVITY * max(
        difference("sensitivity"), 0
    )
    if "specificity" in changes:  # referring everyone must not pass for a gain in sensitivity
        specificity_limit = min(specificity_limit, changes["specificity"]["old"] / 2)
    losses = {
        "refer_auc": ("refer AUC", -difference("refer_auc") > _MOST_AUC_LOST),
        "specificity": ("specificity", -difference("specificity") > specificity_limit),
        "retake_rate": ("retake rate", difference("retake_rate") > _MOST_RETAKES_ADDED),
    }
    for name, (title, lost) in losses.items():
        if lost:
            yield f"its {title} is {changes[name]['new']:.3f}, against {changes[name]['old']:.3f}"
