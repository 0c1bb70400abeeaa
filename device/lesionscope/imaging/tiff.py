"""Tell a TIFF photograph from the camera raw files and the measurements that share its container."""

from itertools import islice
from typing import IO, Any

from PIL import ExifTags, TiffImagePlugin

from lesionscope.imaging.formats import CAMERA_RAW, UnsupportedKindError

_TAG = ExifTags.Base
_SENSOR_DATA = (32803, 34892)  # photometric interpretations: colour filter array, and linear raw
_FLOATING_POINT = 3
_MOST_DIRECTORIES = 16


def check_tiff(file: IO[bytes]) -> None:
    """Refuse by name what is no finished photograph. A raw file's first picture is only its thumbnail."""
    first = _directory(file)
    others = [_directory(file, at) for at in islice(_values(first, _TAG.SubIFDs), _MOST_DIRECTORIES)]
    is_thumbnail = bool(first.get(_TAG.NewSubfileType, 0) & 1)
    if (
        _TAG.DNGVersion in first
        or (is_thumbnail and others)
        or any(each.get(_TAG.PhotometricInterpretation) in _SENSOR_DATA for each in (first, *others))
        or any(other.get(_TAG.ImageWidth, 0) > first.get(_TAG.ImageWidth, 0) for other in others)
    ):
        raise UnsupportedKindError(CAMERA_RAW)
    if is_thumbnail:
        raise UnsupportedKindError("a camera raw file or a TIFF whose first picture is only a thumbnail")
    if _FLOATING_POINT in _values(first, _TAG.SampleFormat):
        raise UnsupportedKindError("a floating-point TIFF")
    if _is_whole(first, file):
        try:
            file.seek(0)
            TiffImagePlugin.TiffImageFile(file)
        except SyntaxError as error:
            bits = "+".join(map(str, _values(first, _TAG.BitsPerSample)))
            compression = first.get(_TAG.Compression, 1)
            raise UnsupportedKindError(
                f"a TIFF of {bits} bits a pixel in compression {compression}"
            ) from error


def _directory(file: IO[bytes], at: int | None = None) -> TiffImagePlugin.ImageFileDirectory_v2:
    file.seek(0)
    header = file.read(16)
    directory = TiffImagePlugin.ImageFileDirectory_v2(header if b"+" in header[2:4] else header[:8])
    file.seek(directory.next if at is None else at)
    directory.load(file)
    return directory


def _values(directory: TiffImagePlugin.ImageFileDirectory_v2, tag: int) -> tuple[Any, ...]:
    values = directory.get(tag, ())
    return values if isinstance(values, tuple) else (values,)


def _is_whole(directory: TiffImagePlugin.ImageFileDirectory_v2, file: IO[bytes]) -> bool:
    """Whether the file holds all the pixels that its directory lists."""
    starts = _values(directory, _TAG.StripOffsets) + _values(directory, _TAG.TileOffsets)
    lengths = _values(directory, _TAG.StripByteCounts) + _values(directory, _TAG.TileByteCounts)
    ends = [start + length for start, length in zip(starts, lengths, strict=False)]
    return bool(ends) and max(ends) <= file.seek(0, 2)
