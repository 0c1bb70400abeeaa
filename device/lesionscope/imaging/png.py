"""Decode a large PNG at half its size, a strip at a time. Pillow would hold four bytes for every pixel."""

import io
import struct
import zlib
from collections.abc import Iterator
from typing import BinaryIO

from PIL import Image

from lesionscope.imaging.colour_spaces import plain_rgb

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_PIECE_BYTES = 1 << 18


def can_be_halved(start: bytes, image: Image.Image) -> bool:
    """From the file's first bytes: whether it is an ordinary photo, of 8-bit colour and not interlaced."""
    return (
        start[24] == 8
        and image.mode in ("RGB", "RGBA")
        and not start[28]
        and "transparency" not in image.info
    )


def halved(file: BinaryIO, image: Image.Image) -> Image.Image:
    """In RGB, as stored, and with the file's metadata. `image` is the open file, which is never loaded."""
    (width, height), stride = image.size, 1 + image.width * len(image.mode)
    half, rows = Image.new("RGB", (-(-width // 2), -(-height // 2))), 2 * max(1, _PIECE_BYTES // width)
    others: list[bytes] = []
    place = file.tell()
    pieces, inflater = _pixel_data(file, others), zlib.decompressobj()
    above = bytes(
        stride
    )  # a row is stored as its difference from the one above, so each strip begins with that
    try:
        for top in range(0, height, rows):
            count, data = min(rows, height - top), bytearray(above)
            while (lacking := (count + 1) * stride - len(data)) > 0:
                more = inflater.decompress(inflater.unconsumed_tail, lacking)
                if not more and inflater.eof:
                    raise EOFError
                data += more or inflater.decompress(inflater.unconsumed_tail + next(pieces), lacking)
            strip = Image.frombytes(image.mode, (width, count + 1), zlib.compress(data, 0), "zip", image.mode)
            above = b"\0" + strip.crop((0, count, width, count + 1)).tobytes()
            half.paste(plain_rgb(strip.crop((0, 1, width, count + 1))).reduce(2), (0, top // 2))
        for piece in (b"", *pieces):  # on to the pixels' checksum, and any metadata that follows them
            inflater.decompress(inflater.unconsumed_tail + piece, _PIECE_BYTES)
        if not inflater.eof:
            raise EOFError
    except (StopIteration, zlib.error) as error:
        raise EOFError from error
    half.info = _metadata(others)
    file.seek(place)
    return half


def _pixel_data(file: BinaryIO, others: list[bytes]) -> Iterator[bytes]:
    """The compressed pixels. Each chunk that may hold an orientation is added to `others`, whole."""
    file.seek(len(_SIGNATURE))
    while len(head := file.read(8)) == 8 and head[4:] != b"IEND":
        length, kind = struct.unpack(">I4s", head)
        end = file.tell() + length + 4
        if kind == b"IDAT":
            while length and (piece := file.read(min(length, _PIECE_BYTES))):
                length -= len(piece)
                yield piece
        elif kind in (b"eXIf", b"tEXt", b"zTXt", b"iTXt") and end <= _size(file):
            others.append(head + file.read(length + 4))
        file.seek(end)


def _size(file: BinaryIO) -> int:
    here, size = file.tell(), file.seek(0, io.SEEK_END)
    file.seek(here)
    return size


def _metadata(chunks: list[bytes]) -> dict[str | tuple[int, int], object]:
    """Pillow reads it only along with the pixels, so it is given those of a single dot."""
    dot = io.BytesIO()
    Image.new("RGB", (1, 1)).save(dot, "PNG")
    body, end = dot.getvalue()[:-12], dot.getvalue()[-12:]
    with Image.open(io.BytesIO(b"".join([body, *chunks, end]))) as image:
        image.load()
        return dict(image.info)
