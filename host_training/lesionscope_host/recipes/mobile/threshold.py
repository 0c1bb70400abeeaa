"""Set the risk at which a photo is referred."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from lesionscope.arrays import Floats
from lesionscope_host.bundling import groups_of
from lesionscope_host.datasets.labels import Sample

TARGET_SENSITIVITY = 0.95
# One data set's melanomas are so few that 95% would hang on the single hardest photo.
MELANOMA_FLOOR = 0.90
_FEWEST_CASES = 19  # from which 95% can be read at all


def choose_threshold(risks: Floats, held_out: Sequence[Sample], refer_classes: Collection[str]) -> float:
    """The highest threshold that meets the target for all who need referral, and for each part of them
    that could hide in the total: melanomas, children, nails, dark skin, and the final model's own photos.
    One camera's easy melanomas can hide another's hard ones too, so each data set's have a floor."""
    parts: dict[tuple[str, float], list[float]] = defaultdict(list)
    for risk, sample in zip(risks.tolist(), held_out, strict=True):
        if sample.label in refer_classes:
            for name in ({sample.label, sample.split} & {"melanoma", "val"}) | groups_of(sample) | {"all"}:
                parts[name, TARGET_SENSITIVITY].append(risk)
            if sample.label == "melanoma":
                parts[sample.dataset, MELANOMA_FLOOR].append(risk)
    return min(
        _reached_by(sensitivity, part)
        for (name, sensitivity), part in parts.items()
        if name == "all" or len(part) >= _FEWEST_CASES
    )


def _reached_by(sensitivity: float, risks: Sequence[float]) -> float:
    """A new case falls below the k-th lowest of n with probability k/(n+1).

    With too few cases for any k, the threshold goes below them all.
    """
    rank = round((len(risks) + 1) * (1 - sensitivity), 9)
    return float(np.sort(risks)[math.floor(rank) - 1]) if rank >= 1 else min(risks) * rank
