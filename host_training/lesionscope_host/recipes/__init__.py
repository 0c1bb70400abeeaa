"""Ways to train a bundle. Each is a subpackage whose `recipe` module has `train(request) -> Bundle`."""

import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from lesionscope.models.bundle import Bundle
from lesionscope_host.datasets.labels import Sample

RECIPES = tuple(module.name.replace("_", "-") for module in pkgutil.iter_modules(__path__) if module.ispkg)


@dataclass(frozen=True)
class Request:
    site: str
    samples: Sequence[Sample]  # the train and val splits; a recipe never sees the test split
    refer: frozenset[str]  # the labels that need referral
    work_dir: Path  # for checkpoints
    epochs: float | None = None  # None for the recipe's own choice
    seed: int = 0
    folds: int = 4
    base: Bundle | None = None  # the bundle to build on
    whole_network: bool = False  # train the trunk too, in place of keeping the base's
    earlier_run: Path | None = None  # the work folder whose trunk to start from, in place of ImageNet's


def trainer(recipe: str) -> Callable[[Request], Bundle]:
    train: Callable[[Request], Bundle] = import_module(f"{__name__}.{recipe.replace('-', '_')}.recipe").train
    return train
