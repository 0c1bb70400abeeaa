"""What a classifier should say of each photo, and the loss for saying otherwise."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from lesionscope.arrays import Floats
from lesionscope_host.datasets.labels import Sample
from lesionscope_host.datasets.taxonomy import possible_classes


@dataclass(frozen=True)
class Targets:
    classes: tuple[str, ...]
    refer_classes: tuple[str, ...]

    @property
    def refer(self) -> Floats:
        return np.isin(self.classes, self.refer_classes)

    def allowed(self, samples: Sequence[Sample]) -> Floats:
        """One row a sample, true for each class that its label allows."""
        labels = {sample.label for sample in samples}
        rows = {label: np.isin(self.classes, possible_classes(label, self.classes)) for label in labels}
        return np.array([rows[sample.label] for sample in samples])


def class_weights(allowed: Floats) -> Floats:
    """Rare classes count for more, but not so much that their few photos are learnt by heart. Sums to 1."""
    _, kinds, counts = np.unique(allowed, axis=0, return_inverse=True, return_counts=True)
    weights: Floats = counts[kinds.ravel()] ** -0.5
    weights /= weights.sum()
    return weights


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
