"""The photo formats that are read, how each is recognised, and how large it may be."""

import re
from pathlib import Path

from lesionscope.errors import PhotoError

SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".heic", ".heif", ".hif", ".webp", ".bmp", ".tif", ".tiff"}
)
SIGNATURE_BYTES = 30
_SIGNATURES = {
    "JPEG": rb"\xff\xd8",
    "PNG": rb"\x89PNG",
    "HEIF": rb"....ftyp(he|mi)",
    "WEBP": rb"RIFF....WEBP",
    "BMP": rb"BM",
    "TIFF": rb"II\*\0|MM\0\*",
}
# For each kind of first chunk: the width's byte, its bits, the bits on to the height, and what 0 stands for.
_WEBP_SIZE_FIELDS = {b"VP8 ": (26, 14, 16, 0), b"VP8L": (21, 14, 14, 1), b"VP8X": (24, 24, 24, 1)}
DECODED_WHOLE = tuple(kind for kind in _SIGNATURES if kind != "JPEG")

MAX_FILE_BYTES = 200_000_000
MAX_SIDE = 65_500
# Each keeps decoding within about 400 MB. Only JPEG decodes at reduced size.
MAX_MEGAPIXELS = {"JPEG": 210, "PNG": 52, "HEIF": 52, "WEBP": 24, "BMP": 52, "TIFF": 52}
_PEAK_BYTES_A_PIXEL = {"JPEG": 0, "PNG": 5, "HEIF": 7.5, "WEBP": 16.5, "BMP": 5, "TIFF": 8}  # measured
_MAX_HELD_MEGASAMPLES = 165  # of two bytes each: 110 megapixels with colour at half size, as phones save it
_ALWAYS_FITS = 32_000_000  # bytes
_MEMORY_REPORT = Path("/proc/meminfo")


def format_of(start: bytes) -> str | None:
    """From the first `SIGNATURE_BYTES` of a file."""
    return next((kind for kind, pattern in _SIGNATURES.items() if re.match(pattern, start, re.DOTALL)), None)


def webp_size(start: bytes) -> tuple[int, int]:
    """Pillow reserves a WebP's memory before it tells the size."""
    at, bits, stride, least = _WEBP_SIZE_FIELDS[start[12:16]]
    fields = int.from_bytes(start[at:], "little")
    return fields % (1 << bits) + least, (fields >> stride) % (1 << bits) + least


def check_file_size(length: int, name: str) -> None:
    if not length:
        raise PhotoError(f"{name}: the file is empty")
    if length > MAX_FILE_BYTES:
        raise PhotoError(f"{name}: the file is over the limit of {MAX_FILE_BYTES // 10**6} MB")


def check_pixels(size: tuple[int, int], kind: str, name: str, held_samples_per_pixel: float = 0) -> None:
    (width, height), megapixels, subject = size, MAX_MEGAPIXELS[kind], kind
    if held_samples_per_pixel:
        megapixels, subject = int(_MAX_HELD_MEGASAMPLES / held_samples_per_pixel), "this progressive JPEG"
    too_large = f"{name}: {width}×{height} pixels is over the limit of"
    if width * height > megapixels * 10**6:
        raise PhotoError(f"{too_large} {megapixels} megapixels for {subject}")
    if max(size) > MAX_SIDE:
        raise PhotoError(f"{too_large} {MAX_SIDE:,} a side")
    _check_memory(width * height * (_PEAK_BYTES_A_PIXEL[kind] + 2 * held_samples_per_pixel), name)


def _check_memory(needed: float, name: str) -> None:
    """Linux grants memory that it does not have, and then kills the process: on a small Pi, the kiosk."""
    if needed > _ALWAYS_FITS and _MEMORY_REPORT.exists():
        free = 1024 * int(_MEMORY_REPORT.read_text().partition("MemAvailable:")[2].split()[0])
        if needed > free:
            raise PhotoError(
                f"{name}: decoding it takes {needed / 1e6:.0f} MB and this machine has {free / 1e6:.0f} MB "
                "free; save it smaller, or as a JPEG that is not progressive"
            )
