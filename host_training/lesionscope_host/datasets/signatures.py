"""A photo's signature: 256 bits that survive resizing, recompression and a change of brightness."""

import cv2
import numpy as np
from numpy.typing import NDArray

from lesionscope.imaging.photo import Photo

Words = NDArray[np.uint64]  # one row of packed bits for each photo

_GRID = 64
_LOWEST_FREQUENCY, _SIDE = 4, 16
WHOLE, CORE = slice(0, _SIDE), slice(4, 12)  # all 256 bits, and the 64 that a model card keeps
_BANDS = 64
_MOST_CANDIDATES = 16  # in each band; only a large family of copies has more, and a few of them link it


def signature_of(photo: Photo) -> bytes:
    """The signs of the middle frequencies of a small grey copy.

    One dark blob on even skin has much the same spectrum as the next. Evening out the local contrast first
    lets the skin's fine pattern count as much as the blob's edge, which makes the bits nearly independent.
    """
    grey = cv2.cvtColor(photo.pixels(3 * _GRID), cv2.COLOR_RGB2GRAY).astype(np.float32)
    small = cv2.resize(grey, (_GRID, _GRID), interpolation=cv2.INTER_AREA)
    detail = small - cv2.GaussianBlur(small, (0, 0), 2)
    spectrum = cv2.dct(detail / (cv2.GaussianBlur(np.abs(detail), (0, 0), 3) + 0.5))
    middle = slice(_LOWEST_FREQUENCY, _LOWEST_FREQUENCY + _SIDE)
    return np.packbits(spectrum[middle, middle] > 0).tobytes()


def orientations(signatures: list[bytes], part: slice) -> Words:
    """Each photo as it is, then all of them in each of the seven other mirrored and turned positions."""
    packed = np.frombuffer(b"".join(signatures), np.uint8)
    signs = np.unpackbits(packed).reshape(-1, _SIDE, _SIDE)[:, part, part]
    # Mirroring a picture changes the sign of its odd frequencies along that axis.
    odd = ((_LOWEST_FREQUENCY + np.arange(_SIDE)[part]) % 2).astype(np.uint8)
    return np.concatenate(
        [
            np.packbits(grid ^ (odd * across) ^ (odd[:, None] * down)).view("<u8")
            for grid in (signs, signs.transpose(0, 2, 1))
            for across in (0, 1)
            for down in (0, 1)
        ]
    ).reshape(-1, odd.size**2 // 64)


def close_pairs(queries: Words, known: Words, most_differing_bits: int) -> NDArray[np.intp]:
    """Rows of (query, known) numbers, enough to link each query to the known rows that are close to it.

    Only rows that agree on one of several random choices of bits are compared, so the time grows about as
    the number of rows does. Of identical known rows, the first stands for all.
    """
    known, numbers = np.unique(known, axis=0, return_index=True)
    random = np.random.default_rng(0)
    width = max(8, len(known).bit_length() + 2)
    found = np.empty((0, 2), np.intp)
    for _ in range(_BANDS):
        bits = random.choice(64 * known.shape[1], width, replace=False)
        known_keys, query_keys = _keys(known, bits), _keys(queries, bits)
        order = np.argsort(known_keys)
        counts = np.bincount(known_keys, minlength=1 << width)
        first, remaining = (counts.cumsum() - counts)[query_keys], counts[query_keys]
        pairs, asking, step = [found], np.flatnonzero(remaining), 0
        while asking.size and step < _MOST_CANDIDATES:
            candidates = order[first[asking] + step]
            close = np.bitwise_count(queries[asking] ^ known[candidates]).sum(axis=1) <= most_differing_bits
            pairs.append(np.column_stack([asking[close], numbers[candidates[close]]]))
            step += 1
            asking = asking[remaining[asking] > step]
        found = _distinct(np.concatenate(pairs))
    return found


def _keys(rows: Words, bits: NDArray[np.int64]) -> NDArray[np.intp]:
    masks = np.packbits(np.isin(np.arange(64 * rows.shape[1]), bits)).view(np.uint64)
    mixers = np.random.default_rng(bits).integers(2**64, size=len(masks), dtype=np.uint64) | np.uint64(1)
    mixed = (rows & masks) @ mixers
    mixed = (mixed ^ (mixed >> np.uint64(32))) * mixers[0]
    keys: NDArray[np.intp] = (mixed >> np.uint64(64 - len(bits))).astype(np.intp)
    return keys


def _distinct(pairs: NDArray[np.intp]) -> NDArray[np.intp]:
    joined = np.sort(pairs[:, 0] << 32 | pairs[:, 1])
    return np.column_stack(np.divmod(joined[np.diff(joined, prepend=-1) != 0], 1 << 32))
