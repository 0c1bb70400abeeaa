"""Decode as little of a JPEG as will do: at a reduced size, and holding only the rows that are needed."""

import io
import mmap
import struct

import numpy as np
from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

from lesionscope.imaging.orientation import Orientation

_REDUCTIONS = (1, 2, 4, 8)
_MAX_DECODED_PIXELS = 27_000_000  # only a panorama could ask for more
_MID_GREY = 128
_START_OF_SCAN = b"\xff\xda"
_PIECE_BYTES = 1 << 21  # the decoder is slower near the end of each piece that it is fed
_BLOCK_ROWS = 32  # colour is interpolated between rows, so the last block decoded is not exact
_PIECES_WHEN_FORGETTING = 16


class _JpegFile(JpegImageFile):
    def _read_dpi_from_exif(self) -> None:
        """Skipped: nothing needs the resolution, and damage to its tag would stop the file from opening."""


class _ForgetfulFile(_JpegFile):
    """Rows can only be decoded from the top. Those above `top` go back to the system as decoding passes."""

    def load_from(self, top: int) -> None:
        row_bytes = 4 * self.width  # as Pillow holds RGB
        self._memory = mmap.mmap(-1, row_bytes * self.height, mmap.MAP_PRIVATE)
        self._unwanted_bytes = row_bytes * top // mmap.PAGESIZE * mmap.PAGESIZE
        self.im = Image.frombuffer(
            "RGBX", self.size, np.frombuffer(self._memory, np.uint8), "raw", "RGBX", 0, 1
        ).im
        self.load()
        self._forget()

    def load_read(self, read_bytes: int) -> bytes:
        self._forget()
        return super().load_read(read_bytes)

    def _forget(self) -> None:
        self._memory.madvise(mmap.MADV_DONTNEED, 0, self._unwanted_bytes)


class Jpeg:
    def __init__(self, data: bytes) -> None:
        self._file, self._length = io.BytesIO(data), len(data)
        # Not Image.open, which also looks into the depth and gain maps that phones append.
        self.header = _JpegFile(self._file)
        self.orientation = Orientation.of(self.header)
        (width, height), components, header_end = self.header.size, self.header.layers, self._file.tell()
        # Searched backwards, since a thumbnail's own header comes first.
        self._height_at = data.rfind(struct.pack(">HHB", height, width, components), 0, header_end)
        in_first_scan = data[data.rfind(_START_OF_SCAN, 0, header_end) + 4]
        self._has_several_scans = "progressive" in self.header.info or in_first_scan < components

    @property
    def held_samples_per_pixel(self) -> float:
        """A file of several scans is held whole while it is decoded, at any size. Otherwise 0."""
        samples = [across * down for _, across, down, _ in self.header.layer]
        return sum(samples) / max(*samples, 1) if self._has_several_scans else 0

    def reduction_for(self, short_side: int) -> int:
        """The most that the picture may be divided by, for its shorter side to keep `short_side` pixels."""
        width, height = self.header.size
        enough = max((k for k in _REDUCTIONS if min(width, height) // k >= short_side), default=1)
        return max(enough, min(k for k in _REDUCTIONS if width * height <= _MAX_DECODED_PIXELS * k * k))

    def upright_size(self, reduction: int = 1) -> tuple[int, int]:
        width, height = self.orientation.upright_size(self.header.size)
        return -(-width // reduction), -(-height // reduction)

    def decode(self, reduction: int, top: int, bottom: int) -> Image.Image:
        """The reduced picture as it is stored. Only its rows from `top` to `bottom` may be used."""
        # Told that the picture is shorter, the decoder stops there.
        self._file.seek(self._height_at)
        self._file.write(struct.pack(">H", min(bottom * reduction + _BLOCK_ROWS, self.header.height)))
        self._file.seek(0)
        image = _ForgetfulFile(self._file) if top and self.header.mode == "RGB" else _JpegFile(self._file)
        image.draft(None, (image.width // reduction, image.height // reduction))
        if isinstance(image, _ForgetfulFile):
            image.decodermaxblock = self._length // _PIECES_WHEN_FORGETTING
            image.load_from(top)
            return image
        image.decodermaxblock = _PIECE_BYTES
        image.load()
        # Where the data ends early but is closed properly, as in a recovered file, the decoder fills in grey.
        reaches_the_end = bottom * reduction >= self.header.height
        if reaches_the_end and _is_filled_in(image, image.height - 1) and not _is_filled_in(image, 0):
            raise EOFError
        return image


def _is_filled_in(image: Image.Image, row: int) -> bool:
    return set(image.crop((0, row, image.width, row + 1)).tobytes()) == {_MID_GREY}
