"""Load a sample's photo and mask at a size fit for training."""

import math
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from lesionscope.arrays import Mask, Rgb
from lesionscope.errors import PhotoError
from lesionscope.imaging.formats import check_pixels
from lesionscope.imaging.orientation import Orientation
from lesionscope.imaging.photo import Photo
from lesionscope.imaging.resize import resize
from lesionscope_host.datasets.samples import DataError, Sample

_MASK_FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "WEBP", "GIF")
_MOST_CLASSES = 16  # a picture of more colours, or with higher numbers, is a drawing with soft edges
_VOID, _VOID_COLOUR = 255, (224, 224, 192)  # the border that Pascal VOC, and tools after it, leave undecided


def reduce_to(photo: Photo, short_side: int) -> Rgb:
    """The photo, reduced if its shorter side is longer than `short_side`."""
    rgb = photo.pixels(short_side)
    height, width = rgb.shape[:2]
    scale = short_side / min(height, width)
    return resize(rgb, round(width * scale), round(height * scale)) if scale < 1 else rgb


def load_mask(sample: Sample, size: tuple[int, int]) -> Mask | None:
    """255 inside the subject and 0 outside, at that width and height."""
    if sample.mask is None:
        return None
    mask: Mask = cv2.resize(_read_mask(sample.mask), size, interpolation=cv2.INTER_NEAREST_EXACT)
    return mask


def checked_mask(path: Path, photo_size: tuple[int, int]) -> Mask:
    """A mask may have another size than its photo, but not another shape, and must outline something."""
    mask = _read_mask(path)
    height, width = mask.shape
    if not math.isclose(width / height, photo_size[0] / photo_size[1], rel_tol=0.03):
        raise DataError(f"{path}: the mask is {width}×{height} and its photo {photo_size[0]}×{photo_size[1]}")
    if not mask.any():
        raise DataError(f"{path}: the mask is empty")
    return mask


def _read_mask(path: Path) -> Mask:
    try:
        with Image.open(path, formats=_MASK_FORMATS) as image:
            check_pixels(image.size, "PNG", str(path))
            image.load()
            inside = _inside(Orientation.of(image).upright(image))
    except PhotoError as error:
        raise DataError(str(error)) from error
    except (OSError, ValueError, SyntaxError) as error:
        raise DataError(f"{path}: the mask is not a readable image") from error
    if inside is None:
        raise DataError(f"{path}: the mask has several colours, and nothing says which is the subject")
    return inside.astype(np.uint8) * np.uint8(255)


def _inside(image: Image.Image) -> NDArray[np.bool] | None:
    """What was drawn: the opaque part, the bright part, or the one class beside the background."""
    if image.mode == "1":
        return np.asarray(image, np.uint8) > 0
    if image.mode.startswith(("I", "F")):
        levels = np.asarray(image).clip(0)
        is_numbered = image.mode != "F" and levels[levels < 0xFFFF].max(initial=0) <= _VOID
        levels = levels.clip(0, _VOID) if is_numbered else levels / max(levels.max(), 1) * 255
        image = Image.fromarray(levels.astype(np.uint8))
    rgba = np.array(image.convert("RGBA"))
    brightness, opaque = rgba[..., :3].max(axis=2), rgba[..., 3] > rgba[..., 3].max() // 2
    if not opaque.all():
        is_on_black = opaque.any() and 0.05 < np.mean(brightness[opaque] == 0) < 0.95
        if not is_on_black:
            return np.asarray(opaque)
        rgba[~opaque], brightness[~opaque] = 0, 0
    counts = Image.fromarray(rgba).convert("RGB").getcolors(_MOST_CLASSES) or []
    colours = {colour for _, colour in counts if isinstance(colour, tuple) and any(colour)}
    classes = colours - {_VOID_COLOUR, (_VOID,) * 3}
    if not counts and np.mean(brightness <= _MOST_CLASSES) < 0.01:
        return None  # a photo, perhaps
    if not classes or any(min(colour) == max(colour) > _MOST_CLASSES for colour in classes):
        return np.asarray(brightness > brightness.max() // 2)
    if len(classes) > 1 or (len(colours) == len(counts) > 1):
        return None
    return np.all(rgba[..., :3] == classes.pop(), axis=2)
