"""Ways to train a bundle.

Each is a module, or a subpackage's `recipe` module, with `train(request) -> Bundle`. A published method
also has `SITE`, the `DATASETS` of its shipped bundle, and `reproduce(experiment)`.
"""

import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from types import ModuleType

from lesionscope.errors import LesionscopeError
from lesionscope.models.bundle import DEFAULT_RECIPE, Bundle
from lesionscope_host.datasets.labels import Sample

RECIPES = tuple(module.name.replace("_", "-") for module in pkgutil.iter_modules(__path__))
PUBLISHED = tuple(name for name in RECIPES if name != DEFAULT_RECIPE)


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
    weights: Path | None = None  # a file to start from, for a published method that has TAKES_WEIGHTS
    backbone: str | None = None  # a timm network's name, for a whole network; None for the recipe's own


def recipe_module(recipe: str) -> ModuleType:
    module = import_module(f"{__name__}.{recipe.replace('-', '_')}")
    return import_module(f"{module.__name__}.recipe") if hasattr(module, "__path__") else module


def recipe_with(recipe: str, *needed: str) -> ModuleType:
    """A recipe needs only `train`; other commands ask for more."""
    module = recipe_module(recipe)
    if lacking := [name for name in needed if not hasattr(module, name)]:
        raise LesionscopeError(f"the recipe {recipe} has no {' or '.join(lacking)}")
    return module


def trainer(recipe: str) -> Callable[[Request], Bundle]:
    train: Callable[[Request], Bundle] = recipe_module(recipe).train
    return train
