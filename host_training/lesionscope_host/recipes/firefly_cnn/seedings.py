"""The usual ways to start k-means, to hold the fireflies against."""

from functools import partial

import numpy as np
from numpy.random import Generator
from sklearn.cluster import kmeans_plusplus

from lesionscope.arrays import Floats
from lesionscope.methods.firefly_cnn.colour_clusters import STARTS, Histogram, Seeding, firefly_starts
from lesionscope.methods.firefly_cnn.distances import Costs, Distance

FIREFLIES, PLUS_PLUS = "fireflies", "k-means++"


def _random_pixels(counted: Histogram, k: int, _: Distance, random: Generator) -> Floats:
    chances = counted.weights.astype(np.float64)
    return random.choice(counted.colours, (STARTS, k), p=chances / chances.sum())


def _plus_plus(
    counted: Histogram, k: int, distance: Distance, random: Generator, tries: int | None
) -> Floats:
    points = Costs(counted.colours, distance).points
    pick = partial(kmeans_plusplus, points, min(k, len(points)), sample_weight=counted.weights)
    picks = [pick(random_state=seed, n_local_trials=tries)[1] for seed in random.integers(2**31, size=STARTS)]
    starts: Floats = counted.colours[np.array(picks)]
    return starts


SEEDINGS: dict[str, Seeding] = {
    FIREFLIES: firefly_starts,
    PLUS_PLUS: partial(_plus_plus, tries=1),
    "greedy k-means++": partial(_plus_plus, tries=None),  # scikit-learn's default
    "random pixels": _random_pixels,
}
