"""Stand a stored picture, or any part of it, upright by its EXIF orientation."""

from typing import NamedTuple, Self

from PIL import ExifTags, Image

from lesionscope.imaging.exif import exif_tag

Rectangle = tuple[int, int, int, int]  # left, top, right, bottom, in pixels


class Orientation(NamedTuple):
    """`turn` is the same as swapping the axes, if at all, and then mirroring."""

    turn: Image.Transpose | None = None
    swapped: bool = False
    mirrored: bool = False
    flipped: bool = False

    @classmethod
    def of(cls, image: Image.Image) -> Self:
        return cls(*_BY_TAG.get(exif_tag(image, ExifTags.Base.Orientation), ()))

    def upright_size(self, stored_size: tuple[int, int]) -> tuple[int, int]:
        return stored_size[::-1] if self.swapped else stored_size

    def stored(self, part: Rectangle, upright_size: tuple[int, int]) -> Rectangle:
        """Where a part of the upright picture lies in the stored one."""
        (left, top, right, bottom), (width, height) = part, upright_size
        if self.mirrored:
            left, right = width - right, width - left
        if self.flipped:
            top, bottom = height - bottom, height - top
        return (top, left, bottom, right) if self.swapped else (left, top, right, bottom)

    def upright(self, stored: Image.Image) -> Image.Image:
        return stored if self.turn is None else stored.transpose(self.turn)


_BY_TAG: dict[object, tuple[Image.Transpose, bool, bool, bool]] = {
    2: (Image.Transpose.FLIP_LEFT_RIGHT, False, True, False),
    3: (Image.Transpose.ROTATE_180, False, True, True),
    4: (Image.Transpose.FLIP_TOP_BOTTOM, False, False, True),
    5: (Image.Transpose.TRANSPOSE, True, False, False),
    6: (Image.Transpose.ROTATE_270, True, True, False),
    7: (Image.Transpose.TRANSVERSE, True, True, True),
    8: (Image.Transpose.ROTATE_90, True, False, True),
}
