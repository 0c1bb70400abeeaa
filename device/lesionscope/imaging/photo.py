"""Read a photo upright and in sRGB, decoding no more pixels than the caller needs."""

import io
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from os import PathLike
from pathlib import Path

import numpy as np
import pi_heif
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError

from lesionscope.arrays import Rgb
from lesionscope.errors import PhotoError

pi_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
# Pillow's single limit warns about ordinary 108-megapixel phone photos; ours are per format, below.
Image.MAX_IMAGE_PIXELS = None

# Pillow reads EXIF with its TIFF code, which warns about every odd tag. Damage that matters is an error.
warnings.filterwarnings("ignore", module="PIL.TiffImagePlugin")

FORMATS = ("JPEG", "PNG", "HEIF", "WEBP", "BMP", "TIFF")
SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".heic", ".heif", ".hif", ".webp", ".bmp", ".tif", ".tiff"}
)
MAX_FILE_BYTES = 200_000_000
MAX_JPEG_PIXELS = 210_000_000  # only JPEG decodes at reduced size
MAX_OTHER_PIXELS = 52_000_000
_JPEG_FORMATS = ("JPEG", "MPO")  # phones that add a depth or gain map write MPO
_QUARTER_TURNS = (5, 6, 7, 8)  # EXIF orientations that swap width and height
_DECODER_ERRORS = (OSError, ValueError, SyntaxError, EOFError, RuntimeError, TypeError, struct.error)
_SIGNATURES = (b"\xff\xd8", b"\x89PNG", b"RIFF", b"BM", b"II*\0", b"MM\0*")


class Photo:
    """Upright RGB pixels that are already in memory."""

    def __init__(self, rgb: Rgb) -> None:
        if rgb.dtype != np.uint8 or rgb.ndim != 3 or rgb.shape[2] != 3 or rgb.size == 0:
            raise PhotoError(
                f"a photo must be a uint8 RGB array of shape (height, width, 3), not {rgb.dtype} {rgb.shape}"
            )
        self._rgb = np.ascontiguousarray(rgb)
        self.size = (rgb.shape[1], rgb.shape[0])

    def pixels(self, short_side: int | None = None) -> Rgb:
        """The whole photo: at full size, or any size whose shorter side is at least `short_side`."""
        return self._rgb


class _JpegPhoto(Photo):
    """Decodes at 1/8, 1/4 or 1/2 size where that is enough, and again if more is asked for."""

    def __init__(self, data: bytes, name: str, size: tuple[int, int]) -> None:
        self._data, self._name, self.size = data, name, size
        self._rgb = np.empty((0, 0, 3), np.uint8)

    def pixels(self, short_side: int | None = None) -> Rgb:
        wanted = min(self.size) if short_side is None else min(short_side, *self.size)
        if min(self._rgb.shape[:2]) < wanted:
            with _opened(self._data, self._name) as image:
                image.draft(None, (wanted, wanted))
                self._rgb = _upright_srgb(image)
        return self._rgb


def read_photo(path: str | PathLike[str]) -> Photo:
    try:
        if Path(path).stat().st_size > MAX_FILE_BYTES:
            raise PhotoError(f"{path}: the file is over the limit of {MAX_FILE_BYTES // 10**6} MB")
        data = Path(path).read_bytes()
    except OSError as error:
        raise PhotoError(f"{path}: {str(error.strerror).lower()}") from error
    return decode_photo(data, str(path))


def decode_photo(data: bytes, name: str) -> Photo:
    """The format is told from the bytes, never from `name`, which is only for error messages.

    A JPEG's pixels are decoded on first use, so damage past its header raises PhotoError from `pixels`.
    """
    if not data:
        raise PhotoError(f"{name}: the file is empty")
    with _opened(data, name) as image:
        is_jpeg = image.format in _JPEG_FORMATS
        limit = MAX_JPEG_PIXELS if is_jpeg else MAX_OTHER_PIXELS
        width, height = image.size
        if width * height > limit:
            raise PhotoError(
                f"{name}: {width}×{height} pixels is over the limit of "
                f"{limit // 10**6} megapixels for {image.format}"
            )
        if not is_jpeg:
            return Photo(_upright_srgb(image))
        turned = image.getexif().get(ExifTags.Base.Orientation) in _QUARTER_TURNS
        return _JpegPhoto(data, name, (height, width) if turned else (width, height))


@contextmanager
def _opened(data: bytes, name: str) -> Iterator[Image.Image]:
    try:
        with Image.open(io.BytesIO(data), formats=FORMATS) as image:
            yield image
    except _DECODER_ERRORS as error:
        starts_like_a_photo = data.startswith(_SIGNATURES) or data[4:10] in (b"ftyphe", b"ftypmi")
        if isinstance(error, UnidentifiedImageError) and not starts_like_a_photo:
            raise PhotoError(f"{name}: not an image in JPEG, PNG, HEIC, WebP, BMP or TIFF format") from error
        raise PhotoError(f"{name}: the image is cut short or damaged") from error


def _upright_srgb(image: Image.Image) -> Rgb:
    profile = image.info.get("icc_profile")
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith("I;16"):  # Pillow's own conversion clips 16-bit grey at 255
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        # What lies under transparent pixels is arbitrary; show white there, as a viewer would.
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    if image.mode not in ("RGB", "CMYK"):
        image = image.convert("RGB")
    if profile and (transform := _to_srgb(profile, image.mode)):
        image = transform.apply(image)
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


@lru_cache(maxsize=8)
def _to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None where there is nothing to do, or where a viewer would also ignore the profile."""
    try:
        source = ImageCms.getOpenProfile(io.BytesIO(profile))
        if mode == "RGB" and ImageCms.getProfileDescription(source).startswith("sRGB"):
            return None
        # Without its one-pixel cache a transform can be shared between threads.
        return ImageCms.buildTransform(
            source, ImageCms.createProfile("sRGB"), mode, "RGB", flags=ImageCms.Flags.NOCACHE
        )
    except ImageCms.PyCMSError:
        return None
