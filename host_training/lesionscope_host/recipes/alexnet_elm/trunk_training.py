"""Train AlexNet's convolutions on photos of any diagnoses, under a head that is then thrown away."""

import copy
from collections.abc import Sequence
from copy import replace
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import ArrayLike
from torch import Tensor, nn

from lesionscope.arrays import Rgb
from lesionscope.imaging.photo import Photo, read_photo
from lesionscope.models.bundle import checksum
from lesionscope.segmentation.framing import frame_subject
from lesionscope_host.recipes.alexnet_elm.network import AlexNet
from lesionscope_host.recipes.mobile.changed_pictures import changed_picture
from lesionscope_host.recipes.mobile.fitting import BATCH_SIZE, Example, Job, fit
from lesionscope_host.recipes.mobile.pipelines import PIPELINES

_EPOCHS, _FEWEST_STEPS = 6, 300
_LEARNING_RATE = 1.5e-3
# The paper corrects no colours.
_PIPELINE = replace(PIPELINES["dermoscopy"], classifier_steps=())


def train_trunk(
    trunk: AlexNet,
    photos: Sequence[Path | Rgb],
    diagnoses: ArrayLike,
    epochs: float | None,
    seed: int,
    work_dir: Path,
) -> AlexNet:
    """A trained copy. An interrupted run goes on from its checkpoint in `work_dir`."""
    _, labels, counts = np.unique(diagnoses, return_inverse=True, return_counts=True)
    # Rare classes are drawn more often, but not so often that their few photos are learnt by heart.
    cumulative = np.cumsum(counts[labels] ** -0.5)

    def draw_example(random: Generator) -> Example:
        index = int(np.searchsorted(cumulative, random.uniform(0, cumulative[-1])))
        source = photos[index]
        photo = read_photo(source) if isinstance(source, Path) else Photo(source)
        middle = frame_subject(None, photo.size, _PIPELINE.framing)
        return changed_picture(random, photo, middle, _PIPELINE, needs_referral=False), labels[index]

    def loss_of(model: nn.Module, rgb: Tensor, label: Tensor) -> Tensor:
        logits = model(rgb.permute(0, 3, 1, 2).float())
        return nn.functional.cross_entropy(logits.float(), label, label_smoothing=0.05)

    torch.manual_seed(seed)
    trunk = copy.deepcopy(trunk)
    network = nn.Sequential(trunk, nn.Linear(trunk.embedding_size, len(counts)))
    steps = round((epochs or _EPOCHS) * len(photos) / BATCH_SIZE)
    start = next(trunk.parameters()).detach().numpy()
    shaped_by = [p if isinstance(p, Path) else checksum(p.tobytes()) for p in (start, labels, *photos)]
    steps = max(steps, 1 if epochs else _FEWEST_STEPS)
    fit(
        network,
        draw_example,
        loss_of,
        Job.create("alexnet", steps, _LEARNING_RATE, seed, work_dir, (), shaped_by),
    )
    return trunk
