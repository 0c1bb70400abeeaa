"""Standard functions whose minimum is 0, for comparing optimisers."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import rosen, rosen_der

from lesionscope.arrays import Floats
from lesionscope_host.methods.search import Problem

_Function = Callable[[Floats], Floats]
# No run may share it, or its first position would be drawn next to the minimum.
_SHIFT_SEED = (0, 0, 1)


def _schwefel_gradient(x: Floats) -> Floats:
    sizes = np.abs(x)
    gradient: Floats = np.sign(x) * (1 + sizes.prod(-1, keepdims=True) / sizes.clip(1e-300))
    return gradient


def _ranks(x: Floats) -> Floats:
    return np.arange(1, x.shape[-1] + 1)


# Each has its value, its gradient, and the half-width of its box.
FUNCTIONS: dict[str, tuple[_Function, _Function, float]] = {
    "Sphere": (lambda x: (x * x).sum(-1), lambda x: 2 * x, 100),
    "Schwefel 2.22": (lambda x: np.abs(x).sum(-1) + np.abs(x).prod(-1), _schwefel_gradient, 10),
    "Quartic": (lambda x: np.square(x * x) @ _ranks(x), lambda x: 4 * _ranks(x) * x * x * x, 128),
    "Rosenbrock": (lambda x: rosen(x.T), lambda x: rosen_der(x.T).T, 30),
}


def known_minimum(name: str, dimensions: int, moved: bool = False) -> Problem:
    """`moved` puts the minimum at a fixed random point in the middle 80% of the box, which stays put."""
    value, gradient, half_width = FUNCTIONS[name]
    high = np.full(dimensions, float(half_width))
    shift = moved * high * np.random.default_rng(_SHIFT_SEED).uniform(-0.8, 0.8, dimensions)
    return Problem(lambda x: value(x - shift), -high, high, lambda x: gradient(x - shift))
