"""Yang's firefly algorithm: minimise a cost by flying each candidate towards a brighter one."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from lesionscope.arrays import Floats

FIREFLIES, ITERATIONS = 20, 100
ABSORPTION, ATTRACTION, WANDER, DAMPING = 1.0, 2.0, 0.2, 0.98  # gamma, beta 0, alpha, and alpha's decay


def fly(cost: Callable[[Floats], Floats], swarms: Floats, span: float, random: Generator) -> Floats:
    """The brightest firefly of each of several independent swarms, after their flight.

    `swarms` is (swarms, fireflies, dimensions), and `cost` gives a value for each row of a 2-D array.
    Distances and random steps are measured in `span`, the width of a coordinate's range. In each iteration,
    each firefly follows one brighter one, and stays where it was if the move would dim it.
    """
    # At this size the time goes into NumPy's calls, so all swarms fly together, on numbers drawn at once.
    _, count, dimensions = swarms.shape
    places = swarms.reshape(-1, dimensions)
    firsts = np.arange(0, len(places), count)[:, None]
    leaders = firsts + (random.random((ITERATIONS, len(swarms), count)) * np.arange(count)).astype(np.intp)
    pulls, steps = random.random((2, ITERATIONS, *places.shape), np.float32)
    pulls *= ATTRACTION
    steps -= 0.5
    steps *= span * WANDER * DAMPING ** np.arange(ITERATIONS)[:, None, None]
    fading = -ABSORPTION / (dimensions * span**2)
    costs = cost(places)
    for leader, pull, step in zip(leaders.reshape(ITERATIONS, -1), pulls, steps, strict=True):
        ranks = (firsts + costs.reshape(-1, count).argsort(axis=1)).ravel()
        places, costs = places[ranks], costs[ranks]
        gap = places[leader] - places
        moved = places + np.exp(fading * np.einsum("ij,ij->i", gap, gap))[:, None] * pull * gap + step
        moved_costs = cost(moved)
        places = np.where((moved_costs < costs)[:, None], moved, places)
        costs = np.minimum(moved_costs, costs)
    brightest: Floats = places[firsts[:, 0] + costs.reshape(-1, count).argmin(axis=1)]
    return brightest
