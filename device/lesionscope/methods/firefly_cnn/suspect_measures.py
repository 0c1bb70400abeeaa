"""Measure a tongue's suspect areas."""

import cv2
import numpy as np

from lesionscope.arrays import Grey, Rgb
from lesionscope.features.glcm import glcm, glcm_properties
from lesionscope.imaging.grey_levels import quantise_grey

_LEVELS = 8
TEXTURE = ("autocorrelation", "contrast", "energy", "entropy")
NAMES = tuple(f"suspect_{name}" for name in ("first_area_px", "second_area_px", "patches", "mse", *TEXTURE))


def texture(rgb: Rgb) -> dict[str, float]:
    """Of the whole frame, pairing each pixel with the next. Autocorrelation is Σp·i·j, from level 1."""
    counts = glcm(quantise_grey(rgb, _LEVELS), [(0, 1)], _LEVELS)
    levels = np.arange(1, _LEVELS + 1)
    properties = glcm_properties(counts) | {"autocorrelation": levels @ counts @ levels / counts.sum()}
    return {name: float(properties[name][0]) for name in TEXTURE}


def suspect_measures(picture: Rgb, areas: Grey) -> dict[str, float]:
    """The error and the texture are those of the picture with all but the areas blacked out."""
    kept = cv2.bitwise_and(picture, picture, mask=areas)
    sizes = [np.count_nonzero(areas == number) for number in (1, 2)]
    patches = cv2.connectedComponents(areas)[0] - 1
    error = cv2.norm(picture, kept, cv2.NORM_L2SQR) / picture.size
    values = np.array([*sizes, patches, error, *texture(kept).values()], float)
    return dict(zip(NAMES, values.tolist(), strict=True))
