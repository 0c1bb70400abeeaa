"""Encrypting to a public key: short things with HPKE, and files with Cobblestone under a sealed key."""

import re
import secrets
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from cryptography.cobblestone import Cobblestone128Decryptor, Cobblestone128Encryptor
from cryptography.hazmat.primitives import hpke
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey

FILE_START = b"lesionscope sealed 1\n"
SEALED_TEXT = re.compile("\x02[A-Za-z0-9+/=]{64,}")  # nobody can type its first character
_SUITE = hpke.Suite(hpke.KEM.X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.CHACHA20_POLY1305)
_KEY_NAME_BYTES, _SEALED_KEY_BYTES = 8, 64
CHUNK_BYTES = 1 << 20


def seal(data: bytes, public: bytes, purpose: str) -> bytes:
    return _SUITE.encrypt(data, X25519PublicKey.from_public_bytes(public), f"lesionscope {purpose}".encode())


def unseal(data: bytes, private: X25519PrivateKey, purpose: str) -> bytes:
    """Raises InvalidTag."""
    return _SUITE.decrypt(data, private, f"lesionscope {purpose}".encode())


def seal_text(text: str, public: bytes) -> str:
    return "\x02" + b64encode(seal(text.encode(errors="surrogatepass"), public, "text")).decode()


def unseal_text(sealed: str, private: X25519PrivateKey) -> str:
    """Raises InvalidTag or ValueError."""
    return unseal(b64decode(sealed[1:]), private, "text").decode(errors="surrogatepass")


def file_start(public: bytes) -> bytes:
    """How every file that is sealed to this key begins."""
    return FILE_START + public[:_KEY_NAME_BYTES]


def seal_file(pieces: Iterable[bytes], public: bytes) -> Iterator[bytes]:
    key = secrets.token_bytes(16)
    yield file_start(public) + seal(key, public, "file")
    cipher = Cobblestone128Encryptor(key, FILE_START)
    yield from map(cipher.update, pieces)
    yield cipher.finalize()


def unseal_file(file: BinaryIO, size: int, private: X25519PrivateKey) -> Iterator[bytes]:
    """Reads `size` bytes. Raises InvalidTag."""
    header = file.read(len(FILE_START) + _KEY_NAME_BYTES + _SEALED_KEY_BYTES)
    cipher = Cobblestone128Decryptor(unseal(header[-_SEALED_KEY_BYTES:], private, "file"), FILE_START)
    for left in range(size - len(header), 0, -CHUNK_BYTES):
        yield cipher.update(file.read(min(left, CHUNK_BYTES)))
    yield cipher.finalize()
