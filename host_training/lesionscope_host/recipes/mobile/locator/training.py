"""Train the locator, which outlines the subject and says what a photo shows, and the gate beside it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor, nn
from torch.nn import functional
from tqdm import trange

from lesionscope.models.bundle import GATE, LOCATOR
from lesionscope.models.manifest import LocatorOutputs
from lesionscope.sites import OTHER
from lesionscope_host.datasets.provenance import describe
from lesionscope_host.datasets.samples import Sample
from lesionscope_host.recipes.mobile.locator.networks import GateNetwork, LocatorNetwork
from lesionscope_host.recipes.mobile.locator.scenes import Scenes, SceneShares
from lesionscope_host.recipes.mobile.settings import BACKBONE
from lesionscope_host.training.backbones import as_batch
from lesionscope_host.training.bundling import TrainedLocator
from lesionscope_host.training.config import RunConfig, digest_of_samples
from lesionscope_host.training.int8 import export_convolutional
from lesionscope_host.training.loop import fit

_STEPS, _GATE_BATCHES, _RANGE_EXAMPLES = 5000, 200, 200


@dataclass(frozen=True)
class LocatorLoss:
    """Cross-entropy and Jaccard on the outlines, a multiple-instance term, and the subject's cross-entropy."""  # noqa: E501

    small_spot_weight: float = 3.0
    somewhere_weight: float = 0.1
    somewhere_share: float = 0.06  # of a region that holds a lesion, the least that must be called one
    subject_weight: float = 0.4

    def __call__(
        self,
        model: nn.Module,
        rgb: Tensor,
        outlines: Tensor,
        known: Tensor,
        somewhere: Tensor,
        subjects: Tensor,
    ) -> Tensor:
        outline_logits, subject_logits = model(as_batch(rgb))
        logits = functional.interpolate(
            outline_logits.float(), outlines.shape[2:], mode="bilinear"
        ).contiguous()
        # Or a small spot beside a large one would hardly count.
        weights = known * (
            1 + self.small_spot_weight * outlines * (1 - functional.avg_pool2d(outlines, 11, 1, 5))
        )
        pixel_loss = functional.binary_cross_entropy_with_logits(logits, outlines, weights, reduction="none")
        chances, wanted = logits.sigmoid() * known, outlines * known
        overlap = (chances * wanted).sum((2, 3))
        jaccard = (overlap + 1) / ((chances + wanted).sum((2, 3)) - overlap + 1)
        shares = known.mean((2, 3))
        outline_loss = (pixel_loss.mean((2, 3)) + (1 - jaccard) * shares).sum() / shares.sum().clamp(min=1)

        ranked = logits.masked_fill(somewhere == 0, -30).flatten(2).sort(descending=True).values
        needed = self.somewhere_share * somewhere.sum((2, 3))[..., None]
        counted = torch.arange(ranked.shape[2], device=ranked.device) < needed
        missing = (functional.softplus(-ranked) * counted / needed.ceil().clamp(min=1)).sum()
        somewhere_loss = missing / (needed > 0).sum().clamp(min=1)

        subject_loss = functional.cross_entropy(subject_logits, subjects, label_smoothing=0.01)
        return outline_loss + self.somewhere_weight * somewhere_loss + self.subject_weight * subject_loss


def train_locator(
    photos: Mapping[str, Sequence[Sample]], work_dir: Path, effort: float = 1
) -> TrainedLocator:
    """`photos` maps a site, or OTHER, to its training samples. `effort` scales the length of the run."""
    everything = [sample for samples in photos.values() for sample in samples]
    config = RunConfig(
        name="locator",
        backbone=BACKBONE,
        loss=LocatorLoss(),
        augmentation=(shares := SceneShares()),
        data=digest_of_samples(everything),
        steps=max(1, round(_STEPS * effort)),
        learning_rate=1.5e-3,
    )
    scenes, random = Scenes(photos, shares), np.random.default_rng(0)
    torch.manual_seed(config.seed)
    network = LocatorNetwork(config.backbone, len(scenes.outlines), len(scenes.subjects))
    fit(network, scenes, config, work_dir)
    pictures = [scenes(random)[0] for _ in range(_RANGE_EXAMPLES)]
    stages = network.backbone.timm.feature_info.module_name()[:-1]
    taps = {f"backbone.timm.{stage}": f"laterals.{level}.0" for level, stage in enumerate(stages)}
    files = {
        LOCATOR: export_convolutional(network, pictures, "backbone", taps),
        GATE: export_convolutional(
            _train_gate(scenes, max(2, round(_GATE_BATCHES * min(1, effort)))), pictures
        ),
    }
    return TrainedLocator(files, LocatorOutputs(scenes.subjects, scenes.outlines), describe(everything))


def _train_gate(scenes: Scenes, batches: int) -> GateNetwork:
    """Fine-tuning makes the locator forget all objects but the few that it was shown.

    So the gate keeps ImageNet's weights as they are, and fits only its last layer.
    """
    network, random = GateNetwork(BACKBONE).eval(), np.random.default_rng(0)
    parts, is_other = [], []
    for _ in trange(batches, desc="gate", unit="batch", disable=None):
        pictures, *_, subjects = zip(*(scenes(random) for _ in range(RunConfig.batch_size)), strict=True)
        with torch.no_grad():
            parts.append(network.imagenet(as_batch(torch.from_numpy(np.stack(pictures)))).numpy())
        is_other += [scenes.subjects[int(subject)] == OTHER for subject in subjects]
    features = np.concatenate(parts)
    mean, deviation = features.mean(axis=0), features.std(axis=0) + 0.1 * features.std()
    # Balanced, because unseen everyday photos differ more from the training ones than unseen skin does.
    fitted = LogisticRegression(alpha=100, class_weight="balanced", max_iter=500)
    fitted.fit((features - mean) / deviation, is_other)
    weight = fitted.coef_ / deviation
    network.other.load_state_dict(
        {"weight": torch.tensor(weight), "bias": torch.tensor(fitted.intercept_ - weight @ mean)}
    )
    return network
