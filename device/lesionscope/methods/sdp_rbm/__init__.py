"""Sobel directional patterns of the lesion, after DullRazor and a histogram stretch."""

from typing import Annotated

import cv2
import numpy as np
from msgspec import Meta

from lesionscope.arrays import Floats, Mask, Rgb
from lesionscope.methods import Description, MethodParameters, Subject
from lesionscope.methods.sdp_rbm.dull_razor import dull_razor
from lesionscope.methods.sdp_rbm.sobel_pattern import sobel_pattern
from lesionscope.methods.sdp_rbm.stretch import stretch_histogram
from lesionscope.segmentation.outline import window_around

MEASUREMENTS = ()


class Parameters(MethodParameters, frozen=True):
    alpha: Annotated[float, Meta(ge=0.1, le=1)]


def segmented_lesion(subject: Subject) -> tuple[Rgb, Mask]:
    """The cleaned lesion on black, and its mask, cut to its bounding box."""
    cleaned = stretch_histogram(dull_razor(subject.crop))
    box = window_around(subject.mask)
    return cv2.copyTo(cleaned[box], subject.mask[box]), subject.mask[box]


def pattern_vector(lesion: Rgb, mask: Mask, alpha: float) -> Floats:
    """Square roots, so that chance moves a full bin no more than a sparse one."""
    vector: Floats = np.sqrt(sobel_pattern(lesion, mask, alpha))
    return vector


def describe(subject: Subject, parameters: Parameters) -> Description:
    return Description(vector=pattern_vector(*segmented_lesion(subject), parameters.alpha))
