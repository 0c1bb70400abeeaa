"""k-means on weighted colours, and the silhouette of its result."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np

from lesionscope.arrays import Floats, Integers
from lesionscope.methods.firefly_cnn.distances import Costs, Distance

MAX_ITERATIONS = 1000
_LEVELS = 256


@dataclass(frozen=True)
class Clusters:
    centres: Floats  # (k, 3); under the cosine distance only their directions count
    labels: Integers  # each colour's cluster
    cost: float  # the weighted sum of each colour's cost in its cluster


class _Share:
    """One worker's colours. Its totals can be added to those of the others."""

    def __init__(self, colours: Floats, weights: Floats, distance: Distance) -> None:
        self._costs, self._weights, self._by_median = (
            Costs(colours, distance),
            weights,
            distance == "cityblock",
        )
        self._weighted = np.vstack([self._costs.points.T * weights, weights]).astype(np.float64)
        self._levels = np.rint(colours.T).astype(np.intp)

    def assign(self, centres: Floats) -> tuple[Integers, Floats]:
        """Each colour's nearest centre, and the totals from which the next centres follow."""
        k, labels = len(centres), self._costs.to(centres).argmin(axis=0)
        if self._by_median:
            counts = [np.bincount(labels * _LEVELS + row, self._weights, k * _LEVELS) for row in self._levels]
            return labels, np.reshape(counts, (3, k, _LEVELS))
        return labels, np.array([np.bincount(labels, row, k) for row in self._weighted])

    def cost(self, centres: Floats) -> float:
        return float(self._costs.to(centres).min(axis=0).clip(0) @ self._weights)


def kmeans(
    colours: Floats, weights: Floats, start: Floats, distance: Distance = "euclidean", workers: int = 1
) -> Clusters:
    """Lloyd's algorithm on colours of shape (n, 3) from 0 to 255, until no centre moves.

    A centre is its cluster's mean, mean direction (cosine) or median (city-block); an empty cluster's
    stays where it was. With several `workers`, each thread assigns its own share of the colours.
    """
    if workers < 1:
        raise ValueError(f"workers must be 1 or more, not {workers}")
    parts = zip(np.array_split(colours, workers), np.array_split(weights, workers), strict=True)
    shares = [_Share(*part, distance) for part in parts]
    centres = start.astype(colours.dtype)
    with ThreadPoolExecutor(workers) as pool:
        for _ in range(MAX_ITERATIONS):
            assign = partial(_Share.assign, centres=centres)
            labels, totals = zip(
                *(pool.map(assign, shares) if workers > 1 else map(assign, shares)), strict=True
            )
            earlier, centres = centres, _centres(sum(totals[1:], totals[0]), centres, distance)
            if (earlier == centres).all():
                break
    return Clusters(centres, np.concatenate(labels), sum(share.cost(centres) for share in shares))


def _centres(totals: Floats, earlier: Floats, distance: Distance) -> Floats:
    if distance == "cityblock":
        below = totals.cumsum(axis=2)
        sizes, found = below[0, :, -1], (2 * below >= below[..., -1:]).argmax(axis=2)
    else:
        sizes, found = totals[3], totals[:3] / np.maximum(totals[3], 1e-12)
    return np.where(sizes > 0, found, earlier.T).T.astype(earlier.dtype)


def silhouette(colours: Floats, labels: Integers, distance: Distance = "euclidean") -> float:
    """Rousseeuw's mean silhouette, from -1 to 1; 0 for one cluster. It compares every pair of colours."""
    members = labels == np.unique(labels)[:, None]
    if len(members) < 2:
        return 0.0
    apart = Costs(colours.astype(np.float64), distance).to(colours).clip(0)
    sums, sizes = members @ (np.sqrt(apart) if distance == "euclidean" else apart), members.sum(axis=1)
    others_in_own = (sizes - 1) @ members
    within = (sums * members).sum(axis=0) / np.maximum(others_in_own, 1)
    nearest = np.where(members, np.inf, sums / sizes[:, None]).min(axis=0)
    scores = (nearest - within) / np.maximum(np.maximum(nearest, within), 1e-12)
    return float(np.mean(scores * (others_in_own > 0)))
