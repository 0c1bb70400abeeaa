"""Asymmetry, border, colour and oblongness of an evenly lit lesion, and a bank of GLCM offsets."""

from collections.abc import Sequence
from typing import Annotated, Literal, get_args

import numpy as np
from msgspec import Meta

from lesionscope.arrays import Floats, Rgb
from lesionscope.features.colour import colour_statistics
from lesionscope.features.glcm import glcm, glcm_properties
from lesionscope.imaging.grey_levels import quantise_grey
from lesionscope.methods import Description, MethodParameters, Subject
from lesionscope.methods.abcd.folding import fold_measures
from lesionscope.methods.abcd.light_map import correct_illumination
from lesionscope.segmentation.outline import window_around

Offset = Literal[2, 4, 8, 12, 16, 20, 24, 28]
OFFSETS: tuple[int, ...] = get_args(Offset)
_LEVELS = 8
_DIRECTIONS = {0: (0, 1), 45: (-1, 1), 90: (-1, 0), 135: (-1, -1)}
_PROPERTIES = ("contrast", "correlation", "energy", "homogeneity")
_CHANNELS = ("red", "green", "blue")


def colour_names(*statistics: str) -> tuple[str, ...]:
    return tuple(f"abcd_{channel}_{statistic}" for channel in _CHANNELS for statistic in statistics)


def texture_names(offset: int) -> tuple[str, ...]:
    return tuple(f"abcd_{name}_{offset}px_{angle}deg" for name in _PROPERTIES for angle in _DIRECTIONS)


# P²/(4πA) is among the usual measurements already.
SHAPE = ("abcd_asymmetry", "border_irregularity", "abcd_oblongness")
MEASUREMENTS = (
    *SHAPE,
    *colour_names("mean", "median", "deviation", "modified_deviation"),
    *(name for offset in OFFSETS for name in texture_names(offset)),
)


class Parameters(MethodParameters, frozen=True):
    offsets: Annotated[tuple[Offset, ...], Meta(max_length=len(OFFSETS))] = ()


def modified_deviation(rgb: Rgb) -> Floats:
    """For each channel, the sample standard deviation of the rows' sample standard deviations."""
    if min(rgb.shape[:2]) < 2:
        return np.zeros(rgb.shape[2])
    deviations: Floats = rgb.std(axis=1, ddof=1).std(axis=0, ddof=1)
    return deviations


def measure_box(rgb: Rgb, offsets: Sequence[int]) -> dict[str, float]:
    """Colour and texture of every pixel of the lesion's bounding box."""
    colours = colour_statistics(rgb, np.full(rgb.shape[:2], 255, np.uint8))
    measurements = {
        name: colours[name.removeprefix("abcd_")] for name in colour_names("mean", "median", "deviation")
    }
    measurements.update(
        zip(colour_names("modified_deviation"), modified_deviation(rgb).tolist(), strict=True)
    )
    levels = quantise_grey(rgb, _LEVELS)
    for offset in offsets:
        steps = [(offset * down, offset * right) for down, right in _DIRECTIONS.values()]
        properties = glcm_properties(glcm(levels, steps, _LEVELS))
        values = [float(value) for name in _PROPERTIES for value in properties[name]]
        measurements.update(zip(texture_names(offset), values, strict=True))
    return measurements


def describe(subject: Subject, parameters: Parameters) -> Description:
    box = correct_illumination(subject.crop, subject.mask)[window_around(subject.mask)]
    shape = {} if subject.outline is None else fold_measures(subject.outline * subject.photo.size)
    return Description(
        {f"abcd_{name}": value for name, value in shape.items()} | measure_box(box, parameters.offsets)
    )
