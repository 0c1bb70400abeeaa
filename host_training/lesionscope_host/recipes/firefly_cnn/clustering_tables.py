"""The paper's Tables 2 to 4, and whether fireflies start k-means better than the usual ways."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from matplotlib.figure import Figure as Drawing

from lesionscope.arrays import Mask, Rgb
from lesionscope.methods.firefly_cnn.colour_clusters import CLUSTER_COUNTS, segment_colours
from lesionscope.methods.firefly_cnn.distances import DISTANCES
from lesionscope.methods.firefly_cnn.suspect_areas import suspect_areas
from lesionscope.methods.firefly_cnn.suspect_measures import TEXTURE, suspect_measures, texture
from lesionscope_host.evaluation import intervals
from lesionscope_host.methods.reproduction import Cell, Plot, Table
from lesionscope_host.recipes.firefly_cnn.seedings import FIREFLIES, PLUS_PLUS, SEEDINGS

_COMPARED = (PLUS_PLUS, FIREFLIES)  # the paper's plain k-means is MATLAB's, which starts by k-means++
_TIMED_COUNTS = (4, 6, 8, 10, 12, 14, 15, 20, 30, 40)
_WORKERS = 2
_TIE = 1e-3


@dataclass(frozen=True)
class Tongue:
    picture: Rgb
    region: Mask


def _means(measurements: Sequence[dict[str, float]], names: Sequence[str]) -> list[float]:
    return [float(np.mean([each[name] for each in measurements])) for name in names]


def _suspect_means(tongues: Sequence[Tongue], names: Sequence[str], **options: Any) -> list[float]:
    segment = partial(segment_colours, **options)
    found = [suspect_measures(t.picture, suspect_areas(t.picture, t.region, segment)) for t in tongues]
    return _means(found, [f"suspect_{name}" for name in names])


def areas_table(tongues: Sequence[Tongue], seed: int) -> Table:
    rows: list[list[Cell]] = []
    for k, name in product(CLUSTER_COUNTS, _COMPARED):
        wanted = ("first_area_px", "second_area_px", "mse")
        means = _suspect_means(tongues, wanted, cluster_counts=[k], seeding=SEEDINGS[name], seed=seed)
        rows.append([k, name, *map(round, means)])
    caption = (
        "Table 2: the two clusters of interest, in pixels, and the mean squared error between the picture "
        f"and those clusters alone. Means over {len(tongues)} abnormal tongues."
    )
    return Table("table-2-areas", caption, ("k", "Start", "First area", "Second area", "MSE"), rows)


def texture_table(tongues: Sequence[Tongue], seed: int) -> Table:
    rows: list[list[Cell]] = [["the input", "", *_means([texture(t.picture) for t in tongues], TEXTURE)]]
    for name, distance in product(_COMPARED, DISTANCES):
        options = {"cluster_counts": [10], "seeding": SEEDINGS[name], "distance": distance, "seed": seed}
        rows.append([name, distance, *_suspect_means(tongues, TEXTURE, **options)])
    caption = (
        f"Table 3: texture of the clusters of interest, k = 10. Means over {len(tongues)} abnormal tongues."
    )
    return Table("table-3-texture", caption, ("Start", "Distance", *map(str.capitalize, TEXTURE)), rows)


def _milliseconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - start)


def time_table(tongues: Sequence[Tongue], seed: int) -> tuple[Table, Plot]:
    ways = {
        f"{name}{f', {workers} threads' * (workers > 1)}": partial(
            segment_colours, seeding=SEEDINGS[name], workers=workers, seed=seed
        )
        for name, workers in product(_COMPARED, (1, _WORKERS))
    }
    # In turns, so that a busy moment slows every way alike.
    times = [
        [[_milliseconds(partial(way, tongue.picture, [k])) for way in ways.values()] for k in _TIMED_COUNTS]
        for tongue in tongues
    ]
    medians = np.median(times, axis=0)
    rows: list[list[Cell]] = [[k, *map(round, row)] for k, row in zip(_TIMED_COUNTS, medians, strict=True)]
    drawing = Drawing(layout="constrained")
    axes = drawing.subplots()
    axes.plot(_TIMED_COUNTS, medians, marker="o", label=list(ways))
    axes.set(xlabel="Clusters", ylabel="Milliseconds", ylim=0)
    axes.legend()
    caption = f"Table 4: milliseconds by the clock to cluster a picture. Medians over {len(tongues)} photos."
    return Table("table-4-time", caption, ("k", *ways), rows), Plot("table-4-time", drawing)


def seeding_table(tongues: Sequence[Tongue], seed: int) -> Table:
    runs = [str(run) for run in range(len(tongues))]
    rows: list[list[Cell]] = []
    for k in CLUSTER_COUNTS:
        costs = {
            name: [
                segment_colours(tongue.picture, [k], seeding=seeding, seed=seed + run).cost + 1e-9
                for run, tongue in enumerate(tongues)
            ]
            for name, seeding in SEEDINGS.items()
        }
        ours = np.array(costs.pop(FIREFLIES))
        for rival, theirs in costs.items():
            ratios = ours / theirs
            mean = intervals.mean(ratios.tolist(), runs)
            verdict = "fireflies" if mean["high"] < 1 else rival if mean["low"] > 1 else "neither"
            wins, losses = int((ratios < 1 - _TIE).sum()), int((ratios > 1 + _TIE).sum())
            rows.append([k, rival, mean, f"{wins} / {len(runs) - wins - losses} / {losses}", verdict])
    caption = (
        f"The final squared error after fireflies, over that after a rival start. {len(runs)} runs, each "
        "with its own photo and seed, and the best of three starts on both sides. Within 0.1% is a tie."
    )
    return Table("seeding", caption, ("k", "Rival", "Error ratio", "Won / tied / lost", "Better"), rows)


def silhouette_table(tongues: Sequence[Tongue], seed: int) -> Table:
    found = [segment_colours(tongue.picture, seed=seed).silhouettes for tongue in tongues]
    chosen = [max(scores, key=scores.__getitem__) for scores in found]
    rows: list[list[Cell]] = [
        [k, float(np.mean([scores[k] for scores in found])), chosen.count(k)] for k in CLUSTER_COUNTS
    ]
    caption = f"The choice of k on {len(tongues)} whole pictures."
    return Table("silhouette", caption, ("k", "Mean silhouette", "Times chosen"), rows)
