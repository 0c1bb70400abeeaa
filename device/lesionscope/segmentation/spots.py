"""Find every prominent spot in a photo: the one nearest the middle, and any about half as wide or more."""

import math
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from lesionscope.arrays import Floats
from lesionscope.imaging.crop import WHOLE, Box, cut, square_around
from lesionscope.imaging.photo import Photo
from lesionscope.models.manifest import Pipeline
from lesionscope.segmentation.framing import decode_for, frame_subject
from lesionscope.segmentation.locator import Locator, Sighting
from lesionscope.segmentation.outline import bounds, distance_to, split_at_necks
from lesionscope.sites import BARE_SKIN

_PROMINENT = 0.45  # of the middle spot's width: a half, less the outlines' error
_PERHAPS_PROMINENT = 0.3  # likewise, before a closer look
_MOST_CLOSER_LOOKS = 8
_CLOSER_LOOK_CONTEXT = 2.6  # a closer look's width, in spot widths
_CLOSEST_LOOK = 0.12  # of the photo's shorter side
_TILE_WIDTHS = 14  # the widest look, in spot widths, that still shows a spot half as wide
_WIDE, _WIDE_FRAME_WIDTHS = 1.55, 5
_TILE_OVERLAP = 0.1
_MOST_TILES_A_SIDE = 5


class SpotFinder:
    """Improves on the locator's glance at the whole photo, which is too coarse for small spots."""

    def __init__(self, locator: Locator, pipeline: Pipeline) -> None:
        self._locator, self._framing = locator, pipeline.framing
        self._look_closer_below = pipeline.subject_check.look_closer_below

    def find(self, photo: Photo, glance: Sighting) -> Sighting:
        """The outlines of the prominent spots, the one nearest the middle first."""
        size, found = photo.size, list(glance.outlines)
        bare_skin = [glance.subjects.get(BARE_SKIN, 0)]

        def look(box: Box) -> list[Floats]:
            sighting = self._locator.look(cut(photo, box, self._locator.input_size), box)
            if sighting.outlines:  # whether there is a spot is best seen from close by
                bare_skin.append(sighting.subjects.get(BARE_SKIN, 0))
            return sighting.outlines

        # A spot of a few pixels can vanish in the overview. People aim at the middle.
        if all(distance_to(outline, WHOLE.centre, size) > 0 for outline in found):
            found += _new(look(square_around(WHOLE.centre, min(size) / 2, size)), found)
        if found:
            for tile in _tiles(_width(_prominent(found, size, 1)[0], size), size):
                found += _new(look(tile), found)

        candidates, spots = _prominent(found, size, _PERHAPS_PROMINENT), list[Floats]()
        # Once for all the closer looks and crops, since a JPEG must be decoded again to give more pixels.
        decode_for(
            photo, [frame_subject(outline, size, self._framing) for outline in candidates], self._framing
        )
        for number, rough in enumerate(candidates):
            if _width(rough, size) >= self._look_closer_below * max(size) or number >= _MOST_CLOSER_LOOKS:
                closer = [rough]
            else:
                side = max(_CLOSER_LOOK_CONTEXT * _width(rough, size), _CLOSEST_LOOK * min(size))
                seen = look(square_around(bounds(rough).centre, side, size))
                closer = [outline for outline in seen if _overlap(outline, rough)]
            spots += [lobe for outline in _new(closer, spots) for lobe in split_at_necks(outline, size)]
        spots = _prominent(spots or candidates[:1], size, _PROMINENT)
        return Sighting({**glance.subjects, BARE_SKIN: min(bare_skin)}, spots)


def _width(outline: Floats, photo_size: tuple[int, int]) -> float:
    return bounds(outline).longer_side(photo_size)


def _prominent(outlines: Sequence[Floats], photo_size: tuple[int, int], share: float) -> list[Floats]:
    """The one nearest the middle, then those with `share` of its width or more, the widest first."""
    if len(outlines) < 2:
        return list(outlines)
    middle = min(outlines, key=lambda outline: distance_to(outline, WHOLE.centre, photo_size))
    least = share * _width(middle, photo_size)
    others = [
        outline for outline in outlines if outline is not middle and _width(outline, photo_size) >= least
    ]
    return [middle, *sorted(others, key=lambda outline: -_width(outline, photo_size))]


def _overlap(first: Floats, second: Floats) -> float:
    """The share of the first outline's bounding box that lies in the second's."""
    one, other = bounds(first), bounds(second)
    across = min(one.right, other.right) - max(one.left, other.left)
    down = min(one.bottom, other.bottom) - max(one.top, other.top)
    return max(across, 0) * max(down, 0) / max(one.width * one.height, 1e-12)


def _new(outlines: Sequence[Floats], known: Sequence[Floats]) -> list[Floats]:
    """Those that are not another sight of a known spot, or of a part of one."""
    return [outline for outline in outlines if all(_overlap(outline, other) < 0.6 for other in known)]


def _tiles(spot_width: float, photo_size: tuple[int, int]) -> Iterator[Box]:
    """Overlapping squares that cover the photo, if the overview could miss a prominent spot."""
    side = max(_TILE_WIDTHS * spot_width, min(photo_size) / 2, max(photo_size) / (_MOST_TILES_A_SIDE - 1))
    # The overview squeezes a wide frame, and with it a faint spot.
    if max(photo_size) > max(_WIDE * min(photo_size), _WIDE_FRAME_WIDTHS * spot_width):
        side = min(side, max(min(photo_size), max(photo_size) / (_MOST_TILES_A_SIDE - 1)))
    if side < max(photo_size):
        counts = [
            max(1, math.ceil((length / side - _TILE_OVERLAP) / (1 - _TILE_OVERLAP))) for length in photo_size
        ]
        halves = [min(0.5, side / length / 2) for length in photo_size]
        centres = (
            np.linspace(half, 1 - half, count).tolist() for half, count in zip(halves, counts, strict=True)
        )
        yield from (square_around((x, y), side, photo_size) for x, y in product(*centres))
