"""Train AlexNet's convolutions on photos of any diagnoses, under a head that is then thrown away."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import ArrayLike
from torch import Tensor, nn

from lesionscope.arrays import Rgb
from lesionscope.imaging.photo import Photo, read_photo
from lesionscope.segmentation.framing import frame_subject
from lesionscope_host.recipes.alexnet_elm.network import AlexNet
from lesionscope_host.recipes.mobile.settings import settings_for
from lesionscope_host.training.backbones import as_batch
from lesionscope_host.training.config import RunConfig, digest
from lesionscope_host.training.crops import Augmentation, augmented_crop
from lesionscope_host.training.loop import Example, fit

_EPOCHS, _FEWEST_STEPS = 6, 300
_LEARNING_RATE = 1.5e-3
# The paper corrects no colours.
_PIPELINE = copy.replace(settings_for("dermoscopy").pipeline, classifier_steps=())
_AUGMENTATION = Augmentation(clutter=0, coarser=0, blurred=0)


@dataclass(frozen=True)
class _CrossEntropy:
    smoothing: float = 0.05

    def __call__(self, model: nn.Module, rgb: Tensor, label: Tensor) -> Tensor:
        return nn.functional.cross_entropy(
            model(as_batch(rgb)).float(), label, label_smoothing=self.smoothing
        )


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

    def draw_example(random: Generator, progress: float) -> Example:
        index = int(np.searchsorted(cumulative, random.uniform(0, cumulative[-1])))
        source = photos[index]
        photo = read_photo(source) if isinstance(source, Path) else Photo(source)
        middle = frame_subject(None, photo.size, _PIPELINE.framing)
        return augmented_crop(random, photo, middle, _PIPELINE, False, None, _AUGMENTATION), labels[index]

    torch.manual_seed(seed)
    trunk = copy.deepcopy(trunk)
    network = nn.Sequential(trunk, nn.Linear(trunk.embedding_size, len(counts)))
    steps = round((epochs or _EPOCHS) * len(photos) / RunConfig.batch_size)
    config = RunConfig(
        name="alexnet",
        backbone="alexnet",
        loss=_CrossEntropy(),
        augmentation=(_AUGMENTATION, _PIPELINE.framing),
        data=digest(part if isinstance(part, Path) else part.tobytes() for part in (labels, *photos)),
        steps=max(steps, 1 if epochs else _FEWEST_STEPS),
        learning_rate=_LEARNING_RATE,
        seed=seed,
    )
    fit(network, draw_example, config, work_dir)
    return trunk
