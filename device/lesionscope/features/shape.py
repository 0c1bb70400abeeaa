"""The shape part of the ABCD rule: asymmetry, border and diameter."""

import math

import cv2
import numpy as np

from lesionscope.arrays import Floats

_FOLD_SIZE = 96


def shape_measures(points: Floats) -> dict[str, float]:
    """Measure a polygon of (x, y) pixels. Only the diameter depends on its size or direction.

    asymmetry: the share of the area left uncovered when folded on a principal axis; the mean of both axes.
    border_irregularity: P²/(4πA), 1 for a circle. solidity: area over the convex hull's area.
    oblongness: the ratio of the principal axes. diameter_px: the greatest distance between two points.
    """
    polygon = (points - points.mean(axis=0)).astype(np.float32)
    moments = cv2.moments(polygon)
    area = moments["m00"]
    if area <= 0:
        return {}
    variances, axes = np.linalg.eigh([[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]])
    if variances[0] <= 0:
        return {}
    hull = cv2.convexHull(polygon)
    corners = hull[:, 0, 0] + 1j * hull[:, 0, 1]
    return {
        "asymmetry": _asymmetry((polygon - (moments["m10"] / area, moments["m01"] / area)) @ axes),
        "border_irregularity": cv2.arcLength(polygon, True) ** 2 / (4 * math.pi * area),
        "solidity": area / cv2.contourArea(hull),
        "oblongness": math.sqrt(variances[1] / variances[0]),
        "diameter_px": float(np.abs(corners[:, None] - corners).max()),
    }


def _asymmetry(aligned: Floats) -> float:
    """`aligned` has its centroid at the origin and its principal axes along x and y."""
    middle = (_FOLD_SIZE - 1) / 2
    scaled = aligned * (middle - 1) / np.abs(aligned).max(axis=0) + middle
    shape = np.zeros((_FOLD_SIZE, _FOLD_SIZE), np.uint8)
    cv2.fillPoly(shape, [np.rint(scaled * 16).astype(np.int32)], (1,), shift=4)
    uncovered = sum(cv2.countNonZero(cv2.absdiff(shape, cv2.flip(shape, axis))) for axis in (0, 1))
    return uncovered / (4 * cv2.countNonZero(shape))
