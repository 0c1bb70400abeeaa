"""The photo formats that are read, how each is recognised, and how large it may be."""

import re
from pathlib import Path

from lesionscope.errors import PhotoError

SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".heic", ".heif", ".hif", ".avif", ".webp", ".bmp"}
    | {".tif", ".tiff", ".dcm"}
)
SIGNATURE_BYTES = 132
CAMERA_RAW = "a camera raw file"
# The first that fits names the file. DICOM may start like a TIFF, as Canon's raw files do.
_SIGNATURES = {
    "DICOM": rb".{128}DICM",
    CAMERA_RAW: rb"II\*\0.{4}CR|.{4}ftypcrx |IIR[OS]|MMOR|IIU\0|FUJIFILMCCD|FOVb|\0MRM|II.{4}HEAPCCDR",
    "JPEG": rb"\xff\xd8",
    "PNG": rb"\x89PNG",
    "AVIF": rb".{4}ftyp(.{4}){0,12}avi[fs]",
    "HEIF": rb".{4}ftyp(he|mi|msf1)",
    "WEBP": rb"RIFF.{4}WEBP",
    "BMP": rb"BM.{12}[\x0c-\x7c]\0\0\0",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "a GIF": rb"GIF8[79]a",
    "a JPEG XL image": rb"\xff\x0a|\0\0\0\x0cJXL ",
    "a JPEG 2000 image": rb"\xff\x4f\xff\x51|\0\0\0\x0cjP  ",
    "a JPEG XR image": rb"II\xbc",
    "a Photoshop file": rb"8BPS",
    "a GIMP file": rb"gimp xcf",
    "an HDR image": rb"v/1\x01|#\?R(ADIANCE|GBE)",
    "a Netpbm image": rb"P[1-7]\r?\n|P[1-6] \d+ \d+",
    "an SVG drawing": rb"(<\?xml.*)?<svg",
    "a PDF": rb"%PDF-",
    "a video": rb".{4}(ftyp|moov)|RIFF.{4}AVI |\x1aE\xdf\xa3",
    "a ZIP or an Office document": rb"PK\x03\x04",
}
# For each kind of first chunk: the width's byte, its bits, the bits on to the height, and what 0 stands for.
_WEBP_SIZE_FIELDS = {b"VP8 ": (26, 14, 16, 0), b"VP8L": (21, 14, 14, 1), b"VP8X": (24, 24, 24, 1)}

MAX_FILE_BYTES = 200_000_000
MAX_SIDE = 65_500
# Each keeps decoding within about 400 MB. Only JPEG decodes at reduced size.
MAX_MEGAPIXELS = {
    "JPEG": 210,
    "PNG": 52,
    "HEIF": 52,
    "AVIF": 24,
    "WEBP": 24,
    "BMP": 52,
    "TIFF": 52,
    "DICOM": 24,
}
_PEAK_BYTES_A_PIXEL = {
    "JPEG": 0,
    "PNG": 5,
    "HEIF": 7.5,
    "AVIF": 16,
    "WEBP": 16.5,
    "BMP": 8,
    "TIFF": 8,
    "DICOM": 16,
}
_IN_STRIPS_BYTES_A_PIXEL = 2.7  # the halved photo, and the copies that storing it takes
_MAX_HELD_MEGASAMPLES = 165  # of two bytes each: 110 megapixels with colour at half size, as phones save it
_ALWAYS_FITS = 32_000_000  # bytes
_MEMORY_REPORT = Path("/proc/meminfo")
_SMALL_MACHINE, _SMALL_MACHINES_SHARE = 2**29, 390_000_000  # which leaves a little for work beside decoding
_ceiling: int | None = None


class UnsupportedKindError(Exception):
    """A file that may well be intact, but is of a kind that is not read. The message names the kind."""


def format_of(start: bytes) -> str | None:
    """From a file's first `SIGNATURE_BYTES`: a key of `MAX_MEGAPIXELS`, or else its kind in words."""
    return next((kind for kind, pattern in _SIGNATURES.items() if re.match(pattern, start, re.DOTALL)), None)


def format_at(path: Path) -> str | None:
    """As `format_of`. None too for a file that cannot be opened, and for a pipe, which is not opened."""
    try:
        if path.is_file():
            with path.open("rb") as file:
                return format_of(file.read(SIGNATURE_BYTES))
    except OSError:
        pass
    return None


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


def check_pixels(
    size: tuple[int, int], kind: str, name: str, held_samples_per_pixel: float = 0, in_strips: bool = False
) -> None:
    (width, height), megapixels, subject = size, MAX_MEGAPIXELS[kind], kind
    if held_samples_per_pixel:
        megapixels, subject = int(_MAX_HELD_MEGASAMPLES / held_samples_per_pixel), "this progressive JPEG"
    too_large = f"{name}: {width}×{height} pixels is over the limit of"
    if width * height > megapixels * 10**6:
        raise PhotoError(f"{too_large} {megapixels} megapixels for {subject}")
    if max(size) > MAX_SIDE:
        raise PhotoError(f"{too_large} {MAX_SIDE:,} a side")
    bytes_a_pixel = _IN_STRIPS_BYTES_A_PIXEL if in_strips else _PEAK_BYTES_A_PIXEL[kind]
    _check_memory(width * height * (bytes_a_pixel + 2 * held_samples_per_pixel), name)


def share_a_small_machine() -> None:
    """From now on, refuses a photo that would take this process past 400 MB on a machine of 512."""
    global _ceiling
    if _MEMORY_REPORT.exists() and _reported(_MEMORY_REPORT, "MemTotal") <= _SMALL_MACHINE:
        _ceiling = _SMALL_MACHINES_SHARE


def _reported(path: Path, name: str) -> int:
    return 1024 * int(path.read_text().partition(f"{name}:")[2].split()[0])


def _check_memory(needed: float, name: str) -> None:
    """Linux grants memory that it does not have, and then kills the process: on a small Pi, the kiosk."""
    if needed > _ALWAYS_FITS and _MEMORY_REPORT.exists():
        free = _reported(_MEMORY_REPORT, "MemAvailable")
        if _ceiling:
            free = min(free, max(0, _ceiling - _reported(Path("/proc/self/status"), "VmRSS")))
        if needed > free:
            raise PhotoError(
                f"{name}: decoding it takes {needed / 1e6:.0f} MB and this machine has {free / 1e6:.0f} MB "
                "free; save it smaller, or as a JPEG that is not progressive"
            )
