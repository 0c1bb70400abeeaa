"""Asymmetry and oblongness, from folding an outline about axes through the middle of its bounding box."""

import cv2
import numpy as np

from lesionscope.arrays import Floats, Mask

AXES = 18
_SIZE = 320
_SUBPIXEL_BITS = 4
_TIE = 0.25  # per cent of the area: the error of drawing the shape in pixels


def fold_measures(points: Floats) -> dict[str, float]:
    """Measure a polygon of (x, y) pixels. Gives nothing if it has no area.

    asymmetry: the area that the two halves do not share at the best fold, in per cent of the whole area.
    oblongness: the extent along that axis over the extent across it; the larger, where folds tie.
    """
    if cv2.contourArea(points.astype(np.float32)) <= 0:
        return {}
    centred = (points - (points.min(axis=0) + points.max(axis=0)) / 2) @ (1, 1j)
    turned = centred * np.exp(-1j * np.pi * np.arange(AXES) / AXES)[:, None]
    asymmetries = np.array([_unshared(_draw(shape)) for shape in turned])
    ratios = np.ptp(turned.real, axis=1) / np.ptp(turned.imag, axis=1)
    best = asymmetries <= asymmetries.min() + _TIE
    return {"asymmetry": float(asymmetries.min()), "oblongness": float(ratios[best].max())}


def _draw(shape: Floats) -> Mask:
    """With the fold along the middle row. Stretching to fill the picture changes no ratio of areas."""
    middle, points = (_SIZE - 1) / 2, np.column_stack([shape.real, shape.imag])
    scaled = points * (middle - 1) / np.abs(points).max(axis=0) + middle
    picture = np.zeros((_SIZE, _SIZE), np.uint8)
    cv2.fillPoly(
        picture, [np.rint(scaled * (1 << _SUBPIXEL_BITS)).astype(np.int32)], (1,), shift=_SUBPIXEL_BITS
    )
    return picture


def _unshared(shape: Mask) -> float:
    return 100 * cv2.countNonZero(cv2.absdiff(shape, cv2.flip(shape, 0))) / (2 * cv2.countNonZero(shape))
