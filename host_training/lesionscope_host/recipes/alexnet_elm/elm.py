"""The extreme learning machine: one sigmoid layer, and output weights that are solved for, not trained."""

from dataclasses import dataclass

import numpy as np

from lesionscope.arrays import Floats
from lesionscope_host.methods.search import Optimiser, Problem

_UNITS, _RIDGE = 32, 1e-3
_POPULATION, _ITERATIONS = 20, 30


@dataclass(frozen=True)
class Elm:
    hidden: Floats  # (inputs + 1, units); the last row holds the biases
    output: Floats  # (units + 1,); the last is the bias

    def scores(self, inputs: Floats) -> Floats:
        scores: Floats = _activations(inputs, self.hidden) @ self.output
        return scores


def fit_elm(standard: Floats, sick: Floats, optimiser: Optimiser | None, seed: int) -> Elm:
    """A score over 0 says melanoma. With no optimiser, the hidden layer stays as it was drawn."""
    targets, random = 2.0 * sick - 1, np.random.default_rng(seed)
    # Within this limit no unit saturates, and the search has little room to learn the photos by heart.
    problem = hidden_layer_problem(standard, targets, _UNITS, standard.shape[1] ** -0.5, _RIDGE)
    if optimiser:
        hidden = optimiser(problem, _POPULATION, _ITERATIONS, random).position
    else:
        hidden = problem.scatter(1, random)
    return solve_elm(standard, targets, hidden.reshape(-1, _UNITS), _RIDGE)


def solve_elm(inputs: Floats, targets: Floats, hidden: Floats, ridge: float) -> Elm:
    """As `ridge`, a penalty per example, goes to 0, this becomes the pseudo-inverse solution."""
    return Elm(hidden, _output_weights(_activations(inputs, hidden), targets, ridge))


def hidden_layer_problem(inputs: Floats, targets: Floats, units: int, limit: float, ridge: float) -> Problem:
    """The mean squared training error, plus the penalty, as a function of the flattened hidden layer."""
    inputs, targets = inputs.astype(np.float32), targets.astype(np.float32)

    def solved(position: Floats) -> tuple[Floats, Floats, Floats]:
        activations = _activations(inputs, position.astype(np.float32).reshape(-1, units))
        output = _output_weights(activations, targets, ridge)
        return activations[:, :-1], output, activations @ output - targets

    def error(position: Floats) -> float:
        _, output, residuals = solved(position)
        return float(np.square(residuals).mean() + ridge * output @ output)

    def slope(position: Floats) -> Floats:
        # The output weights are at their optimum, so their own change adds nothing to the gradient.
        activations, output, residuals = solved(position)
        before = np.outer(residuals, output[:-1]) * (0.25 - np.square(activations)) * (2 / len(targets))
        return np.vstack([inputs.T @ before, before.sum(axis=0)]).ravel()

    high = np.full((inputs.shape[1] + 1) * units, limit)
    return Problem(
        lambda positions: np.array([error(position) for position in positions]),
        -high,
        high,
        lambda positions: np.array([slope(position) for position in positions]),
    )


def _activations(inputs: Floats, hidden: Floats) -> Floats:
    """The sigmoid less a half, which keeps the equations well conditioned, and a column of ones."""
    sigmoids = np.tanh((inputs @ hidden[:-1] + hidden[-1]) / 2) / 2
    return np.column_stack([sigmoids, np.ones(len(inputs), sigmoids.dtype)])


def _output_weights(activations: Floats, targets: Floats, ridge: float) -> Floats:
    count, width = activations.shape
    products = activations.T @ activations / count + ridge * np.eye(width)
    return np.linalg.solve(products, activations.T @ targets / count).astype(activations.dtype)
