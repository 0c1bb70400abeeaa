"""The first stage's fast network, and its fine-tuning."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from lesionscope.errors import LesionscopeError
from lesionscope.models.bundle import TRUNK, Bundle
from lesionscope_host.datasets.fingerprints import fingerprint
from lesionscope_host.datasets.provenance import describe
from lesionscope_host.recipes import Request
from lesionscope_host.recipes.mobile.classifier.distillation import (
    TEACHER_WIDTH,
    DistilledExamples,
    TeacherFeatures,
    pool_cells,
)
from lesionscope_host.recipes.mobile.classifier.strong import DINOV2
from lesionscope_host.recipes.mobile.data.examples import CropExamples
from lesionscope_host.recipes.mobile.data.survey import at_most
from lesionscope_host.recipes.mobile.settings import BACKBONE, settings_for
from lesionscope_host.training import processes
from lesionscope_host.training.backbones import Backbone, as_batch, convolution, keep_depthwise_in_float
from lesionscope_host.training.config import RunConfig, digest_of_samples
from lesionscope_host.training.cross_validation import Fold
from lesionscope_host.training.int8 import export_convolutional
from lesionscope_host.training.loop import Example, fit, save_whole
from lesionscope_host.training.targets import label_loss

DEFAULT_EPOCHS = 25
TRUNK_WEIGHTS = "trunk.pt"  # in the work folder, for a later run to start from
EMBEDDING_SIZE = 128
_FEWEST_STEPS = 40  # until then the embedding is still nearly random, and magnifies int8 rounding
_RANGE_EXAMPLES = 96  # of each kind, plain and augmented
# Progressive resizing: a long run sees half the pixels, in half the time, until its last part.
_SMALL_SIZE, _SMALL_SHARE, _SMALL_FROM_STEPS = 160, 0.72, 4000


class Trunk(nn.Module):
    """One embedding for each cell of the backbone's last map. Their mean describes the lesion."""

    def __init__(self, backbone: str) -> None:
        super().__init__()
        self.backbone = Backbone(backbone)
        self.embed = convolution(self.backbone.widths[-1], EMBEDDING_SIZE)
        keep_depthwise_in_float(self)

    def forward(self, rgb: Tensor) -> Tensor:
        cells: Tensor = self.embed(self.backbone(rgb)[-1])
        return cells


class _Student(nn.Module):
    """Logits and a guess at the teacher's features, from layers that serve only the trunk's training."""

    def __init__(self, trunk: Trunk, class_count: int) -> None:
        super().__init__()
        self.trunk, self.dropout = trunk, nn.Dropout(0.15)
        self.head = nn.Linear(EMBEDDING_SIZE, class_count)
        self.whole, self.cell = (nn.Linear(trunk.backbone.widths[-1], TEACHER_WIDTH) for _ in range(2))

    def forward(self, rgb: Tensor) -> tuple[Tensor, Tensor]:
        maps = self.trunk.backbone(rgb)[-1]
        cells = maps.flatten(2).mT
        guess = torch.cat([self.whole(cells.mean(1, keepdim=True)), self.cell(cells)], 1)
        embedding = self.dropout(self.trunk.embed(maps).float().mean((2, 3)))
        with torch.autocast(embedding.device.type, enabled=False):
            return self.head(embedding), guess.float()


@dataclass(frozen=True)
class TrunkLoss:
    """The label's loss under mixup (Zhang et al. 2018), plus the distance from the teacher's features."""

    refer: tuple[bool, ...]
    mixup_share: float  # of the batches
    smoothing: float = 0.04  # keeps missed cancers from scores so low that no threshold can reach them
    teacher: str = DINOV2
    distillation_weight: float = 2.0

    def __call__(self, model: nn.Module, rgb: Tensor, allowed: Tensor, features: Tensor) -> Tensor:
        # The last batches, which only settle the batch norms, must look like real photos.
        mixed = torch.is_grad_enabled() and torch.rand(()) < self.mixup_share
        blend, pictures = float(torch.rand(())) / 2 if mixed else 0.0, as_batch(rgb)
        if mixed:
            pictures.lerp_(as_batch(rgb.roll(1, 0)), blend)
            features = features.lerp(features.roll(1, 0), blend)
        logits, guess = model(pictures)
        refer = torch.tensor(self.refer, device=logits.device)
        own, other = (label_loss(logits, labels, refer).mean() for labels in (allowed, allowed.roll(1, 0)))
        overconfidence: Tensor = -logits.log_softmax(1).mean()

        known = ~features[:, 0, 0].isnan()
        guess, features = guess[known], features[known]
        cells = pool_cells(features[:, 1:], math.isqrt(guess.shape[1] - 1))
        errors = (guess[:, :1] - features[:, :1], guess[:, 1:] - cells)
        gap = torch.stack([error.square().mean((1, 2)).sum() for error in errors]).sum() / len(known)
        return own.lerp(other, blend) + 2 * self.smoothing * overconfidence + self.distillation_weight * gap


