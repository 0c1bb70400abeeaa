"""Grey-level co-occurrence matrices and Haralick's texture properties."""

from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from lesionscope.arrays import Floats, Grey, Integers, Mask
from lesionscope.features.pair_counting import Offset, count_pairs


def glcm(
    image: Grey,
    offsets: Sequence[Offset],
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
    if image.size >= 1 << 30:
        raise ValueError("the image is over the limit of 2**30 pixels")
    if not 2 <= levels <= 256:
        raise ValueError(f"levels must be from 2 to 256, not {levels}")
    if levels < 256 and image.max() >= levels:
        raise ValueError(f"the image holds level {image.max()}; quantise it to {levels} levels first")
    if mask is not None and mask.shape != image.shape:
        raise ValueError(f"the mask's shape {mask.shape} differs from the image's {image.shape}")
    counts = count_pairs(image, offsets, levels, mask)
    if symmetric:
        for matrix in counts:
            cv2.add(matrix, cv2.transpose(matrix), dst=matrix)
    return counts


def glcm_properties(counts: Integers) -> dict[str, Floats]:
    """One value for each offset, of each property. With p the counts scaled to sum to 1:

    contrast Σp(i-j)², dissimilarity Σp|i-j|, homogeneity Σp/(1+(i-j)²), energy Σp² (the angular second
    moment, not its root), entropy -Σp·ln p, and the correlation of i with j (1 for a uniform region).
    """
    offsets, levels, _ = counts.shape
    cells = counts.reshape(offsets, -1)
    used = np.flatnonzero(np.bitwise_or.reduce(cells) != 0)  # with many levels, most cells are empty
    p = cells.take(used, axis=1).astype(np.float64)
    p /= np.maximum(p.sum(axis=1, keepdims=True), 1)
    contrast, dissimilarity, homogeneity, i, j, ii, jj = (p @ _weights(levels).take(used, axis=0)).T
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
    return np.stack([(i - j) ** 2, np.abs(i - j), 1 / (1 + (i - j) ** 2), i, j, i * i, j * j], axis=1)
