"""The grasshopper optimiser (Saremi, Mirjalili and Lewis 2017), plain and improved."""

import numpy as np
from numpy.random import Generator
from scipy.spatial.distance import pdist, squareform

from lesionscope.arrays import Floats
from lesionscope_host.methods.search import Problem, Search

_ATTRACTION, _LENGTH_SCALE = 0.5, 1.5
_FIRST_COEFFICIENT, _LAST_COEFFICIENT = 1.0, 4e-5


def social_force(distance: Floats) -> Floats:
    """Negative, a repulsion, inside the comfort distance of 2.079."""
    force: Floats = _ATTRACTION * np.exp(-distance / _LENGTH_SCALE) - np.exp(-distance)
    return force


def grasshopper(problem: Problem, population: int, iterations: int, random: Generator) -> Search:
    search = Search(problem)
    positions, _ = search.visit(problem.scatter(population, random))
    for coefficient in np.linspace(_FIRST_COEFFICIENT, _LAST_COEFFICIENT, iterations):
        positions, _ = search.visit(search.position + _hops(positions, coefficient, problem))
        search.end_iteration()
    return search


def improved_grasshopper(
    problem: Problem,
    population: int,
    iterations: int,
    random: Generator,
    *,
    opposition: bool = True,
    merit: bool = True,
) -> Search:
    """The coefficient shrinks geometrically, and each hop is followed by two trials, kept where better.

    One is the quasi-opposite: a random point between the box's centre and the position's mirror image.
    The other, the merit step, goes down the gradient by a random share of a reach that shrinks too.
    """
    if merit and problem.gradient is None:
        raise ValueError("the merit step needs the problem's gradient")
    search = Search(problem)
    centre, reach = (problem.low + problem.high) / 2, np.linalg.norm(problem.high - problem.low) / 2
    positions, _ = search.visit(problem.scatter(population, random))
    for coefficient in np.geomspace(_FIRST_COEFFICIENT, _LAST_COEFFICIENT, iterations):
        positions, values = search.visit(search.position + _hops(positions, coefficient, problem))
        if opposition:
            opposites = centre + random.random(positions.shape) * (centre - positions)
            positions, values = search.improve(positions, values, opposites)
        if merit and problem.gradient:
            slopes = problem.gradient(positions)
            downhill = -slopes / np.linalg.norm(slopes, axis=1, keepdims=True).clip(1e-30)
            steps = random.random((population, 1)) * coefficient * reach * downhill
            positions, values = search.improve(positions, values, positions + steps)
        search.end_iteration()
    return search


def _hops(positions: Floats, coefficient: float, problem: Problem) -> Floats:
    """Each grasshopper's offset from the best position: the sum of the others' forces on it."""
    distances = pdist(positions)
    # The force fades with distance, so the authors' own code folds every distance into the range 2 to 4.
    pulls = squareform(social_force(2 + distances % 2) / distances.clip(1e-30) * (distances > 0))
    # Measured from one of them, so that a tight swarm far from the origin loses no precision.
    offsets = positions - positions[0]
    forces = pulls @ offsets - pulls.sum(axis=1, keepdims=True) * offsets
    hops: Floats = coefficient**2 * (problem.high - problem.low) / 2 * forces
    return hops
