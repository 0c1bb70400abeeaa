"""Fine-tune the classifier's trunk on crops framed by the device's own code."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from lesionscope.arrays import Floats, Rgb
from lesionscope.imaging.crop import Box, short_side_needed
from lesionscope.imaging.photo import read_photo
from lesionscope.imaging.resize import resize
from lesionscope.models.manifest import Pipeline
from lesionscope.sites import NEEDS_REFERRAL
from lesionscope_host.datasets.labels import Sample
from lesionscope_host.datasets.pixels import reduce_to
from lesionscope_host.datasets.taxonomy import possible_classes
from lesionscope_host.recipes.mobile.augment import degrade, log_uniform, random_view, relight, warp
from lesionscope_host.recipes.mobile.fitting import Example, Job, fit
from lesionscope_host.recipes.mobile.networks import EMBEDDING_SIZE, Trunk, as_batch
from lesionscope_host.recipes.mobile.survey import classifier_picture

_SMOOTHING = 0.04


def allowed_classes(samples: Sequence[Sample], classes: tuple[str, ...]) -> Floats:
    """One row a sample, true for each class that its label allows."""
    return np.array([[name in possible_classes(s.label, classes) for name in classes] for s in samples])


def class_weights(allowed: Floats) -> Floats:
    """Rare classes count for more, but not so much that their few photos are learnt by heart. Sums to 1."""
    _, kinds, counts = np.unique(allowed, axis=0, return_inverse=True, return_counts=True)
    weights: Floats = counts[kinds.ravel()] ** -0.5
    weights /= weights.sum()
    return weights


class CropExamples:
    def __init__(self, boxes: Mapping[Sample, Box], classes: tuple[str, ...], pipeline: Pipeline) -> None:
        self.classes, self._pipeline = classes, pipeline
        self._samples, self._boxes = list(boxes), list(boxes.values())
        self._allowed = allowed_classes(self._samples, classes)
        self.refer = np.isin(classes, list(NEEDS_REFERRAL))
        self._cumulative = np.cumsum(class_weights(self._allowed))

    def __call__(self, random: Generator) -> Example:
        index = int(np.searchsorted(self._cumulative, random.uniform(0, self._cumulative[-1])))
        box, framing = self._boxes[index], self._pipeline.framing
        photo = read_photo(self._samples[index].image)
        rgb = reduce_to(photo, short_side_needed(box, photo.size, 3 * framing.size // 2))
        if framing.whole_photo:
            needs_referral = bool((self._allowed[index] & self.refer).any())
            crop = _mouth_view(random, rgb, framing.size, needs_referral)
        else:
            crop = _lesion_view(random, rgb, box, framing.size)
        crop = degrade(random, relight(random, crop, exposure=0.2, cast=0.04, tone=0.25))
        crop = classifier_picture(crop, self._pipeline)
        # Colour constancy is never exact, so its errors are imitated too.
        return relight(random, crop, exposure=0.1, cast=0.035, tone=0), self._allowed[index]


def _lesion_view(random: Generator, rgb: Rgb, box: Box, size: int) -> Rgb:
    photo_size = np.array(rgb.shape[1::-1])
    extent = photo_size * (box.width, box.height)
    centre = photo_size * box.centre + random.uniform(-0.09, 0.09, 2) * extent
    zoom, squeeze = log_uniform(random, 0.72, 1.2), log_uniform(random, 0.9, 1.11)
    extent = extent * zoom * (squeeze, 1 / squeeze)
    return warp(rgb, random_view(random, tuple(centre), tuple(extent), size, 180), size)


def _mouth_view(random: Generator, rgb: Rgb, size: int, needs_referral: bool) -> Rgb:
    """In public mouth photos the sick are close-ups and the well are portraits, so framing must be undone.

    Any part of a normal mouth is normal, so those are often cropped hard. That would cut a lesion away,
    so abnormal photos lose the same resolution instead, or softness would come to mean normal.
    """
    zoom, squeeze = log_uniform(random, 0.7, 1.15), log_uniform(random, 0.78, 1.28)
    closer = log_uniform(random, 0.4, 0.8) if random.random() < 0.5 else 1.0
    if needs_referral:
        rgb = resize(rgb, *(max(1, round(side * closer)) for side in rgb.shape[1::-1]))
    else:
        zoom *= closer
    photo_size = np.array(rgb.shape[1::-1])
    centre = photo_size * (0.5 + random.uniform(-0.08, 0.08, 2))
    extent = photo_size * zoom * (squeeze, 1 / squeeze)
    return warp(rgb, random_view(random, tuple(centre), tuple(extent), size, 25), size)


class TrunkWithHead(nn.Module):
    """The head here only drives the trunk's training, and gives the shipped head its starting point."""

    def __init__(self, trunk: Trunk, class_count: int) -> None:
        super().__init__()
        self.trunk, self.dropout = trunk, nn.Dropout(0.15)
        self.head = nn.Linear(EMBEDDING_SIZE, class_count)

    def forward(self, rgb: Tensor) -> Tensor:
        embedding = self.dropout(self.trunk(rgb).float().mean((2, 3)))
        with torch.autocast(embedding.device.type, enabled=False):
            logits: Tensor = self.head(embedding)
        return logits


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


def train_trunk(trunk: Trunk, examples: CropExamples, job: Job) -> TrunkWithHead:
    torch.manual_seed(job.seed)
    network = TrunkWithHead(trunk, len(examples.classes))
    refer = torch.tensor(examples.refer)

    def loss_of(rgb: Tensor, allowed: Tensor) -> Tensor:
        logits = network(as_batch(rgb))
        # Smoothing keeps missed cancers from getting scores so low that no threshold can reach them.
        overconfidence = -logits.log_softmax(1).mean()
        return label_loss(logits, allowed, refer.to(logits.device)).mean() + 2 * _SMOOTHING * overconfidence

    fit(network, examples, loss_of, job)
    return network
