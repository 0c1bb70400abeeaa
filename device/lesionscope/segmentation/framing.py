"""Choose the part of the photo that the classifier sees."""

from collections.abc import Sequence

from lesionscope.arrays import Floats
from lesionscope.imaging.crop import WHOLE, Box, short_side_needed, square_around
from lesionscope.imaging.photo import Photo
from lesionscope.models.manifest import Framing
from lesionscope.segmentation.outline import bounds

_TIGHTEST_CONTEXT = 1.15


def frame_subject(outline: Floats | None, photo_size: tuple[int, int], framing: Framing) -> Box:
    """A square around the subject, stretched only where a square would cut the subject off."""
    if framing.whole_photo:
        return WHOLE
    short_side = min(photo_size)
    if outline is None:
        return square_around(WHOLE.centre, short_side, photo_size)
    subject = bounds(outline)
    extent = subject.longer_side(photo_size)
    wanted = max(framing.context * extent, framing.min_share * short_side, framing.min_pixels)
    return square_around(subject.centre, max(min(wanted, short_side), _TIGHTEST_CONTEXT * extent), photo_size)


def decode_for(photo: Photo, boxes: Sequence[Box], framing: Framing) -> None:
    """Have the photo decoded once, large enough for a crop of each box."""
    if boxes:
        lefts, tops, rights, bottoms = zip(*boxes, strict=True)
        needed = max(short_side_needed(box, photo.size, framing.size) for box in boxes)
        photo.region((min(lefts), min(tops), max(rights), max(bottoms)), needed)
