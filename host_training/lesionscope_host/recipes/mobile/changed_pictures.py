"""The device's crop of a photo, as another camera or hand might have taken it."""

import cv2
import numpy as np
from numpy.random import Generator

from lesionscope.arrays import Floats, Rgb
from lesionscope.imaging.crop import Box, short_side_needed, square_around
from lesionscope.imaging.photo import Photo
from lesionscope.imaging.resize import resize
from lesionscope.models.manifest import Framing, Pipeline
from lesionscope.segmentation.outline import bounds, fill_outline
from lesionscope_host.datasets.pixels import reduce_to
from lesionscope_host.recipes.mobile.augment import (
    darken_skin,
    degrade,
    faded_edges,
    log_uniform,
    plain_skin,
    random_view,
    relight,
    warp,
)
from lesionscope_host.recipes.mobile.survey import classifier_picture

_CLOSE_CROP_SHARE, _WIDE_CROP_SHARE, _DARKER_SKIN_SHARE = 0.2, 0.15, 0.2


def changed_picture(
    random: Generator,
    photo: Photo,
    box: Box,
    pipeline: Pipeline,
    needs_referral: bool,
    outline: Floats | None = None,
) -> Rgb:
    framing = pipeline.framing
    rgb = reduce_to(photo, short_side_needed(box, photo.size, 3 * framing.size // 2))
    if framing.whole_photo:
        crop = _mouth_view(random, rgb, framing.size, needs_referral)
    else:
        crop = _lesion_view(random, rgb, box, outline, framing)
    crop = degrade(random, relight(random, crop, exposure=0.2, cast=0.04, tone=0.25))
    # Colour constancy is never exact, so its errors are imitated too.
    return relight(random, classifier_picture(crop, pipeline), exposure=0.1, cast=0.035, tone=0)


def _lesion_view(random: Generator, rgb: Rgb, box: Box, outline: Floats | None, framing: Framing) -> Rgb:
    size, (height, width) = framing.size, rgb.shape[:2]
    if outline is not None and random.random() < _CLOSE_CROP_SHARE:
        # A camera with more pixels than these photos lets the device crop closer to a small lesion.
        lesion = bounds(outline)
        side = max(framing.context * lesion.longer_side((width, height)), 0.2 * min(width, height))
        box = square_around(lesion.centre, side, (width, height))
    if outline is not None and random.random() < _DARKER_SKIN_SHARE:
        gain = random.uniform(0.5, 0.9)
        rgb = darken_skin(rgb, fill_outline(outline, (width, height)), gain, gain ** random.uniform(0, 1))
    photo_size = np.array([width, height])
    extent = photo_size * (box.width, box.height)
    centre = photo_size * box.centre + random.uniform(-0.09, 0.09, 2) * extent
    zoom, squeeze = log_uniform(random, 0.72, 1.2), log_uniform(random, 0.9, 1.11)
    extent = extent * zoom * (squeeze, 1 / squeeze)
    if outline is None or random.random() >= _WIDE_CROP_SHARE:
        return warp(rgb, random_view(random, tuple(centre), tuple(extent), size, 180), size)
    # Too generous an outline widens the crop. Smooth skin around a lesion must not make it look benign.
    view = random_view(random, tuple(centre), tuple(extent * log_uniform(random, 1, 2.2)), size, 180)
    opacity = warp(faded_edges(random, height, width), view, size, cv2.BORDER_CONSTANT)
    skin = plain_skin(random, np.median(rgb[:: height - 1], axis=(0, 1)), size)
    return cv2.blendLinear(warp(rgb, view, size), skin, opacity, 1 - opacity)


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
    degrees = 180 if random.random() < 0.5 else 25  # a phone or a camera mount may be turned
    return warp(rgb, random_view(random, tuple(centre), tuple(extent), size, degrees), size)
