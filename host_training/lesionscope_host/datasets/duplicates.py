"""Find photos that are copies of each other, and put them in one group."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from lesionscope_host.datasets.samples import Sample
from lesionscope_host.datasets.signatures import WHOLE, close_pairs, orientations

_MOST_DIFFERING_BITS = 40  # of 256; unrelated photos differ in about 128


def duplicate_families(samples: Sequence[Sample]) -> list[list[Sample]]:
    """The samples must carry their signatures."""
    rows = orientations([sample.signature for sample in samples], WHOLE)
    pairs = close_pairs(rows, rows[: len(samples)], _MOST_DIFFERING_BITS) % len(samples)
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    linked = DisjointSet(np.unique(pairs).tolist())
    for first, second in pairs.tolist():
        linked.merge(first, second)
    return [[samples[number] for number in family] for family in sorted(map(sorted, linked.subsets()))]


def join_groups(samples: Sequence[Sample], families: Sequence[Sequence[Sample]]) -> list[Sample]:
    """Groups that share a photo become one, under the name that sorts first."""
    linked = DisjointSet(sample.group for family in families for sample in family)
    for first, *others in families:
        for other in others:
            linked.merge(first.group, other.group)
    names = {
        group: first
        for groups in linked.subsets()
        for first in [min(groups, key=_own_part)]
        for group in groups
    }
    return [replace(s, group=names[s.group]) if s.group in names else s for s in samples]


def _own_part(group: str) -> list[str]:
    """The data set's name comes last, so that renaming a folder moves no group."""
    return group.split("/", 1)[::-1]
