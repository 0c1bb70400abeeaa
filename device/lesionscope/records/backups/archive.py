"""A backup's file: named members in a tar stream, encrypted and authenticated under a passphrase."""

import io
import secrets
import tarfile
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

from cryptography.cobblestone import Cobblestone128Decryptor, Cobblestone128Encryptor
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from lesionscope.errors import LesionscopeError

MIN_PASSPHRASE_LENGTH = 12
Member = tuple[str, bytes]
_KIND, _FIRST_LINE = b"lesionscope backup ", b"lesionscope backup 1\n"
_SALT_BYTES = 16
_COMMITMENT_BYTES = 56  # how the cipher's output starts; only the right key fits it
_CHUNK_BYTES = 1 << 16


class BackupError(LesionscopeError):
    """A backup that cannot be made, read or restored."""


def write_archive(file: BinaryIO, passphrase: str, members: Iterable[Member]) -> None:
    if len(passphrase) < MIN_PASSPHRASE_LENGTH:
        raise BackupError(f"a passphrase needs at least {MIN_PASSPHRASE_LENGTH} characters")
    header = _FIRST_LINE + secrets.token_bytes(_SALT_BYTES)
    cipher = Cobblestone128Encryptor(_key(passphrase, header), header)
    file.write(header)
    # Put together here, because tarfile keeps a note of every member in memory.
    for name, data in members:
        entry = tarfile.TarInfo(name)
        entry.size, entry.mode = len(data), 0o600
        for piece in (entry.tobuf(), data, bytes(-len(data) % tarfile.BLOCKSIZE)):
            file.write(cipher.update(piece))
    file.write(cipher.update(bytes(2 * tarfile.BLOCKSIZE)) + cipher.finalize())


def read_archive(path: Path, passphrase: str) -> Iterator[Member]:
    """Each member is authentic when it is yielded, but only the last step shows that none is missing."""
    with path.open("rb") as file:
        header = file.read(len(_FIRST_LINE) + _SALT_BYTES)
        if not header.startswith(_FIRST_LINE):
            is_newer = header.startswith(_KIND) and len(header) > len(_FIRST_LINE)
            raise BackupError(
                f"{path}: {'from a newer lesionscope' if is_newer else 'not a lesionscope backup'}"
            )
        cipher = Cobblestone128Decryptor(_key(passphrase, header), header)
        try:
            cipher.update(file.read(_COMMITMENT_BYTES))
        except InvalidTag:
            raise BackupError(f"{path}: wrong passphrase, or the start of the file is damaged") from None
        try:
            with (
                io.BufferedReader(_Decrypted(file, cipher)) as plain,
                tarfile.open(None, "r|", plain) as archive,
            ):
                while entry := archive.next():
                    yield entry.name, (archive.extractfile(entry) or io.BytesIO()).read()
                    archive.members.clear()  # type: ignore[attr-defined]
                plain.read()
        except (InvalidTag, tarfile.TarError) as error:
            raise BackupError(f"{path}: the backup is cut short or damaged") from error


class _Decrypted(io.RawIOBase):
    def __init__(self, file: BinaryIO, cipher: Cobblestone128Decryptor) -> None:
        self._file, self._cipher, self._plain, self._ended = file, cipher, io.BytesIO(), False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not (count := self._plain.readinto(buffer)) and not self._ended:
            self._ended = not (chunk := self._file.read(_CHUNK_BYTES))
            self._plain = io.BytesIO(self._cipher.update(chunk) if chunk else self._cipher.finalize())
        return count


def _key(passphrase: str, header: bytes) -> bytes:
    """It takes 64 MB, which a 512 MB Pi can spare. Keyboards differ in how they spell an accent."""
    typed = unicodedata.normalize("NFKC", passphrase).encode(errors="surrogateescape")
    return Scrypt(header[len(_FIRST_LINE) :], length=16, n=2**16, r=8, p=2).derive(typed)
