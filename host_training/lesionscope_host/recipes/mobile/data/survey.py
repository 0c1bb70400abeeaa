"""Run photos through the device's own steps, to learn from exactly what the kiosk will see."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lesionscope.arrays import Floats
from lesionscope.imaging.crop import Box
from lesionscope.imaging.photo import read_photo
from lesionscope.models.scoring import join_inputs
from lesionscope.screening.examiner import Examiner
from lesionscope.screening.stopwatch import Stopwatch
from lesionscope_host.datasets.samples import Sample
from lesionscope_host.training.processes import shared_map

MOST_IN_MEMORY = 20_000  # photos whose embeddings are held at once; a head gains little from more


@dataclass(frozen=True, slots=True)
class Surveyed:
    """A photo's spot nearest the middle, which is taken to be the one that its label is of."""

    sample: Sample
    usable: bool  # false where the kiosk would ask for a retake
    box: Box
    outline: Floats | None
    measured: Floats  # the values that `survey` was asked for, in order


def survey(samples: Sequence[Sample], examiner: Examiner, names: tuple[str, ...]) -> list[Surveyed]:
    """Find, check and measure each photo's subject."""

    def look_at(sample: Sample) -> tuple[bool, Box, Floats | None, Floats]:
        photo = read_photo(sample.image)
        crop = examiner.crops(photo, Stopwatch())[0]
        _, measurements = examiner.measure(crop, photo, Stopwatch())
        return (
            crop.problem is None,
            crop.box,
            None if crop.outline is None else crop.outline.astype(np.float32),
            join_inputs(np.empty(0), measurements, names).astype(np.float32),
        )

    found = shared_map(look_at, samples, "measuring")
    return [Surveyed(sample, *parts) for sample, parts in zip(samples, found, strict=True)]


def at_most[Item](limit: int, photos: Sequence[Item]) -> list[Item]:
    """Always the same random choice, in the photos' own order."""
    chosen = np.random.default_rng(0).permutation(len(photos))[:limit]
    return [photos[index] for index in sorted(chosen.tolist())]
