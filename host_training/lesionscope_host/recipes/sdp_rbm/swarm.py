"""Particle swarm optimisation, with the constriction coefficients of Clerc and Kennedy (2002)."""

import numpy as np
from numpy.random import Generator

from lesionscope.arrays import Floats
from lesionscope_host.methods.search import Problem, Search

_INERTIA, _PULL = 0.7298, 1.49618


def particle_swarm(
    problem: Problem, population: int, iterations: int, random: Generator, start: Floats | None = None
) -> Search:
    """One particle begins at `start`, so the result is never worse than that."""
    search = Search(problem)
    positions = problem.scatter(population, random)
    if start is not None:
        positions[0] = start
    own_best, own_values = search.visit(positions)
    velocities = (problem.scatter(population, random) - positions) / 2
    for _ in range(iterations):
        to_own, to_all = _PULL * random.random((2, *positions.shape))
        velocities *= _INERTIA
        velocities += to_own * (own_best - positions) + to_all * (search.position - positions)
        moved = positions + velocities
        positions = np.clip(moved, problem.low, problem.high)
        # A particle that kept its speed at a wall would stick there.
        velocities[moved != positions] *= -0.5
        own_best, own_values = search.improve(own_best, own_values, positions)
        search.end_iteration()
    return search
