"""The account of the data that is printed before training."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from lesionscope.commands.program import printable
from lesionscope_host.datasets.account import Account, Problem
from lesionscope_host.datasets.samples import SPLITS, Sample
from lesionscope_host.datasets.taxonomy import NO_CLASS, needs_referral

FEWEST_TO_LEARN = 20
_REFERRAL_WORDS = {True: "yes", False: "no", None: "not known"}
_LONGEST_NOTE = 400


def write_summary(
    samples: Sequence[Sample],
    refer: Collection[str],
    sources: Sequence[str],
    problems: Account,
    examples: int | None,
    for_training: bool,
) -> str:
    counts = Counter((sample.label, sample.split) for sample in samples)
    labels = sorted({label for label, _ in counts})
    lines = [*sources, "", *_table(counts, labels, refer)]
    sections = {str(problem): problems[problem] for problem in Problem}
    if for_training:
        sections["Classes that are too small"] = [
            f"{label}: {shortage}"
            for label in labels
            if label not in NO_CLASS and (shortage := _shortage(counts, label))
        ]
        sections["Labels that mean no diagnosis, so no class is learnt from them"] = [
            f"{label}: if it is a diagnosis, name it with --refer or --no-refer"
            for label in labels
            if label in NO_CLASS
        ]
    for title, notes in sections.items():
        if notes:
            lines += ["", f"{title} ({len(notes)}):", *_some(notes, examples)]
    return "\n".join(map(printable, lines))


def _table(counts: Counter[tuple[str, str]], labels: Sequence[str], refer: Collection[str]) -> Iterator[str]:
    width = max(map(len, [*labels, "label"]))
    yield f"{'label':<{width}}" + "".join(f"{split:>8}" for split in SPLITS) + "  needs referral"
    for label in labels:
        numbers = "".join(f"{counts[label, split]:>8}" for split in SPLITS)
        yield f"{label:<{width}}{numbers}  {_REFERRAL_WORDS[needs_referral(label, (), refer)]}"


def _shortage(counts: Counter[tuple[str, str]], label: str) -> str:
    wants = [f"none in {split}" for split in ("val", "test") if not counts[label, split]]
    if counts[label, "train"] < FEWEST_TO_LEARN:
        wants.insert(0, f"{counts[label, 'train']} to train on, where {FEWEST_TO_LEARN} or more are needed")
    return "; ".join(wants)


def _some(notes: Sequence[str], examples: int | None) -> Iterator[str]:
    for note in notes[:examples]:
        yield f"  {note}" if examples is None or len(note) < _LONGEST_NOTE else f"  {note[:_LONGEST_NOTE]}..."
    if examples is not None and len(notes) > examples:
        yield f"  and {len(notes) - examples} more; `lesionscope-host inspect --all` names every one"
