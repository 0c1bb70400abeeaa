"""Read a photo upright and in sRGB, decoding no more pixels than the caller needs."""

import io
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import IO, BinaryIO, NamedTuple, cast

import numpy as np
import pillow_heif
from PIL import Image

from lesionscope.arrays import Rgb
from lesionscope.errors import PhotoError
from lesionscope.imaging import formats, png
from lesionscope.imaging.colour_spaces import ToSrgb, plain_rgb, srgb_conversion
from lesionscope.imaging.dicom import dicom_picture
from lesionscope.imaging.formats import SUFFIXES as SUFFIXES
from lesionscope.imaging.formats import UnsupportedKindError
from lesionscope.imaging.jpeg import Jpeg
from lesionscope.imaging.orientation import Orientation, Rectangle
from lesionscope.imaging.tiff import check_tiff

pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
# Pillow's single limit warns about ordinary 108-megapixel phone photos; ours are per format.
Image.MAX_IMAGE_PIXELS = None

Edges = tuple[float, float, float, float]  # left, top, right, bottom, as shares of the width and height

_DECODED_ONCE_UP_TO = 1_000_000  # pixels; a small JPEG costs little more at full size than at half
_HALVED_OVER = 13_000_000  # pixels, in a format that cannot be decoded at reduced size
_DETAIL_MARGIN = 0.3  # of a region's size, so that the next one nearby needs no decoding of its own
_NEARLY_ENOUGH = 0.75  # of the pixels asked for each way; the rest is not worth a third decoding
_STRIP_PIXELS = 1 << 18
_NO_DECODER = re.compile("unsupported|no decod", re.IGNORECASE)  # as Pillow and libheif put it
_DECODER_ERRORS = (
    OSError,
    ValueError,
    SyntaxError,
    EOFError,
    RuntimeError,
    TypeError,
    LookupError,
    AttributeError,  # pydicom, for a tag that is absent
    struct.error,
)


