"""The kiosk's public key, and its private key as sealed for each password, token and recovery code.

Each secret gives a key pair of its own. So the kiosk's key can be handed to an account whose secret is not
at hand. The keyring is apart from the database, and there are two copies, since no photo opens without it.
"""

import hashlib
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from pathlib import Path
from typing import Literal, Self

from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt
from msgspec import Struct, json

from lesionscope.errors import LesionscopeError
from lesionscope.files import locked, private_folder, wiped_if_replaced, write_private

PASSWORD_COST, RANDOM_COST = 2**15, 2  # scrypt's N: as for a password's hash, and for what cannot be guessed
_COPIES = ("1.keyring", "2.keyring")


class Slot(Struct):
    salt: bytes
    cost: int
    public: bytes
    key: bytes | None = None  # the kiosk's private key, sealed to `public`

    @classmethod
    def new(cls, secret: str, cost: int) -> Self:
        slot = cls(secrets.token_bytes(16), cost, b"")
        slot.public = slot.private(secret).public_key().public_bytes_raw()
        return slot

    def private(self, secret: str) -> X25519PrivateKey:
        seed = Scrypt(self.salt, length=32, n=self.cost, r=8, p=1).derive(
            secret.encode(errors="surrogatepass")
        )
        return X25519PrivateKey.from_private_bytes(seed)


class Keyring(Struct):
    format: Literal[1] = 1
    accounts: dict[str, Slot] = {}  # by `slot_name`
    public: bytes | None = None  # None until there is a supervisor
    recovery: Slot | None = None
    code_to_show: str = ""  # the recovery code, sealed, until someone has written it down
    converted: bool = False  # whether all that was stored before has been encrypted


def slot_name(secret_hash: str) -> str:
    """A new password has a new slot, so the old one works until the database has taken the change."""
    return hashlib.sha256(secret_hash.encode()).hexdigest()[:32]


class KeyringFile:
    def __init__(self, data_folder: Path) -> None:
        self._folder = data_folder / "keys"
        self._known = b"", Keyring()

    def read(self) -> Keyring:
        """The first sound copy. Raises OSError if a copy that may be sound cannot be read."""
        fault = None
        for name in _COPIES:
            try:
                text = (self._folder / name).read_bytes()
            except FileNotFoundError:
                continue
            except OSError as error:
                fault = error
                continue
            if text and text == self._known[0]:
                return self._known[1]
            if text == _with_checksum(body := text.partition(b"\n")[0]):
                try:
                    self._known = text, (keyring := json.decode(body, type=Keyring))
                except ValueError as error:
                    raise LesionscopeError(f"{self._folder}: written by a newer lesionscope") from error
                return keyring
        if fault:
            raise fault
        return self._known[1]

    @contextmanager
    def changing(self) -> Iterator[Keyring]:
        """One process at a time. It also mends a damaged copy."""
        with locked(private_folder(self._folder)):
            keyring = deepcopy(self.read())
            yield keyring
            text = _with_checksum(json.encode(keyring))
            for path in (self._folder / name for name in _COPIES):
                path.with_name(f"{path.name}.draft").unlink(missing_ok=True)
                if not self._known[0] and path.exists():  # both are damaged, and may yet be pieced together
                    path.rename(path.with_suffix(f".{secrets.token_hex(4)}.damaged"))
                with suppress(OSError):
                    if path.read_bytes() == text:
                        continue
                with wiped_if_replaced(path):
                    write_private(path, text)


def _with_checksum(body: bytes) -> bytes:
    return b"%s\n%s\n" % (body, hashlib.sha256(body).hexdigest().encode())
