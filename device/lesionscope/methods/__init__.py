"""The device steps of the published methods.

A bundle names one in its pipeline. Each is a module here with `Parameters`, `MEASUREMENTS` (the names that it
can measure) and `describe(subject, parameters) -> Description`.
"""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module

import numpy as np
from msgspec import Struct

from lesionscope.arrays import Floats, Mask, Rgb
from lesionscope.errors import BundleError
from lesionscope.imaging.crop import Box
from lesionscope.imaging.photo import Photo
from lesionscope.models.manifest import Method
from lesionscope.shapes import ShapeError, parse

METHODS = tuple(module.name.replace("_", "-") for module in pkgutil.iter_modules(__path__))


class MethodParameters(Struct, frozen=True, forbid_unknown_fields=True):
    """They come from a bundle, so every field needs bounds."""


@dataclass(frozen=True)
class Subject:
    """A photo, and what the locator found in it. With no outline, the mask is a disc in the crop's middle."""

    photo: Photo
    outline: Floats | None
    box: Box
    crop: Rgb
    mask: Mask


@dataclass(frozen=True)
class Description:
    """The head takes the trunk's embedding of `picture`, then `vector`, then the measurements it names."""

    measurements: dict[str, float] = field(default_factory=dict)
    picture: Rgb | None = None
    vector: Floats = field(default_factory=lambda: np.empty(0, np.float32))


@dataclass(frozen=True)
class Steps:
    describe: Callable[[Subject], Description]
    measurements: frozenset[str]


def load_steps(method: Method) -> Steps:
    if method.name not in METHODS:
        raise BundleError(
            f"it needs the method {method.name!r}, which this program lacks; upgrade lesionscope"
        )
    module = import_module(f"{__name__}.{method.name.replace('-', '_')}")
    try:
        parameters = parse(module.Parameters, method.parameters)
    except ShapeError as error:
        raise BundleError(f"its method's parameter {error.place!r} is not valid: {error.problem}") from error
    return Steps(partial(module.describe, parameters=parameters), frozenset(module.MEASUREMENTS))
