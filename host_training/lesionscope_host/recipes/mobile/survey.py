"""Run photos through the device's own steps, to learn from exactly what the kiosk will see."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lesionscope.arrays import Floats, Rgb
from lesionscope.imaging.crop import Box, cut
from lesionscope.imaging.photo import read_photo
from lesionscope.imaging.steps import preprocess
from lesionscope.models.classifier import embed
from lesionscope.models.manifest import Pipeline
from lesionscope.models.network import Network
from lesionscope.models.scoring import join_inputs
from lesionscope.screening.examiner import Examiner
from lesionscope.screening.stopwatch import Stopwatch
from lesionscope_host.datasets.labels import Sample
from lesionscope_host.processes import shared_map

MOST_IN_MEMORY = 12_000  # photos whose embeddings are held at once; a linear head gains little from more


@dataclass(frozen=True, slots=True)
class Surveyed:
    sample: Sample
    usable: bool  # false where the kiosk would ask for a retake
    box: Box
    outline: Floats | None
    measured: Floats  # the values that `survey` was asked for, in order


def survey(samples: Sequence[Sample], examiner: Examiner, names: tuple[str, ...]) -> list[Surveyed]:
    def look_at(sample: Sample) -> tuple[bool, Box, Floats | None, Floats]:
        photo = read_photo(sample.image)
        view = examiner.view(photo, Stopwatch())
        _, measurements = examiner.measure(view, photo, Stopwatch())
        return (
            view.problem is None,
            view.box,
            None if view.outline is None else view.outline.astype(np.float32),
            join_inputs(np.empty(0), measurements, names).astype(np.float32),
        )

    found = shared_map(look_at, samples, "measuring")
    return [Surveyed(sample, *parts) for sample, parts in zip(samples, found, strict=True)]


def at_most(limit: int, photos: Sequence[Surveyed]) -> list[Surveyed]:
    """Always the same random choice, in the photos' own order."""
    return [photos[index] for index in np.sort(np.random.default_rng(0).permutation(len(photos))[:limit])]


def classifier_picture(crop: Rgb, pipeline: Pipeline) -> Rgb:
    """The recipe's classifier steps need no mask."""
    return preprocess(crop, np.zeros(crop.shape[:2], np.uint8), pipeline.classifier_steps)


def plain_picture(photo: Surveyed, pipeline: Pipeline) -> Rgb:
    return classifier_picture(cut(read_photo(photo.sample.image), photo.box, pipeline.framing.size), pipeline)


def head_input(photo: Surveyed, picture: Rgb, trunk: Network, feature_count: int) -> Floats:
    return np.concatenate([embed(trunk, picture)[1], photo.measured[:feature_count]])
