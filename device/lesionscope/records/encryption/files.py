"""A stored photo's file: its contents, sealed once there is a key, and then a checksum that needs no key."""

import hashlib
import io
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from cryptography.exceptions import InvalidTag

from lesionscope.errors import LesionscopeError
from lesionscope.records.encryption import sealing
from lesionscope.records.encryption.vault import Vault

_MARK = b"lesionscope sha256 "
_TRAILER_BYTES = len(_MARK) + 32


def packed(
    name: str, pieces: Iterable[bytes], public: bytes | None, is_sound: bool = True
) -> Iterator[bytes]:
    """The checksum covers the name, so that one photo cannot pass for another."""
    checksum = hashlib.sha256(name.encode())
    for piece in sealing.seal_file(pieces, public) if public else pieces:
        checksum.update(piece)
        yield piece
    yield _MARK + (checksum.digest() if is_sound else bytes(32))


def checked(name: str, data: bytes) -> tuple[bytes, bool | None]:
    """The file without its checksum, and whether that fits. None for one from an earlier release."""
    body, trailer = data[:-_TRAILER_BYTES], data[-_TRAILER_BYTES:]
    if not trailer.startswith(_MARK):
        return data, False if is_sealed(data) else None
    return body, trailer == _MARK + hashlib.sha256(name.encode() + body).digest()


def is_sealed(start: bytes) -> bool:
    return start.startswith(sealing.FILE_START)


def unpacked(name: str, data: bytes, vault: Vault) -> bytes | None:
    """None if it is damaged."""
    body, fits = checked(name, data)
    if fits is False:
        return None
    if not is_sealed(body):
        return body
    if not (public := vault.keyring.public) or not body.startswith(sealing.file_start(public)):
        return None
    try:
        return b"".join(sealing.unseal_file(io.BytesIO(body), len(body), vault.private))
    except InvalidTag:
        return None


def decrypt_file(source: Path, target: BinaryIO, vault: Vault) -> None:
    """For a file of any size, such as a database that was set aside."""
    with source.open("rb") as file:
        if not is_sealed(os.pread(file.fileno(), len(sealing.FILE_START), 0)):
            raise LesionscopeError(f"{source}: not encrypted")
        try:
            target.writelines(
                sealing.unseal_file(file, source.stat().st_size - _TRAILER_BYTES, vault.private)
            )
        except InvalidTag:
            raise LesionscopeError(f"{source}: damaged, or from another kiosk") from None
