"""Keep every group of photos on one side of each split."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from lesionscope_host.datasets.samples import SPLITS, Sample


def settle_splits(samples: Sequence[Sample]) -> list[Sample]:
    """Give each photo a split. Where a group crosses splits, only its most protected side is kept.

    A group without a split gets one from a hash of its name, so adding photos moves no group.
    """
    strictest: dict[str, str] = {}
    for sample in samples:
        if sample.split:
            strictest[sample.group] = max(
                strictest.get(sample.group, "train"), sample.split, key=SPLITS.index
            )
    settled = []
    for sample in samples:
        split = strictest.get(sample.group) or _drawn_split(sample.group)
        if sample.split in ("", split):
            settled.append(replace(sample, split=split))
    return settled


def with_val_split(samples: Sequence[Sample]) -> list[Sample]:
    """A data set that names only train, or train and test, gives up some of its train groups for val."""
    named: dict[str, set[str]] = defaultdict(set)
    for sample in samples:
        named[sample.dataset].add(sample.split)
    return [
        replace(sample, split="val")
        if sample.split == "train"
        and not named[sample.dataset] & {"val", ""}
        and _drawn_split(sample.group) == "val"
        else sample
        for sample in samples
    ]


def _drawn_split(group: str) -> str:
    percentile = _hash(group) % 100
    return "train" if percentile < 70 else "val" if percentile < 85 else "test"


def _hash(group: str) -> int:
    # Without the folder's name, so that renaming the folder moves no group either.
    return int.from_bytes(hashlib.sha256(group.partition("/")[2].encode()).digest()[:8])


def fold_numbers(samples: Sequence[Sample], folds: int) -> list[int]:
    """Deal whole groups into folds, spreading each label evenly."""
    members: dict[str, list[Sample]] = defaultdict(list)
    for sample in samples:
        members[sample.group].append(sample)
    dealt: Counter[tuple[str, int]] = Counter()
    fold_of = {}
    for group in sorted(members, key=lambda name: (-len(members[name]), _hash(name))):
        label = members[group][0].label
        fold_of[group] = min(range(folds), key=lambda fold: dealt[label, fold])
        dealt.update((sample.label, fold_of[group]) for sample in members[group])
    return [fold_of[sample.group] for sample in samples]
