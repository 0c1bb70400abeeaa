"""Patches of a tongue whose colour stands out from the rest of it. They mark colour, not disease."""

from collections.abc import Callable

import cv2
import numpy as np

from lesionscope.arrays import Floats, Grey, Integers, Mask, Rgb
from lesionscope.imaging.photo import Photo
from lesionscope.imaging.resize import resize
from lesionscope.methods.firefly_cnn.colour_clusters import Segments, segment_colours
from lesionscope.methods.firefly_cnn.gabor import gabor_filter
from lesionscope.segmentation.outline import fill_outline

WIDTH, HEIGHT = 280, 205
_CLUSTERS_OF_INTEREST = 2
_MIN_DIFFERENCE = 10.0  # in CIELAB
_LIGHTNESS_WEIGHT = 0.5  # a curved, wet surface varies in lightness by itself
_MAX_SHARE = 0.3  # of the tongue; a larger cluster is its ordinary surface
_SHADOW = 0.6  # of the tongue's lightness
_MIN_PIXELS = 60
_RIM = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (9, 9))
_SPECK = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))


def at_working_size(photo: Photo) -> Rgb:
    return resize(photo.pixels(HEIGHT), WIDTH, HEIGHT)


def normalise(photo: Photo) -> Rgb:
    return gabor_filter(at_working_size(photo))


def search_region(outline: Floats | None) -> Mask:
    """The tongue without its very edge, or without an outline the middle of the picture."""
    if outline is not None:
        region = cv2.erode(fill_outline(outline, (WIDTH, HEIGHT)), _RIM)
        if cv2.countNonZero(region) >= WIDTH * HEIGHT // 20:
            return region
    middle = ((WIDTH / 2, HEIGHT / 2), (0.8 * WIDTH, 0.8 * HEIGHT), 0.0)
    return cv2.ellipse(np.zeros((HEIGHT, WIDTH), np.uint8), middle, (255,), -1)


def suspect_areas(picture: Rgb, region: Mask, segment: Callable[[Rgb], Segments] = segment_colours) -> Grey:
    """1 in the patches of the cluster that stands out most, 2 in those of the next, and 0 elsewhere.

    Only the region's pixels are clustered, so that no cluster is spent on the face or the room.
    """
    inside = region != 0
    segments = segment(picture[inside])
    shares = np.bincount(segments.labels) / segments.labels.size
    lab = cv2.cvtColor((segments.palette[None] / 255).astype(np.float32), cv2.COLOR_RGB2Lab)[0]
    usual = np.median(lab[segments.labels], axis=0)
    differences = np.linalg.norm((lab - usual) * (_LIGHTNESS_WEIGHT, 1, 1), axis=1)
    eligible = (differences >= _MIN_DIFFERENCE) & (shares <= _MAX_SHARE) & (lab[:, 0] >= _SHADOW * usual[0])
    areas, members = np.zeros(region.shape, np.uint8), np.zeros(region.shape, np.uint8)
    for cluster in np.argsort(-differences):
        if eligible[cluster] and areas.max() < _CLUSTERS_OF_INTEREST:
            members[inside] = segments.labels == cluster
            areas[_patches(members)] = areas.max() + 1
    return areas


def _patches(pixels: Mask) -> Integers:
    """Without glints, specks, and the thin bands where one colour fades into another."""
    opened = cv2.morphologyEx(pixels, cv2.MORPH_OPEN, _SPECK)
    _, parts, statistics, _ = cv2.connectedComponentsWithStats(opened)
    kept: Integers = (statistics[:, cv2.CC_STAT_AREA] >= _MIN_PIXELS)[parts.astype(int)] & (opened != 0)
    return kept
