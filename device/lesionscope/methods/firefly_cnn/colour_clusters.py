"""Segment a picture by colour, with k-means whose starting centres fireflies find."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from lesionscope.arrays import Floats, Integers, Rgb
from lesionscope.methods.firefly_cnn.distances import Costs, Distance
from lesionscope.methods.firefly_cnn.firefly import FIREFLIES, fly
from lesionscope.methods.firefly_cnn.kmeans import kmeans, silhouette

CLUSTER_COUNTS = (6, 10, 15)
STARTS = 3
# Bits a channel of three histograms: for the fireflies, for k-means from each start, and to finish the best.
_SEARCH_BITS, _START_BITS, _FINISH_BITS = 4, 5, 6
_SILHOUETTE_PIXELS = 400


class Histogram(NamedTuple):
    colours: Floats  # the mean colour in each occupied bin
    weights: Floats  # its number of pixels
    bins: Integers  # the bin of each colour that was counted


def histogram(colours: Floats, weights: Floats | None, bits: int) -> Histogram:
    red, green, blue = (colours.T.astype(np.uint8, order="C") >> (8 - bits)).astype(np.intp)
    keys = (red << bits | green) << bits | blue
    occupied = np.zeros(1 << 3 * bits, bool)
    occupied[keys] = True
    numbers = np.empty(len(occupied), np.intp)
    numbers[occupied] = np.arange(np.count_nonzero(occupied))
    bins = numbers[keys]
    totals = np.bincount(bins, weights)
    sums = [np.bincount(bins, channel if weights is None else channel * weights) for channel in colours.T]
    return Histogram((sums / totals).T.astype(np.float32), totals.astype(np.float32), bins)


# Gives `STARTS` sets of k centres.
Seeding = Callable[[Histogram, int, Distance, Generator], Floats]


def firefly_starts(counted: Histogram, k: int, distance: Distance, random: Generator) -> Floats:
    """A firefly is a set of k centres, and the brighter the lower their k-means cost."""
    colours, weights, _ = histogram(counted.colours, counted.weights, _SEARCH_BITS)
    costs = Costs(colours, distance)

    def cost(fireflies: Floats) -> Floats:
        centres = fireflies.reshape(-1, k, 3).transpose(1, 0, 2).reshape(-1, 3)
        totals: Floats = costs.to(centres).reshape(k, len(fireflies), -1).min(axis=0) @ weights
        return totals

    # The root gives rare colours, such as a small ulcer's, a fair chance of a centre.
    chances = np.sqrt(weights, dtype=np.float64)
    swarms = random.choice(colours, (STARTS, FIREFLIES, k), p=chances / chances.sum())
    # In order of brightness, so that flying towards another firefly moves each centre towards its like.
    swarms = np.take_along_axis(swarms, swarms.sum(axis=-1, keepdims=True).argsort(axis=2), axis=2)
    return fly(cost, swarms.reshape(STARTS, FIREFLIES, -1), 255, random).reshape(STARTS, k, 3)


@dataclass(frozen=True)
class Segments:
    labels: Integers  # each pixel's cluster, in the shape of the pixels without their last axis
    palette: Floats  # each cluster's mean colour; no cluster is empty
    cost: float  # what k-means minimised, a pixel
    silhouettes: dict[int, float]  # of each k, where there was a choice

    def painted(self) -> Rgb:
        """Each pixel in its cluster's colour."""
        picture: Rgb = np.rint(self.palette).astype(np.uint8).take(self.labels, axis=0)
        return picture


def segment_colours(
    rgb: Rgb,
    cluster_counts: Sequence[int] = CLUSTER_COUNTS,
    distance: Distance = "euclidean",
    workers: int = 1,
    seeding: Seeding = firefly_starts,
    seed: int = 0,
) -> Segments:
    """Cluster a picture, or any array of uint8 RGB pixels. Of several counts, the best silhouette wins.

    The same arguments always give the same segments. `workers` are threads for k-means.
    """
    if rgb.dtype != np.uint8 or rgb.shape[-1:] != (3,) or rgb.size == 0:
        raise ValueError(f"the pixels must be uint8 RGB, not {rgb.dtype} {rgb.shape}")
    if min(cluster_counts, default=0) < 1:
        raise ValueError("give one or more numbers of clusters, each 1 or more")
    random = np.random.default_rng(seed)
    fine = histogram(rgb.reshape(-1, 3), None, _FINISH_BITS)
    coarse = histogram(fine.colours, fine.weights, _START_BITS)
    found = {}
    for k in cluster_counts:
        starts = seeding(coarse, k, distance, random)
        runs = (kmeans(coarse.colours, coarse.weights, start, distance, workers) for start in starts)
        found[k] = min(runs, key=lambda run: run.cost)
    silhouettes = {}
    if len(found) > 1:
        sample = random.choice(fine.bins, _SILHOUETTE_PIXELS)
        silhouettes = {
            k: silhouette(fine.colours[sample], run.labels[coarse.bins[sample]], distance)
            for k, run in found.items()
        }
    chosen = found[max(found, key=lambda k: silhouettes.get(k, 0))]
    final = kmeans(fine.colours, fine.weights, chosen.centres, distance, workers)
    _, labels = np.unique(final.labels, return_inverse=True)
    sums = [np.bincount(labels, channel * fine.weights) for channel in fine.colours.T]
    palette = (sums / np.bincount(labels, fine.weights)).T
    return Segments(
        labels[fine.bins].reshape(rgb.shape[:-1]), palette, final.cost / fine.bins.size, silhouettes
    )
