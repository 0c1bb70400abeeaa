"""One evaluation of a bundle, perhaps against another, from loaded data to findings."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from lesionscope import Screener
from lesionscope_host.datasets.loading import Loaded
from lesionscope_host.datasets.samples import Sample
from lesionscope_host.datasets.taxonomy import NOT_A_SUBJECT
from lesionscope_host.evaluation.comparison import Comparison, Pair, compare
from lesionscope_host.evaluation.metrics import Trial, Truth, all_figures, assessed, summarise
from lesionscope_host.evaluation.selection import groups_seen, select
from lesionscope_host.evaluation.subgroups import subgroup_figures
from lesionscope_host.evaluation.trials import run_trials
from lesionscope_host.evaluation.verification import withhold_biased
from lesionscope_host.evaluation.wording import in_short, title

FORMAT = 1
_WORST_MISSES = 12
_OPENINGS = {
    "worse": "{new} is WORSE than {old}",
    "not_worse": "{new} is not worse than {old}",
    "undecided": "Whether {new} is worse than {old} cannot be decided",
}


@dataclass(frozen=True)
class Study:
    findings: dict[str, Any]  # what the JSON holds; docs/evaluation.md lists the keys
    truth: Truth
    trials: list[Trial]
    pairs: list[Pair]
    worst_misses: list[Trial]


def run_study(
    new: Screener,
    old: Screener | None,
    loaded: Loaded,
    split: str,
    prevalence: float,
    all_diagnosed: bool = False,
) -> Study:
    seen_by = {s.model: groups_seen(s, loaded.samples) for s in (new, old) if s}
    seen = {group for groups in seen_by.values() for group in groups or ()}
    samples, splits = select(loaded, split, seen)
    classifier = new.manifest.classifier
    truth = Truth(classifier.classes, loaded.refer)
    trials = run_trials(new, samples)
    results = summarise(trials, truth.classes, refer=truth.refer, prevalence=prevalence)
    # A photo of something else ought to be sent back, so it must not count against the retake rate.
    trials = [trial for trial in trials if trial.sample.label != NOT_A_SUBJECT] or trials
    misses = [trial for trial in truth.having(True, trials) if trial.outcome == "no_warning_signs"]
    worst_misses = sorted(misses, key=lambda trial: trial.risk)[:_WORST_MISSES]
    overlap = {model: _count_within(groups, samples) for model, groups in seen_by.items()}
    findings = {
        "format": FORMAT,
        "model": new.model,
        "site": new.site,
        "threshold": classifier.threshold,
        "melanoma_threshold": classifier.melanoma_threshold,
        "prevalence": prevalence,
        "splits": splits,
        "photos": len(samples),
        "groups": len({sample.group for sample in samples}),
        "refer_labels": sorted({sample.label for sample in samples} & loaded.refer),
        "left_out": {problem.name.lower(): len(notes) for problem, notes in loaded.left_out.items()},
        "overlap": overlap,
        "warnings": _warnings(overlap, samples, loaded),
        "overall": all_figures(trials, truth, prevalence),
        "results": results,
        "subgroups": subgroup_figures(trials, truth),
        "outcomes": _count_by_label([(trial.sample.label, trial.outcome) for trial in trials]),
        "best_matches": _count_by_label([(trial.sample.label, trial.label) for trial in assessed(trials)]),
        "retake_causes": dict(Counter(t.cause for t in trials if t.outcome == "retake").most_common()),
        "missed": len(misses),
        "worst_misses": [
            {"file": str(t.sample.image), "label": t.sample.label, "risk": t.risk, "best_match": t.label}
            for t in worst_misses
        ],
        "withheld": [],
        "comparison": None,
    }
    if not all_diagnosed:
        withhold_biased(findings, samples)
    findings["in_short"] = in_short(findings)
    pairs = []
    if old:
        unseen = [trial for trial in trials if trial.sample.group not in seen]
        pairs = list(map(Pair, unseen, run_trials(old, [trial.sample for trial in unseen])))
        # Read against both bundles' classes, so that neither one's view of `not_melanoma` decides.
        shared = Truth(tuple(sorted({*truth.classes, *old.manifest.classifier.classes})), truth.refer)
        comparison = compare(pairs, shared, narrower=old.manifest.covers_site > new.manifest.covers_site)
        summary = _verdict_in_words(comparison, new.model, old.model)
        findings["comparison"] = {"against": old.model, "summary": summary, **asdict(comparison)}
    return Study(findings, truth, trials, pairs, worst_misses)


def _count_within(groups: set[str] | None, samples: Sequence[Sample]) -> int | None:
    return None if groups is None else sum(sample.group in groups for sample in samples)


def _count_by_label(cells: Sequence[tuple[str, str]]) -> dict[str, dict[str, int]]:
    table: dict[str, dict[str, int]] = {}
    for (label, column), count in sorted(Counter(cells).items()):
        table.setdefault(label, {})[column] = count
    return table


def _warnings(overlap: dict[str, int | None], samples: Sequence[Sample], loaded: Loaded) -> list[str]:
    warnings = []
    for model, count in overlap.items():
        if count is None:
            warnings.append(f"{model} has no record of its training photos, so overlap could not be checked.")
        elif count:
            warnings.append(
                f"The data overlaps what {model} was trained or calibrated on: {count} of {len(samples)} "
                "photos are such photos, or share a group with one. They flatter its figures, and no "
                "comparison uses them."
            )
    return warnings + loaded.warnings


def _verdict_in_words(comparison: Comparison, new: str, old: str) -> str:
    facts = comparison.reasons or [
        f"{title(name)} {change['new']:.3f} against {change['old']:.3f}"
        for name in ("sensitivity", "specificity", "refer_auc")
        for change in [comparison.changes[name]]
    ]
    opening = _OPENINGS[comparison.verdict].format(new=new, old=old)
    return f"{opening} on {comparison.photos} photos: {'; '.join(facts)}."
