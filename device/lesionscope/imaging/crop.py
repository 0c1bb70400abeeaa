"""Cut a part of a photo at a fixed size."""

import math
from typing import NamedTuple

from lesionscope.arrays import Rgb
from lesionscope.imaging.photo import Photo
from lesionscope.imaging.resize import resize


class Box(NamedTuple):
    """Edges as shares of the upright photo's width and height, so that a box fits any decoded size."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def longer_side(self, photo_size: tuple[int, int]) -> float:
        """In pixels."""
        return max(self.width * photo_size[0], self.height * photo_size[1])


WHOLE = Box(0, 0, 1, 1)


def square_around(centre: tuple[float, float], side: float, photo_size: tuple[int, int]) -> Box:
    """A square of `side` pixels, slid inside the photo, and cut down along an axis where it cannot fit."""
    width, height = (min(1.0, side / length) for length in photo_size)
    left = min(max(centre[0] - width / 2, 0.0), 1 - width)
    top = min(max(centre[1] - height / 2, 0.0), 1 - height)
    return Box(left, top, left + width, top + height)


def short_side_needed(box: Box, photo_size: tuple[int, int], size: int) -> int:
    """How large the photo must be decoded for the box to hold `size` pixels each way."""
    return math.ceil(size * min(photo_size) / min(box.width * photo_size[0], box.height * photo_size[1]))


def cut(photo: Photo, box: Box, size: int) -> Rgb:
    """The box as a size×size picture, from about enough pixels to fill it if the photo has them."""
    return photo.in_srgb(resize(photo.region(box, short_side_needed(box, photo.size, size)), size, size))
