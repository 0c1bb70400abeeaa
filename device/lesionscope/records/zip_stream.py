"""Write a ZIP as a stream, in flat memory.

`zipfile` and the streaming libraries keep every member's directory entry in memory until the end, which
grows with the number of photos. Here a large directory waits in a temporary file. The layout is ZIP64, for
any number of members of under 4 GB each.
"""

import struct
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

_VERSION, _MADE_ON_UNIX = 45, 3 << 8
_SIZES_FOLLOW_AND_UTF8_NAMES = 0x0808
_DEFLATE = 8
_FIRST_OF_1980 = 0x21  # a fixed date: the kiosk's clock may be before what ZIP can hold
_PRIVATE_FILE = 0o100600 << 16
_SEE_ZIP64 = 0xFFFFFFFF
_IN_MEMORY_BYTES = 8_000_000  # about 70,000 photos, so that an export works on a full or read-only disk
_COMMON = struct.pack("<5H", _VERSION, _SIZES_FOLLOW_AND_UTF8_NAMES, _DEFLATE, 0, _FIRST_OF_1980)


def zip_stream(members: Iterable[tuple[str, Iterable[bytes]]], scratch_folder: Path) -> Iterator[bytes]:
    offset = count = 0
    with tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES, dir=str(scratch_folder)) as directory:
        for path, chunks in members:
            name = path.encode()
            header = b"PK\3\4" + _COMMON + struct.pack("<3I2H", 0, 0, 0, len(name), 0) + name
            yield header
            compressor = zlib.compressobj(0 if path.endswith(".jpg") else 3, wbits=-15)
            checksum = size = packed_size = 0
            for chunk in chunks:
                packed = compressor.compress(chunk)
                checksum, size = zlib.crc32(chunk, checksum), size + len(chunk)
                packed_size += len(packed)
                yield packed
            packed = compressor.flush()
            packed_size += len(packed)
            sizes = struct.pack("<3I", checksum, packed_size, size)
            yield packed + b"PK\7\10" + sizes

            place = struct.pack("<2HQ", 1, 8, offset)
            directory.write(b"PK\1\2" + struct.pack("<H", _MADE_ON_UNIX | _VERSION) + _COMMON + sizes)
            directory.write(struct.pack("<5H2I", len(name), len(place), 0, 0, 0, _PRIVATE_FILE, _SEE_ZIP64))
            directory.write(name + place)
            offset += len(header) + packed_size + 4 + len(sizes)
            count += 1

        length = directory.tell()
        directory.seek(0)
        while chunk := directory.read(1 << 16):
            yield chunk
    yield b"PK\6\6" + struct.pack("<Q2H2I4Q", 44, _VERSION, _VERSION, 0, 0, count, count, length, offset)
    yield b"PK\6\7" + struct.pack("<IQI", 0, offset + length, 1)
    yield b"PK\5\6" + struct.pack("<4H2IH", 0, 0, 0xFFFF, 0xFFFF, _SEE_ZIP64, _SEE_ZIP64, 0)