class Photo:
    """Upright pixels that are already in memory."""

    _to_srgb: ToSrgb | None = None

    def __init__(self, rgb: Rgb) -> None:
        if rgb.dtype != np.uint8 or rgb.ndim != 3 or rgb.shape[2] != 3 or rgb.size == 0:
            raise PhotoError(
                f"a photo must be a uint8 RGB array of shape (height, width, 3), not {rgb.dtype} {rgb.shape}"
            )
        self._rgb = np.ascontiguousarray(rgb)
        self.size = (rgb.shape[1], rgb.shape[0])

    def pixels(self, short_side: int | None = None) -> Rgb:
        """The whole photo in sRGB: as large as it is kept, or at least `short_side` pixels each way."""
        return self.in_srgb(self._whole(short_side))

    def region(self, edges: Edges, short_side: int) -> Rgb:
        """A part of the photo at a scale that `pixels` could give. It has yet to go through `in_srgb`."""
        rgb = self._whole(short_side)
        left, top, right, bottom = _in_pixels(edges, (rgb.shape[1], rgb.shape[0]))
        return rgb[top:bottom, left:right]

    def in_srgb(self, rgb: Rgb) -> Rgb:
        if self._to_srgb is None:
            return rgb
        # In strips, since a conversion takes several times the memory of its picture.
        srgb, rows = np.empty(rgb.shape, np.uint8), max(1, 4 * _STRIP_PIXELS // rgb.shape[1])
        for top in range(0, len(rgb), rows):
            srgb[top : top + rows] = self._to_srgb(rgb[top : top + rows])
        return srgb

    def _whole(self, short_side: int | None) -> Rgb:
        return self._rgb


class _DecodedPhoto(Photo):
    def __init__(self, image: Image.Image) -> None:
        self._to_srgb = srgb_conversion(image)
        image.load()  # which may find the orientation, or apply it
        orientation = Orientation.of(image)
        self.size = orientation.upright_size(image.size)
        reduction = 2 if image.width * image.height > _HALVED_OVER else 1
        self._rgb = _upright_rgb(image, orientation, self.size, (0, 0, *self.size), reduction)


class _HalvedPng(Photo):
    def __init__(self, file: BinaryIO, image: Image.Image) -> None:
        half = png.halved(file, image)
        image.info["exif"] = half.info.get("exif", b"")  # or Pillow would load all the pixels to look for it
        self._to_srgb, orientation = srgb_conversion(image), Orientation.of(half)
        self.size, size = orientation.upright_size(image.size), orientation.upright_size(half.size)
        self._rgb = _upright_rgb(half, orientation, size, (0, 0, *size))


class _Detail(NamedTuple):
    """A part of a JPEG, decoded larger than the whole."""

    reduction: int
    place: Rectangle
    rgb: Rgb


class _JpegPhoto(Photo):
    """Decodes the whole at 1/8, 1/4 or 1/2 size where that is enough, and a part again if it needs more."""

    def __init__(self, jpeg: Jpeg, name: str) -> None:
        formats.check_pixels(jpeg.header.size, "JPEG", name, jpeg.held_samples_per_pixel)
        self._jpeg, self._name = jpeg, name
        self.size, self._to_srgb = jpeg.upright_size(), srgb_conversion(jpeg.header)
        self._reduction: int | None = None  # of the whole, once it is decoded
        self._detail: _Detail | None = None

    def region(self, edges: Edges, short_side: int) -> Rgb:
        if self.size[0] * self.size[1] <= _DECODED_ONCE_UP_TO:
            return super().region(edges, min(self.size))
        reduction, nearly = (
            self._jpeg.reduction_for(int(share * short_side)) for share in (1, _NEARLY_ENOUGH)
        )
        if (known := self._from_detail(edges, nearly)) is not None:
            return known
        # The first decoding is always of the whole, so that damage anywhere in the file is found.
        if self._reduction is None or self._reduction <= reduction:
            return super().region(edges, short_side)
        place = _in_pixels(_widened(edges), self._jpeg.upright_size(reduction))
        self._detail = _Detail(reduction, place, self._decode(reduction, place))
        return self.region(edges, short_side)

    def _from_detail(self, edges: Edges, reduction: int) -> Rgb | None:
        if self._detail is None or self._detail.reduction > reduction:
            return None
        left, top, right, bottom = _in_pixels(edges, self._jpeg.upright_size(self._detail.reduction))
        x, y, last_x, last_y = self._detail.place
        inside = x <= left and y <= top and right <= last_x and bottom <= last_y
        return self._detail.rgb[top - y : bottom - y, left - x : right - x] if inside else None

    def _whole(self, short_side: int | None) -> Rgb:
        reduction = self._jpeg.reduction_for(short_side or min(self.size))
        if self._reduction is None or self._reduction > reduction:
            self._rgb = self._decode(reduction, (0, 0, *self._jpeg.upright_size(reduction)))
            self._reduction, self._detail = reduction, None
        return self._rgb

    def _decode(self, reduction: int, part: Rectangle) -> Rgb:
        orientation, size = self._jpeg.orientation, self._jpeg.upright_size(reduction)
        with _decoding(self._name):
            _, top, _, bottom = orientation.stored(part, size)
            image = self._jpeg.decode(reduction, top, bottom)
            return _upright_rgb(image, orientation, size, part)


PhotoSource = str | PathLike[str] | bytes | bytearray | memoryview | IO[bytes] | Image.Image | Rgb | Photo


def as_photo(source: PhotoSource) -> Photo:
    """The photo in a path, a file's bytes, a file open for binary reading, a Pillow image or an RGB array.

    A file is read from its start and left open. An array must be upright and in sRGB already.
    """
    match source:
        case Photo():
            return source
        case str() | PathLike():
            return read_photo(source)
        case bytes() | bytearray() | memoryview():
            return decode_photo(bytes(source), "the bytes")
        case Image.Image():
            name = str(getattr(source, "filename", "") or "the Pillow image")
            with _decoding(name):
                formats.check_pixels(source.size, "PNG", name)
                if source.format == "TIFF" and (file := getattr(source, "fp", None)):
                    check_tiff(file)
                return _DecodedPhoto(source)
        case _ if hasattr(source, "read"):
            return _read_open(cast("IO[bytes]", source))
    return Photo(np.asarray(source))


def _read_open(file: IO[bytes]) -> Photo:
    name = str(getattr(file, "name", None) or "the open file")
    try:
        if getattr(file, "seekable", bool)():
            file.seek(0)
        data = None if isinstance(file, io.TextIOBase) else file.read(formats.MAX_FILE_BYTES + 1)
    except (OSError, ValueError) as error:
        raise PhotoError(f"{name}: it is closed or cannot be read") from error
    if not isinstance(data, bytes):
        raise PhotoError(f"{name}: it is open as text; open it with 'rb'")
    return decode_photo(data, name)


def read_photo(path: str | PathLike[str]) -> Photo:
    """The photo in a file, which may be a pipe."""
    try:
        with Path(path).open("rb") as file:
            return _read(file, str(path)) if file.seekable() else _read_open(file)
    except OSError as error:
        raise PhotoError(f"{path}: {str(error.strerror).lower()}") from error


def decode_photo(data: bytes, name: str) -> Photo:
    """The format is told from the bytes, never from `name`, which is only for error messages.

    A JPEG's pixels are decoded on first use, so damage past its header raises PhotoError only then.
    """
    return _read(io.BytesIO(data), name)


def _read(file: BinaryIO, name: str) -> Photo:
    formats.check_file_size(file.seek(0, io.SEEK_END), name)
    file.seek(0)
    start = file.read(formats.SIGNATURE_BYTES)
    kind = formats.format_of(start)
    file.seek(0)
    if kind is None:
        raise PhotoError(f"{name}: not an image in JPEG, PNG, HEIC, AVIF, WebP, BMP, TIFF or DICOM format")
    with _decoding(name):
        match kind:
            case "JPEG":
                return _JpegPhoto(Jpeg(file.read()), name)
            case "DICOM":
                return _from_dicom(file.read(), name)
            case "WEBP":
                formats.check_pixels(formats.webp_size(start), kind, name)
            case "TIFF":
                check_tiff(file)
            case _ if kind not in formats.MAX_MEGAPIXELS:
                raise UnsupportedKindError(kind)
        with Image.open(file, formats=[kind]) as image:
            if (
                kind == "PNG"
                and image.width * image.height > _HALVED_OVER
                and png.can_be_halved(start, image)
            ):
                formats.check_pixels(image.size, kind, name, in_strips=True)
                return _HalvedPng(file, image)
            formats.check_pixels(image.size, kind, name)
            return _DecodedPhoto(image)


def _from_dicom(data: bytes, name: str) -> Photo:
    picture, profile = dicom_picture(data, name)
    if isinstance(picture, Image.Image):
        picture.info["icc_profile"] = profile
        return _DecodedPhoto(picture)
    jpeg = Jpeg(picture)
    jpeg.header.info["icc_profile"] = profile or jpeg.header.info.get("icc_profile")
    return _JpegPhoto(jpeg, name)


@contextmanager
def _decoding(name: str) -> Iterator[None]:
    advice = "which cannot be read; save the photo as an ordinary JPEG or PNG"
    try:
        yield
    except MemoryError as error:
        raise PhotoError(f"{name}: there is not enough free memory to decode the image") from error
    except UnsupportedKindError as error:
        raise PhotoError(f"{name}: this is {error}, {advice}") from error
    except _DECODER_ERRORS as error:
        if _NO_DECODER.search(str(error)):
            cause = " ".join(str(error).split())
            raise PhotoError(f"{name}: this is an unusual kind of image ({cause}), {advice}") from error
        raise PhotoError(f"{name}: the image is cut short or damaged") from error


def _upright_rgb(
    image: Image.Image, orientation: Orientation, size: tuple[int, int], part: Rectangle, reduction: int = 1
) -> Rgb:
    """A part of the upright picture of `size`. In strips, since each step makes a copy."""
    left, top, right, bottom = part
    rgb = np.empty((-((top - bottom) // reduction), -((left - right) // reduction), 3), np.uint8)
    rows = reduction * max(1, _STRIP_PIXELS // (right - left))
    for start in range(top, bottom, rows):
        stored = image.crop(orientation.stored((left, start, right, min(start + rows, bottom)), size))
        strip = plain_rgb(orientation.upright(stored))
        strip = strip.reduce(reduction) if reduction > 1 else strip
        rgb[(start - top) // reduction :][: strip.height] = np.asarray(strip)
    return rgb


def _in_pixels(edges: Edges, size: tuple[int, int]) -> Rectangle:
    """Never empty."""
    width, height = size
    left, top = min(round(edges[0] * width), width - 1), min(round(edges[1] * height), height - 1)
    return left, top, max(round(edges[2] * width), left + 1), max(round(edges[3] * height), top + 1)


def _widened(edges: Edges) -> Edges:
    left, top, right, bottom = edges
    across, down = _DETAIL_MARGIN * (right - left), _DETAIL_MARGIN * (bottom - top)
    return max(left - across, 0), max(top - down, 0), min(right + across, 1), min(bottom + down, 1)
