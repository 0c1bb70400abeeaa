"""Outlines: polygons of (x, y) shares of the photo's width and height."""

from typing import NamedTuple

import cv2
import numpy as np

from lesionscope.arrays import Floats, Mask
from lesionscope.imaging.crop import WHOLE, Box

_SUBPIXEL_BITS = 4
_MIN_AREA = 2  # pixels of the mask, between the centres of its border's
_EDGE_SHARE = 0.008  # of the photo's side: a little over one of the locator's pixels
_MAX_CHORD_TO_DEPTH = 1.6  # a disc with two fifths of its width beyond the edge
_MAX_CUT_SHARE, _MAX_LEANING = 0.35, 0.18  # of its width along the edge; of the photo's side
_MAX_COVERED_BORDER = 0.7
_SLIVER_GAP = 0.3  # of its width
_SPLITTING_SIZE = 64
_NECK, _LOBE = (
    0.55,
    0.7,
)  # of the widest lobe's thickness: the most for a neck, and the least for another lobe


class EdgeContact(NamedTuple):
    """How the photo's edge cuts an outline."""

    cut: bool
    largely_beyond: bool
    overfills: bool


def trace_outlines(mask: Mask, box: Box = WHOLE) -> list[Floats]:
    """The outline of each region of a mask that covers `box`, the largest first."""
    regions, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    size, outlines = np.array(mask.shape[::-1]), []
    for region in sorted(regions, key=cv2.contourArea, reverse=True):
        if cv2.contourArea(region) < _MIN_AREA:
            break
        points = region[:, 0].astype(np.float64)
        if len(points) > 20:  # averaging neighbours takes out the staircase, which would lengthen the border
            ring = np.concatenate([points[-2:], points, points[:2]])
            points = ((ring[:-4] + ring[1:-3] + ring[2:-2] + ring[3:-1] + ring[4:]) / 5)[::2]
        outlines.append((points + 0.5) / size * (box.width, box.height) + (box.left, box.top))
    return outlines


def bounds(outline: Floats) -> Box:
    """The smallest box that holds the outline."""
    across, down = outline.T.tolist()
    return Box(min(across), min(down), max(across), max(down))


def distance_to(outline: Floats, point: tuple[float, float], photo_size: tuple[int, int]) -> float:
    """From a point in shares of the photo, in pixels. It is negative inside the outline."""
    pixels = (outline * photo_size).astype(np.float32)
    return -float(cv2.pointPolygonTest(pixels, np.multiply(point, photo_size).tolist(), True))


def split_at_necks(outline: Floats, photo_size: tuple[int, int]) -> list[Floats]:
    """The lobes of an outline that joins spots of a like size by a narrow neck; otherwise, the outline."""
    box = bounds(outline)
    half = 0.55 * box.longer_side(photo_size) / np.array(photo_size)
    square = Box(*(box.centre - half).tolist(), *(box.centre + half).tolist())
    mask = fill_outline(outline, (_SPLITTING_SIZE,) * 2, square)
    depth = cv2.distanceTransform(mask, cv2.DIST_L2, 3)
    count, cores = cv2.connectedComponents((depth > _NECK * depth.max()).view(np.uint8))
    lobes = (
        [core for core in range(1, count) if depth[cores == core].max() >= _LOBE * depth.max()]
        if count > 2
        else []
    )
    if len(lobes) < 2:
        return [outline]
    # Exact distances, so that a tie falls the same way on every processor.
    away = [
        cv2.distanceTransform((cores != core).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
        for core in lobes
    ]
    nearest = np.argmin(away, axis=0)
    return [
        part for lobe in range(len(lobes)) for part in trace_outlines(mask * (nearest == lobe), square)[:1]
    ]


def edge_contact(outline: Floats, photo_size: tuple[int, int]) -> EdgeContact:
    """A round spot is largely beyond an edge when it runs along it much farther than it reaches in."""
    box = bounds(outline)
    (x, y), (width, height) = box.centre, photo_size
    # Each of these is for the left, top, right and bottom edge.
    gaps = np.array([box.left, box.top, 1 - box.right, 1 - box.bottom])
    leaning = np.array([0.5 - x, 0.5 - y, x - 0.5, y - 0.5])
    extent, lengths = np.array([box.width, box.height] * 2), np.array([width, height] * 2)
    tolerance = np.minimum(_EDGE_SHARE, 0.05 * extent)
    if (gaps > tolerance).all():  # the outline of a sliver can stop just short of the edge
        near = gaps * lengths < _SLIVER_GAP * box.longer_side(photo_size)
        return EdgeContact(False, bool(near[leaning > 0.35].any()), False)
    on_edge = np.concatenate([outline, 1 - outline], axis=1) <= tolerance
    steps = np.abs(np.roll(outline, -1, axis=0) - outline) * photo_size
    chords = (np.tile(steps[:, ::-1], 2) * (on_edge & np.roll(on_edge, -1, axis=0))).sum(axis=0)
    depths = extent * lengths
    # However ragged it is, one that is cut across much of its width and leans that way may be mostly outside.
    aside = ((chords > _MAX_CUT_SHARE * np.roll(depths, 1)) & (leaning > _MAX_LEANING)).any()
    return EdgeContact(
        cut=True,
        largely_beyond=bool(aside or (chords > _MAX_CHORD_TO_DEPTH * depths).any()),
        overfills=bool(chords.sum() > _MAX_COVERED_BORDER * 2 * sum(photo_size)),
    )


def fill_outline(outline: Floats, size: tuple[int, int], box: Box = WHOLE) -> Mask:
    """The outline as a mask of `size` (width, height) that covers `box`."""
    points = (outline - (box.left, box.top)) / (box.width, box.height) * size - 0.5
    mask = np.zeros(size[::-1], np.uint8)
    cv2.fillPoly(
        mask, [np.rint(points * (1 << _SUBPIXEL_BITS)).astype(np.int32)], (255,), shift=_SUBPIXEL_BITS
    )
    return mask


def window_around(mask: Mask) -> tuple[slice, slice]:
    """The rows and columns of the mask's bounding box."""
    left, top, width, height = cv2.boundingRect(mask)
    return np.s_[top : top + height, left : left + width]
