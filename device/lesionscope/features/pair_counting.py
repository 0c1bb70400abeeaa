"""Count pairs of neighbouring grey levels, in as few passes over the picture as the levels allow.

A histogram of two bytes costs the same for each pixel however many neighbours are packed into them.
"""

from collections.abc import Sequence
from functools import reduce

import cv2
import numpy as np

from lesionscope.arrays import Grey, Integers, Mask

_EXACT_COUNT = 1 << 24  # calcHist reports float32, which holds integers exactly up to here
_SQUARE_BINS = 16  # four pixels of this many levels fit in two bytes
_ROOT = 6  # three pixels of 6² levels fit in two bytes, with a base-6 digit of the middle one in each
_MOST_COPIES, _FEWEST_COPIED_PIXELS = 3, 40_000

Offset = tuple[int, int]


def count_pairs(image: Grey, offsets: Sequence[Offset], levels: int, mask: Mask | None) -> Integers:
    """The work of `glcm`, which checks the arguments."""
    distances = {abs(step) for offset in offsets for step in offset} - {0}
    distance = max(distances, default=0)
    are_directions = len(distances) == 1 and len(offsets) > 2 and all(any(offset) for offset in offsets)
    # With more bins than pixels, summing a joint histogram costs more than it saves.
    pays = (levels + 1) ** 3 <= image.size and 4 * distance <= min(image.shape)
    if are_directions and levels < _ROOT**2 and pays:
        four = _four_directions(image, distance, levels, mask)
        directions = ((down // distance, right // distance) for down, right in offsets)
        return np.array([four[y, x] if (y, x) in four else four[-y, -x].T for y, x in directions])
    return _one_at_a_time(image, offsets, levels, mask)


def _four_directions(image: Grey, distance: int, levels: int, mask: Mask | None) -> dict[Offset, Integers]:
    """A square of four pixels holds a pair in each direction, so it takes one pass.

    Where only three pixels fit, a corner of the square gives three directions. Three in line give two pairs
    of the fourth, which so takes half a pass. What is outside the image or the mask gets a spare level.
    """
    bins = levels + 1
    if mask is not None:
        image = np.where(mask, image, np.uint8(levels))
    padded = cv2.copyMakeBorder(image, 0, 4 * distance + 1, distance, 0, cv2.BORDER_CONSTANT, value=(levels,))
    height, width, pixels = len(image), padded.shape[1], padded.ravel()
    below, diagonal = distance * width, distance * (width + 1)

    def shifted(run: Grey, shift: int, rows: int = height, columns: int = width) -> Grey:
        return run[shift : shift + rows * columns].reshape(rows, columns)

    if bins <= _SQUARE_BINS:
        sides = _packed(pixels[:-distance], pixels[distance:], bins)
        square = _histogram(shifted(sides, 0), shifted(sides, below), bins**2).reshape([bins] * 4)
        corner, falling = np.einsum("abcd->abc", square), np.einsum("abcd->ad", square)
    else:
        corner = _triples([shifted(pixels, shift) for shift in (0, distance, below)], bins)
        rows = -(-height * width // (2 * diagonal))
        line = [shifted(pixels, steps * diagonal, rows, 2 * diagonal)[:, :diagonal] for steps in range(3)]
        in_line = _triples(line, bins)
        falling = np.einsum("abc->ab", in_line) + np.einsum("abc->bc", in_line)
    four = {
        (0, 1): np.einsum("abc->ab", corner),
        (1, 0): np.einsum("abc->ac", corner),
        (1, -1): np.einsum("abc->bc", corner),
        (1, 1): falling,
    }
    return {direction: counts[:levels, :levels] for direction, counts in four.items()}


def _triples(planes: Sequence[Grey], bins: int) -> Integers:
    """The joint histogram of three planes."""
    first, second, third = planes
    digit = second // _ROOT
    high = _packed(first, digit, _ROOT)
    digit *= _ROOT
    low = _packed(np.subtract(second, digit, out=digit), third, bins)
    return _histogram(high, low, _ROOT * bins).reshape(bins, _ROOT**2, bins)[:, :bins]


def _packed(high: Grey, low: Grey, bins: int) -> Grey:
    packed = high * np.uint8(bins)
    packed += low
    return packed


def _one_at_a_time(image: Grey, offsets: Sequence[Offset], levels: int, mask: Mask | None) -> Integers:
    counts = np.zeros((len(offsets), levels, levels), np.int32)
    inside = None if mask is None else (mask != 0).view(np.uint8)
    height, width = image.shape
    for k, (down, right) in enumerate(offsets):
        if abs(down) < height and abs(right) < width:
            here = np.s_[max(0, -down) : height - max(0, down), max(0, -right) : width - max(0, right)]
            there = np.s_[max(0, down) : height + min(0, down), max(0, right) : width + min(0, right)]
            both = None if inside is None else inside[here] & inside[there]
            counts[k] = _histogram(image[here], image[there], levels, both)
    return counts


def _histogram(first: Grey, second: Grey, bins: int, mask: Mask | None = None) -> Integers:
    """The joint histogram of two planes.

    In a smooth picture each count must wait for the last, which was in the same bin. So where the bins are
    few, neighbouring columns count in separate copies of them.
    """
    height, width = first.shape
    copies = min(_MOST_COPIES, 256 // bins) if first.size >= _FEWEST_COPIED_PIXELS else 1
    if copies > 1:
        first = first + (np.arange(width) % copies * bins).astype(np.uint8)
    band = max(1, _EXACT_COUNT // width)
    parts = (
        cv2.calcHist(
            [first[top : top + band], second[top : top + band]],
            [0, 1],
            None if mask is None else mask[top : top + band],
            [copies * bins, bins],
            [0, copies * bins, 0, bins],
        ).astype(np.int32)
        for top in range(0, height, band)
    )
    total: Integers = reduce(np.add, reduce(np.add, parts).reshape(copies, bins, bins))
    return total
