"""The device's crop of a photo, as another camera or hand might have taken it."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from lesionscope.arrays import Floats, Rgb
from lesionscope.imaging.crop import Box, short_side_needed, square_around
from lesionscope.imaging.photo import Photo
from lesionscope.imaging.resize import resize
from lesionscope.imaging.steps import preprocess
from lesionscope.models.manifest import Framing, Pipeline
from lesionscope.segmentation.outline import bounds, fill_outline
from lesionscope_host.datasets.pixels import reduce_to
from lesionscope_host.training.augmentation import (
    blur,
    coarsen,
    darken_skin,
    degrade,
    faded_edges,
    log_uniform,
    plain_skin,
    random_window,
    relight,
    warp,
)
from lesionscope_host.training.clutter import add_clutter


@dataclass(frozen=True)
class Augmentation:
    """The share of the classifier's examples that each change is made to."""

    closer: float = 0.2
    wider: float = 0.15
    darker_skin: float = 0.15
    clutter: float = 0.12
    # Sources differ in sharpness and in how many are sick, so a coarse picture must not mean harmless.
    coarser: float = 0.3
    blurred: float = 0.2
    ordinary: float = 0.33  # of mouths: swapped for a tongue of the general population, with the same label
    rehearsed: float = 0.25  # swapped for a photo of another site


def augmented_crop(
    random: Generator,
    photo: Photo,
    box: Box,
    pipeline: Pipeline,
    needs_referral: bool,
    outline: Floats | None = None,
    shares: Augmentation = Augmentation(),
) -> Rgb:
    """The classifier's picture of the subject in `box`, changed at random."""
    framing = pipeline.framing
    rgb = reduce_to(photo, short_side_needed(box, photo.size, 3 * framing.size // 2))
    if framing.whole_photo:
        crop = _mouth_crop(random, rgb, framing.size, needs_referral)
    else:
        crop = _lesion_crop(random, rgb, box, outline, framing, shares)
    if random.random() < shares.clutter:
        middle = (framing.size // 2,) * 2
        spared = cv2.circle(
            np.zeros(crop.shape[:2], np.uint8), middle, round(0.36 * framing.size), (255,), -1
        )
        crop, _ = add_clutter(random, crop, spared)
    spoiling = random.random()
    if spoiling < shares.coarser:
        crop = coarsen(random, crop)
    elif spoiling < shares.coarser + shares.blurred:
        crop = blur(random, crop)
    crop = degrade(random, relight(random, crop, exposure=0.2, cast=0.04, tone=0.25))
    # Colour constancy is never exact, so its errors are imitated too.
    return relight(random, classifier_picture(crop, pipeline), exposure=0.1, cast=0.035, tone=0)


def classifier_picture(crop: Rgb, pipeline: Pipeline) -> Rgb:
    """The crop after the pipeline's classifier steps, of which none may need a mask."""
    return preprocess(crop, np.zeros(crop.shape[:2], np.uint8), pipeline.classifier_steps)


def _lesion_crop(
    random: Generator, rgb: Rgb, box: Box, outline: Floats | None, framing: Framing, shares: Augmentation
) -> Rgb:
    size, (height, width) = framing.size, rgb.shape[:2]
    if outline is not None and random.random() < shares.closer:
        # A camera with more pixels than these photos lets the device crop closer to a small lesion.
        lesion = bounds(outline)
        side = max(framing.context * lesion.longer_side((width, height)), 0.2 * min(width, height))
        box = square_around(lesion.centre, side, (width, height))
    if outline is not None and random.random() < shares.darker_skin:
        gain = random.uniform(0.5, 0.9)
        rgb = darken_skin(rgb, fill_outline(outline, (width, height)), gain, gain ** random.uniform(0, 1))
    photo_size = np.array([width, height])
    extent = photo_size * (box.width, box.height)
    centre = photo_size * box.centre + random.uniform(-0.09, 0.09, 2) * extent
    zoom, squeeze = log_uniform(random, 0.72, 1.2), log_uniform(random, 0.9, 1.11)
    extent = extent * zoom * (squeeze, 1 / squeeze)
    if outline is None or random.random() >= shares.wider:
        return warp(rgb, random_window(random, tuple(centre), tuple(extent), size, 180), size)
    # Too generous an outline widens the crop. Smooth skin around a lesion must not make it look benign.
    window = random_window(random, tuple(centre), tuple(extent * log_uniform(random, 1, 2.2)), size, 180)
    opacity = warp(faded_edges(random, height, width), window, size, cv2.BORDER_CONSTANT)
    skin = plain_skin(random, np.median(rgb[:: height - 1], axis=(0, 1)), size)
    return cv2.blendLinear(warp(rgb, window, size), skin, opacity, 1 - opacity)


def _mouth_crop(random: Generator, rgb: Rgb, size: int, needs_referral: bool) -> Rgb:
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
    degrees = 180 if random.random() < 0.5 else 25  # a phone or a camera mount may be turned
    return warp(rgb, random_window(random, tuple(centre), tuple(extent), size, degrees), size)
