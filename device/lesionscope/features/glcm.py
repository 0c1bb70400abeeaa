"""Grey-level co-occurrence matrices and Haralick's texture properties."""

from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from lesionscope.arrays import Floats, Grey, Integers, Mask

_EXACT_COUNT = 1 << 24  # calcHist reports float32, which holds integers exactly up to here


def glcm(
    image: Grey,
    offsets: Sequence[tuple[int, int]],
    levels: int,
    mask: Mask | None = None,
    symmetric: bool = False,
) -> Integers:
    """Count pairs of grey levels.

    `counts[k, i, j]` is how often a pixel of level i has one of level j at `offsets[k]`, given as
    (rows down, columns right). With a mask, both pixels must be inside it. With `symmetric`, each
    pair is also counted in reverse.

    >>> glcm(np.array([[0, 0, 1]], np.uint8), [(0, 1)], 2)[0].tolist()
    [[1, 1], [0, 0]]
    """
    if image.ndim != 2 or image.dtype != np.uint8 or image.size == 0:
        raise ValueError(f"the image must be a 2-D uint8 array, not {image.dtype} {image.shape}")
    if not 2 <= levels <= 256:
        raise ValueError(f"levels must be from 2 to 256, not {levels}")
    if levels < 256 and image.max() >= levels:
        raise ValueError(f"the image holds level {image.max()}; quantise it to {levels} levels first")
    if mask is not None and mask.shape != image.shape:
        raise ValueError(f"the mask's shape {mask.shape} differs from the image's {image.shape}")
    inside = None if mask is None else (mask != 0).view(np.uint8)
    height, width = image.shape
    band = max(1, _EXACT_COUNT // width)
    counts = np.zeros((len(offsets), levels, levels), np.int64)
    for matrix, (down, right) in zip(counts, offsets, strict=True):
        left, end = max(0, -right), width - max(0, right)
        last_row = height - max(0, down)
        for top in range(max(0, -down), last_row if left < end else 0, band):
            bottom = min(top + band, last_row)
            here = np.s_[top:bottom, left:end]
            there = np.s_[top + down : bottom + down, left + right : end + right]
            both = None if inside is None else inside[here] & inside[there]
            pairs = cv2.calcHist([image[here], image[there]], [0, 1], both, [levels] * 2, [0, levels] * 2)
            np.add(matrix, pairs, out=matrix, casting="unsafe")
    return counts + counts.transpose(0, 2, 1) if symmetric else counts


def glcm_properties(counts: Integers) -> dict[str, Floats]:
    """One value for each offset, of each property. With p the counts scaled to sum to 1:

    contrast Σp(i-j)², dissimilarity Σp|i-j|, homogeneity Σp/(1+(i-j)²), energy Σp² (the angular second
    moment, not its root), entropy -Σp·ln p, and the correlation of i with j (1 for a uniform region).
    """
    offsets, levels, _ = counts.shape
    cells = counts.reshape(offsets, -1)
    p = cells / np.maximum(cells.sum(axis=1, keepdims=True), 1)
    contrast, dissimilarity, homogeneity, i, j, ii, jj = _weights(levels) @ p.T
    variance_i, variance_j = np.maximum(ii - i * i, 0), np.maximum(jj - j * j, 0)
    covariance = (ii + jj - contrast) / 2 - i * j
    varies = np.minimum(variance_i, variance_j) > 1e-9
    return {
        "contrast": contrast,
        "dissimilarity": dissimilarity,
        "homogeneity": homogeneity,
        "energy": np.einsum("ij,ij->i", p, p),
        "entropy": -np.einsum("ij,ij->i", p, np.log(np.maximum(p, 1e-300))),
        "correlation": np.divide(
            covariance, np.sqrt(variance_i * variance_j), np.ones(offsets), where=varies
        ),
    }


@lru_cache(maxsize=4)
def _weights(levels: int) -> Floats:
    i, j = np.indices((levels, levels), dtype=np.float64).reshape(2, -1)
    return np.stack([(i - j) ** 2, np.abs(i - j), 1 / (1 + (i - j) ** 2), i, j, i * i, j * j])
