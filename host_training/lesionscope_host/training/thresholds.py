"""Set the risk at which a photo is referred."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from lesionscope.arrays import Floats
from lesionscope_host.datasets.labels import Sample
from lesionscope_host.datasets.taxonomy import KNOWN_REFERRALS
from lesionscope_host.training.bundling import groups_of
from lesionscope_host.training.targets import Targets

TARGET_SENSITIVITY = 0.95
# One source's cases are so few that 95% would hang on its hardest photos.
_SOURCE_FLOOR, _SOURCE_MELANOMA_FLOOR = 0.90, 0.93
_HIGHEST = 0.5  # a photo that more likely needs referral than not is always referred
_UNNAMED = "other_malignant"  # any cancer, melanoma included, so no class of its own
FEWEST_CASES = 19  # from which 95% can be read at all


def choose_threshold(risks: Floats, held_out: Sequence[Sample], refer_classes: Collection[str]) -> float:
    """The highest threshold that meets the target for all who need referral, and for each part of them.

    The parts are those that could hide in the total: each class, tongues among mouths, children, nails, dark
    skin, and the final model's own photos. Each source's cases, and its melanomas, have a floor.
    """
    parts: dict[tuple[str, float], list[float]] = defaultdict(list)
    for risk, sample in zip(risks.tolist(), held_out, strict=True):
        if sample.label in refer_classes:
            names = {"all", sample.label, sample.split, *groups_of(sample), *["tongue"] * sample.shows_tongue}
            for name in names - {"train", _UNNAMED}:
                parts[name, TARGET_SENSITIVITY].append(risk)
            parts[sample.dataset, _SOURCE_FLOOR].append(risk)
            if sample.label == "melanoma":
                parts[sample.dataset, _SOURCE_MELANOMA_FLOOR].append(risk)
    return min(
        reached_by(sensitivity, part)
        for (name, sensitivity), part in parts.items()
        if name == "all" or len(part) >= FEWEST_CASES
    )


def choose_thresholds(
    risks: Floats, probabilities: Floats, held_out: Sequence[Sample], targets: Targets
) -> tuple[float, float | None]:
    """A threshold on the risk and, where there are other cancers too, one on melanoma's own probability.

    Where carcinomas far outnumber melanomas, a dark mole's risk is low even when melanoma is plausible.
    A single threshold low enough for those would refer most harmless spots of every other kind too.
    """
    sick = {sample.label for sample in held_out} & KNOWN_REFERRALS.union(targets.refer_classes)
    if not sick > {"melanoma"}:
        return choose_threshold(risks, held_out, sick), None
    melanoma, carcinomas = probabilities[:, targets.classes.index("melanoma")], sick - {"melanoma", _UNNAMED}
    threshold = min(_HIGHEST, choose_threshold(risks, held_out, carcinomas or sick))
    # What one threshold refers is caught at any value of the other.
    for_melanoma = choose_threshold(np.where(risks >= threshold, 1.0, melanoma), held_out, ["melanoma"])
    threshold = min(
        threshold, choose_threshold(np.where(melanoma >= for_melanoma, 1.0, risks), held_out, sick)
    )
    return threshold, min(threshold, for_melanoma)


def reached_by(sensitivity: float, risks: Sequence[float]) -> float:
    """A new case falls below the k-th lowest of n with probability k/(n+1).

    With too few cases for any k, the threshold goes below them all.
    """
    rank = round((len(risks) + 1) * (1 - sensitivity), 9)
    return float(np.sort(risks)[math.floor(rank) - 1]) if rank >= 1 else min(risks) * rank
