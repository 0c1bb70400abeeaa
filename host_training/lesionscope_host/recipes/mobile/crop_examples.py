"""Training examples for the classifier: the device's crop of each photo, changed at random."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from lesionscope.arrays import Floats, Rgb
from lesionscope.imaging.crop import Box, short_side_needed
from lesionscope.imaging.photo import Photo, read_photo
from lesionscope.imaging.resize import resize
from lesionscope.models.manifest import Pipeline
from lesionscope_host.datasets.pixels import reduce_to
from lesionscope_host.recipes.mobile.augment import degrade, log_uniform, random_view, relight, warp
from lesionscope_host.recipes.mobile.fitting import Example
from lesionscope_host.recipes.mobile.survey import Surveyed, classifier_picture
from lesionscope_host.recipes.mobile.targets import Targets, class_weights


class CropExamples:
    def __init__(self, photos: Sequence[Surveyed], targets: Targets, pipeline: Pipeline) -> None:
        self.targets, self._photos, self._pipeline = targets, photos, pipeline
        self._allowed: Floats = targets.allowed([photo.sample for photo in photos])
        self._cumulative = np.cumsum(class_weights(self._allowed))

    def __call__(self, random: Generator) -> Example:
        index = int(np.searchsorted(self._cumulative, random.uniform(0, self._cumulative[-1])))
        photo = self._photos[index]
        sick = photo.sample.label in self.targets.refer_classes
        return changed_picture(
            random, read_photo(photo.sample.image), photo.box, self._pipeline, sick
        ), self._allowed[index]


def changed_picture(
    random: Generator, photo: Photo, box: Box, pipeline: Pipeline, needs_referral: bool
) -> Rgb:
    framing = pipeline.framing
    rgb = reduce_to(photo, short_side_needed(box, photo.size, 3 * framing.size // 2))
    if framing.whole_photo:
        crop = _mouth_view(random, rgb, framing.size, needs_referral)
    else:
        crop = _lesion_view(random, rgb, box, framing.size)
    crop = degrade(random, relight(random, crop, exposure=0.2, cast=0.04, tone=0.25))
    # Colour constancy is never exact, so its errors are imitated too.
    return relight(random, classifier_picture(crop, pipeline), exposure=0.1, cast=0.035, tone=0)


def _lesion_view(random: Generator, rgb: Rgb, box: Box, size: int) -> Rgb:
    photo_size = np.array(rgb.shape[1::-1])
    extent = photo_size * (box.width, box.height)
    centre = photo_size * box.centre + random.uniform(-0.09, 0.09, 2) * extent
    zoom, squeeze = log_uniform(random, 0.72, 1.2), log_uniform(random, 0.9, 1.11)
    extent = extent * zoom * (squeeze, 1 / squeeze)
    return warp(rgb, random_view(random, tuple(centre), tuple(extent), size, 180), size)


def _mouth_view(random: Generator, rgb: Rgb, size: int, needs_referral: bool) -> Rgb:
    """In public mouth photos the sick are close-ups and the well are portraits, so framing must be undone.

    Any part of a normal mouth is normal, so those are often cropped hard. That would cut a lesion away,
    so abnormal photos lose the same resolution instead, or softness would come to mean normal.
    """
    zoom, squeeze = log_uniform(random, 0.7, 1.15), log_uniform(random, 0.78, 1.28)
    closer = log_uniform(random, 0.4, 0.8) if random.random() < 0.5 else 1.0
    if needs_referral:
        rgb = resize(rgb, *(max(1, round(side * closer)) for side in rgb.shape[1::-1]))
    else:
        zoom *= closer
    photo_size = np.array(rgb.shape[1::-1])
    centre = photo_size * (0.5 + random.uniform(-0.08, 0.08, 2))
    extent = photo_size * zoom * (squeeze, 1 / squeeze)
    return warp(rgb, random_view(random, tuple(centre), tuple(extent), size, 25), size)