@dataclass(frozen=True)
class Trunks:
    """Each fold's int8 trunk, how they were trained, and the fingerprints of the photos that they saw."""

    files: Mapping[str, bytes]
    card: dict[str, Any]
    trained_on: str
    kept: bool = False


def kept_trunk(bundle: Bundle, folds: Sequence[Fold]) -> Trunks:
    """A bundle's trunk, for every fold."""
    card = bundle.manifest.card
    described = card.get("trunk") or {
        "backbone": card["network"].split()[0],
        **card["training"],
        "data": card["data"],
    }
    files = {fold.name: bundle.files[TRUNK] for fold in folds}
    return Trunks(files, described, card.get("trunk_trained_on", card["trained_on"]), kept=True)


def train_trunks(request: Request, examples: CropExamples, folds: Sequence[Fold]) -> Trunks:
    """An int8 trunk for each fold, from ImageNet's weights or an earlier run's. The first is saved too."""
    parts = [replace(examples, photos=list(compress(examples.photos, fold.trains))) for fold in folds]
    start = processes.from_first(
        lambda: request.earlier_run and torch.load(request.earlier_run / TRUNK_WEIGHTS)
    )
    if start and "backbone" not in start:
        raise LesionscopeError(f"{request.earlier_run}: an earlier release made this run; train it again")
    backbone = request.backbone or (start["backbone"] if start else BACKBONE)
    if start and start["backbone"] != backbone:
        raise LesionscopeError(f"{request.earlier_run}: that run trained {start['backbone']}, not {backbone}")
    shown = _steps(request, parts[0]) * RunConfig.batch_size
    teacher = TeacherFeatures(parts[0], shown, request.seed, request.work_dir)
    files = {}
    for fold, part in zip(folds, parts, strict=True):
        torch.manual_seed(request.seed)
        trunk = Trunk(backbone)
        if start:
            trunk.load_state_dict(start["weights"])
        _fine_tune(trunk, f"trunk-{fold.name}", backbone, request, part, teacher)
        if fold is folds[0] and processes.is_first():
            save_whole(
                {"backbone": backbone, "weights": trunk.state_dict()}, request.work_dir / TRUNK_WEIGHTS
            )
        files[fold.name] = _export(trunk, part, request.seed)
    card = {
        "backbone": backbone,
        "epochs": request.epochs or DEFAULT_EPOCHS,
        "from": "an earlier run" if start else "ImageNet",
        "teacher": DINOV2,
        "data": describe(parts[0].samples),
    }
    return Trunks(files, card, fingerprint(parts[0].samples))


def _steps(request: Request, examples: CropExamples) -> int:
    shown = (request.epochs or DEFAULT_EPOCHS) * len(examples.photos)
    return max(_FEWEST_STEPS, math.ceil(shown / RunConfig.batch_size))


def _fine_tune(
    trunk: Trunk, name: str, backbone: str, request: Request, examples: CropExamples, teacher: TeacherFeatures
) -> None:
    samples, settings, steps = examples.samples, settings_for(request.site), _steps(request, examples)
    config = RunConfig(
        name=name,
        backbone=backbone,
        loss=TrunkLoss(tuple(examples.targets.refer.tolist()), settings.mixup_share),
        augmentation=(examples.augmentation, examples.pipeline, _SMALL_SIZE, _SMALL_SHARE, teacher.count),
        data=processes.from_first(
            lambda: digest_of_samples(samples, examples.targets, [photo.box for photo in examples.photos])
        ),
        steps=steps,
        learning_rate=settings.learning_rate,
        seed=request.seed,
    )
    full = DistilledExamples(teacher, samples, examples)
    small = DistilledExamples(teacher, samples, examples.at_size(_SMALL_SIZE))

    def example(random: Generator, progress: float) -> Example:
        return (small if steps >= _SMALL_FROM_STEPS and progress < _SMALL_SHARE else full)(random)

    fit(_Student(trunk, len(examples.targets.classes)), example, config, request.work_dir)


def _export(trunk: Trunk, examples: CropExamples, seed: int) -> bytes:
    random = np.random.default_rng(seed)
    # Plain and augmented pictures in turn, since the ranges follow the latest examples most.
    some = at_most(_RANGE_EXAMPLES, examples.photos)
    pictures = [picture for photo in some for picture in examples.pictures_of(photo, [random])]
    return processes.from_first(lambda: export_convolutional(trunk, pictures))
