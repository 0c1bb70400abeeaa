"""Where the trunk's weights come from: ImageNet, HAM10000, or the task's own photos."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import torch

from lesionscope.arrays import Integers, Rgb
from lesionscope_host.datasets.samples import Sample, fold
from lesionscope_host.recipes.alexnet_elm.network import AlexNet, imagenet_alexnet
from lesionscope_host.recipes.alexnet_elm.trunk_training import train_trunk


def set_aside_ham10000(samples: Sequence[Sample]) -> tuple[list[Sample], list[Sample]]:
    """The task's photos, and those to pre-train on: HAM10000's train split, if it comes with other data."""
    task = [sample for sample in samples if "ham10000" not in fold(sample.dataset)]
    if not task:
        return list(samples), []
    groups = {sample.group for sample in task}
    return task, [sample for sample in samples if sample.split == "train" and sample.group not in groups]


def first_weights(from_imagenet: bool, weights: Path | None, seed: int) -> AlexNet:
    """ImageNet's, from the file or else from torchvision; otherwise random ones at half width."""
    torch.manual_seed(seed)
    return imagenet_alexnet(weights) if from_imagenet or weights else AlexNet()


def trunk_fitter(
    start: AlexNet, pretraining: Sequence[Sample], epochs: float | None, seed: int, work_dir: Path
) -> Callable[[Sequence[Rgb], Integers], AlexNet]:
    """A pre-trained trunk never sees the task's photos, so one serves every fold."""

    @cache
    def pretrained() -> AlexNet:
        images, labels = [s.image for s in pretraining], [s.label for s in pretraining]
        return train_trunk(start, images, labels, epochs, seed, work_dir)

    def fit_trunk(pictures: Sequence[Rgb], labels: Integers) -> AlexNet:
        return pretrained() if pretraining else train_trunk(start, pictures, labels, epochs, seed, work_dir)

    return fit_trunk
