"""What every optimiser is given, and what it keeps while it searches."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from lesionscope.arrays import Floats


@dataclass(frozen=True)
class Problem:
    """Something to minimise inside a box. Both functions take one position a row."""

    objective: Callable[[Floats], Floats]
    low: Floats
    high: Floats
    gradient: Callable[[Floats], Floats] | None = None

    def scatter(self, count: int, random: Generator) -> Floats:
        return random.uniform(self.low, self.high, (count, len(self.low)))


class Search:
    """The best position that was tried, and its value after each iteration."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self.position: Floats = (problem.low + problem.high) / 2
        self.value = np.inf
        self.history: list[float] = []

    def visit(self, positions: Floats) -> tuple[Floats, Floats]:
        """The positions, moved inside the box, and their values. An undefined value is the worst."""
        positions = positions.clip(self._problem.low, self._problem.high)
        values = self._problem.objective(positions)
        values = np.where(np.isnan(values), np.inf, values)
        if values.min() < self.value:
            self.position, self.value = positions[values.argmin()].copy(), float(values.min())
        return positions, values

    def improve(self, positions: Floats, values: Floats, trials: Floats) -> tuple[Floats, Floats]:
        """Each position, or its trial where that is better."""
        trials, trial_values = self.visit(trials)
        return np.where((trial_values < values)[:, None], trials, positions), np.minimum(values, trial_values)

    def end_iteration(self) -> None:
        self.history.append(self.value)


# Takes the population's size and the number of iterations.
Optimiser = Callable[[Problem, int, int, Generator], Search]
