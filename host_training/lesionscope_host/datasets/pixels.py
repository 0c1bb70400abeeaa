"""Load a sample's photo and mask at a size fit for training."""

import cv2
import numpy as np

from lesionscope.arrays import Mask, Rgb
from lesionscope.imaging.photo import Photo
from lesionscope.imaging.resize import resize
from lesionscope_host.datasets.labels import DataError, Sample


def reduce_to(photo: Photo, short_side: int) -> Rgb:
    """The photo, reduced if its shorter side is longer than `short_side`."""
    rgb = photo.pixels(short_side)
    height, width = rgb.shape[:2]
    scale = short_side / min(height, width)
    return resize(rgb, round(width * scale), round(height * scale)) if scale < 1 else rgb


def load_mask(sample: Sample, size: tuple[int, int]) -> Mask | None:
    if sample.mask is None:
        return None
    drawn = cv2.imdecode(np.fromfile(sample.mask, np.uint8), cv2.IMREAD_GRAYSCALE)
    if drawn is None:
        raise DataError(f"{sample.mask}: the mask is not a readable image")
    # Masks come as 0/1 as often as 0/255.
    inside = (drawn > drawn.max() // 2).astype(np.uint8) * 255
    return cv2.resize(inside, size, interpolation=cv2.INTER_NEAREST_EXACT)
