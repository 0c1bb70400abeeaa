"""The preprocessing steps that a bundle can ask for by name."""

from collections.abc import Callable, Iterable

from lesionscope.arrays import Mask, Rgb
from lesionscope.imaging.colour_constancy import correct_colour
from lesionscope.imaging.hair import remove_hair
from lesionscope.imaging.illumination import flatten_illumination

_STEPS: dict[str, Callable[[Rgb, Mask], Rgb]] = {
    "colour_constancy": lambda rgb, _: correct_colour(rgb),
    "flatten_illumination": flatten_illumination,
    "remove_hair": lambda rgb, _: remove_hair(rgb),
}


def preprocess(rgb: Rgb, subject: Mask, steps: Iterable[str]) -> Rgb:
    for step in steps:
        rgb = _STEPS[step](rgb, subject)
    return rgb
