"""Count pairs of neighbouring grey levels, in as few passes over the picture as the levels allow."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache, reduce
from itertools import permutations
from typing import NamedTuple

import cv2
import numpy as np

from lesionscope.arrays import Grey, Integers, Mask

_EXACT_COUNT = 1 << 24  # calcHist reports float32, which holds integers exactly up to here
_PIXELS_PER_BIN = 4  # with fewer, summing a joint histogram costs more than it saves
_PACKED_LEVELS = 16  # two pixels of this many levels fit in a byte
_MOST_COPIES, _FEWEST_COPIED_PIXELS = 3, 100_000
# With more bins than these, the processor's cache is what each count waits for.
_MOST_COPIED_BINS = 80_000
_MOST_JOINT_BINS = 300_000

Offset = tuple[int, int]


class _Stencil(NamedTuple):
    """Pixels that are counted jointly, and which two of them make each offset's pair."""

    points: list[Offset]
    pairs: dict[int, tuple[int, int]]


def count_pairs(image: Grey, offsets: Sequence[Offset], levels: int, mask: Mask | None) -> Integers:
    """The work of `glcm`, which checks the arguments."""
    counts = np.zeros((len(offsets), levels, levels), np.int32)
    height, width = image.shape
    within = {k: (y, x) for k, (y, x) in enumerate(offsets) if abs(y) < height and abs(x) < width}
    reach = max((abs(step) for offset in within.values() for step in offset), default=0)
    can_pad = levels < 256 and 4 * reach <= min(height, width)  # with a spare level, and at little cost
    if can_pad and levels < _PACKED_LEVELS and (block := _as_block(within, reach)):
        _count_jointly(counts, image, mask, [block], reach)
    elif can_pad and (levels + 1) ** 3 <= min(image.size // _PIXELS_PER_BIN, _MOST_JOINT_BINS):
        _count_jointly(counts, image, mask, _two_at_a_time(within), reach)
    else:
        _count_one_at_a_time(counts, image, mask, within)
    return counts


def _as_block(offsets: Mapping[int, Offset], side: int) -> _Stencil | None:
    """The usual four directions are all sides or diagonals of one square."""
    corners, ends = _square(side)
    if len(offsets) < 3 or not ends.keys() >= set(offsets.values()):
        return None
    return _Stencil(corners, {k: ends[offset] for k, offset in offsets.items()})


@lru_cache
def _square(side: int) -> tuple[list[Offset], dict[Offset, tuple[int, int]]]:
    """Its corners, and for each offset between two of them, which two."""
    corners = [(0, 0), (0, side), (side, 0), (side, side)]
    pairs = permutations(enumerate(corners), 2)
    return corners, {(b[0] - a[0], b[1] - a[1]): (i, j) for (i, a), (j, b) in pairs}


def _two_at_a_time(offsets: Mapping[int, Offset]) -> list[_Stencil]:
    numbers = list(offsets)
    twos = (numbers[start : start + 2] for start in range(0, len(numbers), 2))
    return [
        _Stencil([(0, 0), *(offsets[k] for k in two)], {k: (0, end) for end, k in enumerate(two, 1)})
        for two in twos
    ]


def _count_jointly(
    counts: Integers, image: Grey, mask: Mask | None, stencils: Sequence[_Stencil], margin: int
) -> None:
    """A histogram costs the same for each pixel however many neighbours it takes in at once.

    Pixels outside the image or the mask get one extra level, which is dropped afterwards.
    """
    levels, bins = counts.shape[1], counts.shape[1] + 1
    if mask is not None:
        image = np.where(mask, image, np.uint8(levels))
    edge = 2 * margin
    padded = cv2.copyMakeBorder(image, edge, edge, edge, edge, cv2.BORDER_CONSTANT, value=(levels,))
    height, width = (length + margin for length in image.shape)
    for points, pairs in stencils:
        planes = [padded[margin + y :, margin + x :][:height, :width] for y, x in points]
        if len(planes) == 4:  # calcHist is slow past three planes, so each byte holds two pixels
            sides = [_packed(high, low, bins) for high, low in (planes[:2], planes[2:])]
            joint = _histogram(sides, [bins * bins] * 2)
        else:
            joint = _histogram(planes, [bins] * len(planes))
        joint = joint.reshape([bins] * len(points))
        for k, pair in pairs.items():
            counts[k] = np.einsum(joint, range(len(points)), pair)[:levels, :levels]


def _packed(high: Grey, low: Grey, bins: int) -> Grey:
    packed = high * np.uint8(bins)
    packed += low
    return packed


def _count_one_at_a_time(
    counts: Integers, image: Grey, mask: Mask | None, offsets: Mapping[int, Offset]
) -> None:
    inside = None if mask is None else (mask != 0).view(np.uint8)
    height, width = image.shape
    for k, (down, right) in offsets.items():
        here = np.s_[max(0, -down) : height - max(0, down), max(0, -right) : width - max(0, right)]
        there = np.s_[max(0, down) : height + min(0, down), max(0, right) : width + min(0, right)]
        both = None if inside is None else inside[here] & inside[there]
        counts[k] = _histogram([image[here], image[there]], counts.shape[1:], both)


def _histogram(planes: Sequence[Grey], bins: Sequence[int], mask: Mask | None = None) -> Integers:
    """The joint histogram of equally sized planes.

    In a smooth picture each count must wait for the last, which was in the same bin. So where the bins are
    few, neighbouring columns count in separate copies of them.
    """
    height, width = planes[0].shape
    most = _MOST_COPIES if height * width >= _FEWEST_COPIED_PIXELS else 1
    copies = max(1, min(most, 256 // bins[0], _MOST_COPIED_BINS // math.prod(bins)))
    first = planes[0] + (np.arange(width) % copies * bins[0]).astype(np.uint8) if copies > 1 else planes[0]
    sizes, band = [copies * bins[0], *bins[1:]], max(1, _EXACT_COUNT // width)
    parts = (
        cv2.calcHist(
            [plane[top : top + band] for plane in (first, *planes[1:])],
            range(len(planes)),
            None if mask is None else mask[top : top + band],
            sizes,
            [edge for size in sizes for edge in (0, size)],
        ).astype(np.int32)
        for top in range(0, height, band)
    )
    total: Integers = reduce(np.add, reduce(np.add, parts).reshape(copies, *bins))
    return total
