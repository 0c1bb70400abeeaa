"""Decode as little of a JPEG as will do: at a reduced size, and holding only the rows that are needed."""

import io
import mmap
import re
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

from lesionscope.imaging.formats import UnsupportedKindError
from lesionscope.imaging.orientation import Orientation

_REDUCTIONS = (1, 2, 4, 8)
_MAX_DECODED_PIXELS = 27_000_000  # only a panorama could ask for more
_MID_GREY = 128
_MARKER = re.compile(rb"\xff[\xc0-\xcf\xd9-\xfe]")  # those that start a segment
_ENDS_A_SCAN = re.compile(rb"\xff[^\0\xd0-\xd7\xff]")
_START_OF_SCAN, _END_MARKER = 0xDA, b"\xff\xd9"
_HUFFMAN_FRAMES, _ARITHMETIC_FRAMES = (0xC0, 0xC1, 0xC2), (0xC9, 0xCA)
_OTHER_FRAMES = {
    **dict.fromkeys((0xC3, 0xCB), "a lossless JPEG"),
    **dict.fromkeys((0xC5, 0xC6, 0xC7, 0xCD, 0xCE, 0xCF), "a hierarchical JPEG"),
    0xF7: "a JPEG-LS image",
}
_NOISE = bytes(number * 37 % 255 for number in range(256))  # with no marker in it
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
        with suppress(AttributeError, OSError):  # where there are huge pages, they spare thousands of faults
            self._memory.madvise(mmap.MADV_HUGEPAGE)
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
        segments = _segments(data)
        frame, self._height_at = _frame_header(segments)
        self._is_arithmetic = frame in _ARITHMETIC_FRAMES
        # Not Image.open, which also looks into the depth and gain maps that phones append.
        self.header = _JpegFile(self._file)
        self.orientation = Orientation.of(self.header)
        in_first_scan = next((body[0] for marker, _, body in segments if marker == _START_OF_SCAN), 0)
        self._has_several_scans = "progressive" in self.header.info or in_first_scan < self.header.layers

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
        try:
            return self._decode(reduction, top, bottom)
        except OSError:
            if not self._restore_end_marker():
                raise
        return self._decode(reduction, top, bottom)

    def _restore_end_marker(self) -> bool:
        """Close the file after its last scan, if every pixel is there. Some phones leave the marker out."""
        data = self._file.getvalue()
        if (end := _end_of_scans(data, self.header.layers, "progressive" in self.header.info)) is None:
            return False
        # A decoder that has run out of data goes on into what follows, so noise there changes the picture.
        # Later scans add only fine detail, which a reduced picture would not show.
        reduction = self.reduction_for(min(self.header.size) if self._has_several_scans else 1)
        checksums = set()
        for padding in (_NOISE, b""):
            self._file = io.BytesIO(data[:end] + padding + _END_MARKER)
            checksums.add(zlib.crc32(self._decode(reduction, 0, self.header.height).tobytes()))
        if len(checksums) > 1:
            self._file = io.BytesIO(data)
        return len(checksums) == 1

    def _decode(self, reduction: int, top: int, bottom: int) -> Image.Image:
        # Told that the picture is shorter, the decoder stops there.
        self._file.seek(self._height_at)
        self._file.write(struct.pack(">H", min(bottom * reduction + _BLOCK_ROWS, self.header.height)))
        self._file.seek(0)
        in_pieces = not self._is_arithmetic  # whose decoder cannot wait for more data
        image = (
            _ForgetfulFile(self._file)
            if top and in_pieces and self.header.mode == "RGB"
            else _JpegFile(self._file)
        )
        image.draft(None, (image.width // reduction, image.height // reduction))
        if isinstance(image, _ForgetfulFile):
            image.decodermaxblock = self._length // _PIECES_WHEN_FORGETTING
            image.load_from(top)
            return image
        image.decodermaxblock = _PIECE_BYTES if in_pieces else self._length
        image.load()
        # Where the data ends early but is closed properly, as in a recovered file, the decoder fills in grey.
        reaches_the_end = bottom * reduction >= self.header.height
        if reaches_the_end and _is_filled_in(image, image.height - 1) and not _is_filled_in(image, 0):
            raise EOFError
        return image


def _segments(data: bytes) -> Iterator[tuple[int, int, bytes]]:
    """Each marker, where it stands, and what it holds."""
    at = 0
    while found := _MARKER.search(data, at):
        body = found.end() + 2
        at = max(body, found.end() + int.from_bytes(data[found.end() : body]))
        yield found[0][1], found.start(), data[body:at]


def _frame_header(segments: Iterator[tuple[int, int, bytes]]) -> tuple[int, int]:
    """The marker that says how the picture is coded, and where the picture's height stands."""
    for marker, at, body in segments:
        if marker in _OTHER_FRAMES:
            raise UnsupportedKindError(_OTHER_FRAMES[marker])
        if marker in _HUFFMAN_FRAMES + _ARITHMETIC_FRAMES:
            if body[0] == 12:
                raise UnsupportedKindError("a 12-bit JPEG")
            return marker, at + 5
    raise EOFError


def _end_of_scans(data: bytes, components: int, progressive: bool) -> int | None:
    """Where the scan ends that brings the last bit of the last coefficient. None if there is no such scan."""
    finished: set[tuple[int, int]] = set()
    for marker, at, body in _segments(data):
        if marker == _START_OF_SCAN:
            first, last, bits = body[-3:] if progressive else (0, 63, 0)
            if not bits & 0x0F:
                finished |= {(channel, n) for channel in body[1:-3:2] for n in range(first, last + 1)}
            if len(finished) == 64 * components:
                end = _ENDS_A_SCAN.search(data, at + 4 + len(body))
                return end.start() if end else len(data)
    return None


def _is_filled_in(image: Image.Image, row: int) -> bool:
    return set(image.crop((0, row, image.width, row + 1)).tobytes()) == {_MID_GREY}
