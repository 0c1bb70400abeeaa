"""Run photos through the device's own steps, to learn from exactly what the kiosk will see."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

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


@dataclass(frozen=True)
class Surveyed:
    sample: Sample
    usable: bool  # false where the kiosk would ask for a retake
    box: Box
    measurements: dict[str, float]


def survey(samples: Sequence[Sample], examiner: Examiner) -> list[Surveyed]:
    surveyed = []
    for sample in tqdm(samples, "measuring", unit="photo", disable=None):
        photo = read_photo(sample.image)
        view = examiner.view(photo, Stopwatch())
        _, measurements = examiner.measure(view, photo, Stopwatch())
        surveyed.append(Surveyed(sample, view.problem is None, view.box, measurements))
    return surveyed


def classifier_picture(crop: Rgb, pipeline: Pipeline) -> Rgb:
    """The recipe's classifier steps need no mask."""
    return preprocess(crop, np.zeros(crop.shape[:2], np.uint8), pipeline.classifier_steps)


def pictures(photos: Sequence[Surveyed], pipeline: Pipeline) -> Iterator[Rgb]:
    for photo in photos:
        yield classifier_picture(
            cut(read_photo(photo.sample.image), photo.box, pipeline.framing.size), pipeline
        )


def head_inputs(
    photos: Sequence[Surveyed], pipeline: Pipeline, trunk: Network, features: tuple[str, ...]
) -> Floats:
    return np.array(
        [
            join_inputs(embed(trunk, picture)[1], photo.measurements, features)
            for photo, picture in zip(photos, pictures(photos, pipeline), strict=True)
        ]
    )
