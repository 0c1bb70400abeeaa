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
_MAX_COVERED_BORDER = 0.7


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
    return Box(*outline.min(axis=0).tolist(), *outline.max(axis=0).tolist())


def distance_to(outline: Floats, point: tuple[float, float], photo_size: tuple[int, int]) -> float:
    """From a point in shares of the photo, in pixels. It is negative inside the outline."""
    pixels = (outline * photo_size).astype(np.float32)
    return -float(cv2.pointPolygonTest(pixels, np.multiply(point, photo_size).tolist(), True))


def edge_contact(outline: Floats, photo_size: tuple[int, int]) -> EdgeContact:
    """A round spot is largely beyond an edge when it runs along it much farther than it reaches in."""
    extent = np.ptp(outline, axis=0)
    tolerance = np.minimum(_EDGE_SHARE, 0.05 * extent)
    on_edge = np.concatenate(
        [outline <= tolerance, outline >= 1 - tolerance], axis=1
    )  # left, top, right, bottom
    if not on_edge.any():
        return EdgeContact(False, False, False)
    steps = np.abs(np.roll(outline, -1, axis=0) - outline) * photo_size
    chords = (np.tile(steps[:, ::-1], 2) * (on_edge & np.roll(on_edge, -1, axis=0))).sum(axis=0)
    depths = np.tile(extent * photo_size, 2)
    # In a corner, a spot that is widest on both edges has its middle outside the photo.
    widest = chords >= 0.9 * np.roll(depths, 1)
    cornered = (widest & np.roll(widest, 1)).any()
    return EdgeContact(
        cut=True,
        largely_beyond=bool(cornered or (chords > _MAX_CHORD_TO_DEPTH * depths).any()),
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
