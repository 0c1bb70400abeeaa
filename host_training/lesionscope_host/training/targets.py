"""What a classifier should say of each photo, and the loss for saying otherwise."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from lesionscope.arrays import Floats
from lesionscope_host.datasets.labels import Sample
from lesionscope_host.datasets.taxonomy import KNOWN_REFERRALS, possible_classes

_NARROWER = {"benign_keratosis": "seborrheic_keratosis"}  # which most of those are
_MELANOMA_WORTH = 2.0
_MOST_WARINESS = 5.0


@dataclass(frozen=True)
class Targets:
    """A classifier's classes in order, and those that need referral."""

    classes: tuple[str, ...]
    refer_classes: tuple[str, ...]

    @property
    def refer(self) -> Floats:
        """True for each class that needs referral."""
        return np.isin(self.classes, self.refer_classes)

    def allowed(self, samples: Sequence[Sample]) -> Floats:
        """One row a sample, true for each class that its label allows.

        A diagnosis that is no class allows every class on its own side of the referral line.
        """
        rows = {}
        for label in {sample.label for sample in samples}:
            named = possible_classes(label, self.classes) or possible_classes(
                _NARROWER.get(label, ""), self.classes
            )
            rows[label] = np.isin(self.classes, named) if named else self.refer == (label in KNOWN_REFERRALS)
        return np.array([rows[sample.label] for sample in samples]).reshape(-1, len(self.classes))

    def sick(self, samples: Sequence[Sample]) -> Floats:
        """True for each sample that is known to need referral."""
        only_referred: Floats = ~(self.allowed(samples) & ~self.refer).any(axis=1)
        return only_referred

    def weights(self, samples: Sequence[Sample]) -> Floats:
        """How much each sample counts. They sum to 1.

        Within each source the sick and the well count the same, so that a source's look says nothing.
        Small sources and rare classes count for more, but not so much that they are learnt by heart.
        """
        labels, sources = (np.array([getattr(one, name) for one in samples]) for name in ("label", "dataset"))
        weights, sick = np.zeros(len(samples)), self.sick(samples)
        for source in np.unique(sources):
            inside = sources == source
            for part in (inside & sick, inside & ~sick):
                _, kinds, counts = np.unique(labels[part], return_inverse=True, return_counts=True)
                own = counts[kinds] ** -0.5 * np.where(labels[part] == "melanoma", _MELANOMA_WORTH, 1)
                weights[part] = own / own.sum() * inside.sum() ** 0.5
        weights /= weights.sum()
        return weights

    def wariness(self, samples: Sequence[Sample]) -> Floats:
        """A factor for each sample's weight, which is over 1 for the sick of a source that has few.

        Those few are learnt by heart, so new ones score lower than another source's, and would be missed
        at a threshold that all sources share.
        """
        sick = self.sick(samples)
        _, sources = np.unique([sample.dataset for sample in samples], return_inverse=True)
        shares = (np.bincount(sources, sick) / np.bincount(sources))[sources]
        return np.where(sick, 0.5 / shares.clip(0.5 / _MOST_WARINESS, 0.5), 1)


def label_loss(logits: Tensor, allowed: Tensor, refer: Tensor) -> Tensor:
    """For each photo, how unlikely its label is, plus how unlikely its side of the referral line is.

    A label that allows several classes is scored by their summed probability.
    """
    log_chances = logits.log_softmax(1)
    same_side = ((allowed & refer).any(1, keepdim=True) & refer) | (
        (allowed & ~refer).any(1, keepdim=True) & ~refer
    )
    return -sum(
        (log_chances.masked_fill(~wanted, -torch.inf).logsumexp(1) for wanted in (allowed, same_side)),
        start=torch.zeros_like(logits[:, 0]),
    )
