"""Load a sample's photo and mask at a size fit for training."""

import math
from pathlib import Path

import cv2
import numpy as np

from lesionscope.arrays import Mask, Rgb
from lesionscope.imaging.photo import Photo
from lesionscope.imaging.resize import resize
from lesionscope_host.datasets.samples import DataError, Sample


def reduce_to(photo: Photo, short_side: int) -> Rgb:
    """The photo, reduced if its shorter side is longer than `short_side`."""
    rgb = photo.pixels(short_side)
    height, width = rgb.shape[:2]
    scale = short_side / min(height, width)
    return resize(rgb, round(width * scale), round(height * scale)) if scale < 1 else rgb


def load_mask(sample: Sample, size: tuple[int, int]) -> Mask | None:
    if sample.mask is None:
        return None
    drawn = _read_mask(sample.mask)
    # Masks come as 0/1 as often as 0/255.
    inside = (drawn > drawn.max() // 2).astype(np.uint8) * 255
    mask: Mask = cv2.resize(inside, size, interpolation=cv2.INTER_NEAREST_EXACT)
    return mask


def check_mask(sample: Sample, photo_size: tuple[int, int]) -> None:
    """A mask may have another size than its photo, but not another shape."""
    if sample.mask is not None:
        height, width = _read_mask(sample.mask).shape
        if not math.isclose(width / height, photo_size[0] / photo_size[1], rel_tol=0.03):
            sizes = f"{width}×{height} and its photo {photo_size[0]}×{photo_size[1]}"
            raise DataError(f"{sample.mask}: the mask is {sizes}")


def _read_mask(path: Path) -> Mask:
    try:
        drawn = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_GRAYSCALE)
    except (OSError, cv2.error):
        drawn = None
    if drawn is None:
        raise DataError(f"{path}: the mask is not a readable image")
    return drawn
