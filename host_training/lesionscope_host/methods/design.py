"""What a recipe says about itself, for `train_method` to make a bundle of."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from torch import nn

from lesionscope.arrays import Floats, Integers, Rgb
from lesionscope.models.manifest import HeadInput, Method
from lesionscope_host.datasets.samples import DataError, Sample
from lesionscope_host.datasets.taxonomy import NO_CLASS, NOT_MELANOMA, possible_classes
from lesionscope_host.training.int8 import export_int8

MELANOMA_OR_NOT = ("melanoma", NOT_MELANOMA)


@dataclass(frozen=True)
class HeadExamples:
    standard: Floats  # one float32 row a photo: (input - spread.mean) / spread.deviation, clipped
    labels: Integers  # positions in the design's classes
    samples: Sequence[Sample]
    spread: HeadInput
    trunk: nn.Module | None  # in float, as `fit_trunk` gave it


@dataclass(frozen=True)
class Design:
    """Both `fit_` functions are called for the final model first, then for each fold.

    A head maps standardised inputs to one logit a class. A trunk maps (batch, 3, height, width), from 0 to
    255, to a vector or to a feature map, which is averaged. A trunk that is given twice is exported once.
    """

    recipe: str
    network: str  # one line for the model card
    method: Method | None
    classes: tuple[str, ...]
    fit_head: Callable[[HeadExamples], nn.Module]
    features: tuple[str, ...] = ()  # the measurements that the head takes
    fit_trunk: Callable[[Sequence[Rgb], Integers], nn.Module] | None = None
    export_trunk: Callable[[Any, Sequence[Rgb]], bytes] = export_int8
    card: dict[str, Any] = field(default_factory=dict)


def class_number(sample: Sample, classes: tuple[str, ...]) -> int | None:
    """None where the label does not name exactly one of the classes."""
    if classes == MELANOMA_OR_NOT and sample.label not in NO_CLASS:
        return int(sample.label != "melanoma")
    possible = possible_classes(sample.label, classes)
    return classes.index(possible[0]) if len(possible) == 1 else None


def with_class(samples: Sequence[Sample], classes: tuple[str, ...]) -> list[Sample]:
    return [sample for sample in samples if class_number(sample, classes) is not None]


def class_numbers(samples: Sequence[Sample], classes: tuple[str, ...]) -> Integers:
    return np.array([class_number(sample, classes) for sample in samples], np.int64)


def require_every_class(samples: Sequence[Sample], classes: tuple[str, ...], fewest: int = 2) -> None:
    counts = np.bincount(class_numbers(with_class(samples, classes), classes), minlength=len(classes))
    if counts.min() < fewest:
        rarest = classes[counts.argmin()]
        raise DataError(
            f"this recipe needs {fewest} or more photos of {rarest} to learn from, not {counts.min()}"
        )


def at_most_each(limit: int, samples: Sequence[Sample], classes: tuple[str, ...], seed: int) -> list[Sample]:
    """A random choice of up to `limit` photos of each class."""
    samples, random = with_class(samples, classes), np.random.default_rng(seed)
    labels = class_numbers(samples, classes)
    chosen = (random.permutation(np.flatnonzero(labels == label))[:limit] for label in range(len(classes)))
    return [samples[index] for index in np.sort(np.concatenate(list(chosen)))]
