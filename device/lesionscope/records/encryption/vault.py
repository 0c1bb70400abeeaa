"""A data folder's encryption. Sealing needs no secret; opening needs one, given since the start."""

import re
import secrets
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from functools import lru_cache
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from lesionscope.causes import N_
from lesionscope.errors import LesionscopeError
from lesionscope.records.encryption import sealing
from lesionscope.records.encryption.keyring import RANDOM_COST, Keyring, KeyringFile, Slot
from lesionscope.records.record import searchable

LOCKED = N_(
    "Photos, notes and phone numbers are encrypted, and this account has no key yet. "
    "A supervisor must sign in once first, or give the recovery code."
)
_CODE_LETTERS, _CODE_LENGTH = "0123456789ABCDEFGHJKMNPQRSTVWXYZ", 24  # Crockford's; 120 bits
_SEARCHED_NOTES = 20_000  # kept open, since each takes a key exchange


class LockedError(LesionscopeError):
    """Something encrypted is wanted, and no secret has opened the key."""

    def __init__(self, message: str = LOCKED) -> None:
        super().__init__(message)


class Vault:
    def __init__(self, folder: Path, errors: Callable[[Path], AbstractContextManager[None]]) -> None:
        """`errors` turns what the disk raises into the caller's kind of error."""
        self.folder, self._errors, self._file = folder, errors, KeyringFile(folder)
        self._private: X25519PrivateKey | None = None
        self._searchable = lru_cache(_SEARCHED_NOTES)(lambda sealed: searchable(self.open_text(sealed)))

    @property
    def keyring(self) -> Keyring:
        with self._errors(self.folder):
            return self._file.read()

    @property
    def is_locked(self) -> bool:
        return self._private is None and self.keyring.public is not None

    @property
    def private(self) -> X25519PrivateKey:
        if self._private is None:
            raise LockedError
        return self._private

    def require_unlocked(self) -> None:
        if self.is_locked:
            raise LockedError

    def seal_text(self, text: str) -> str:
        """As it is to be stored. Call it in the transaction that stores it, or a conversion could miss it."""
        if text and not sealing.SEALED_TEXT.fullmatch(text) and (public := self.keyring.public):
            return sealing.seal_text(text, public)
        return text

    def open_text(self, stored: str) -> str:
        """Text that is damaged becomes one replacement character."""
        if not sealing.SEALED_TEXT.fullmatch(stored):
            return stored
        self.require_unlocked()
        try:
            return sealing.unseal_text(stored, self.private)
        except (InvalidTag, ValueError, LockedError):  # the last: its key has been lost
            return "\ufffd"

    def opened_search_text(self, stored: str) -> str:
        """A record's, with its note opened. While locked, only its person code."""
        return sealing.SEALED_TEXT.sub(
            lambda note: self._searchable(note[0]) if self._private else "", stored
        )

    def start(self, supervisors: Collection[str]) -> bool:
        """Makes the key and the recovery code, if there is none yet and one of these slots can hold it."""
        if self.keyring.public or not self.keyring.accounts.keys() & supervisors:
            return False
        private = X25519PrivateKey.generate()
        with self.changing() as keyring:
            if keyring.public:
                return False
            keyring.public = private.public_key().public_bytes_raw()
            _set_recovery_code(keyring)
            _hand_out(private, keyring)
        self._private = private
        return True

    def unlock(self, slot: Slot | None, secret: str) -> bool:
        """Whether the secret opens the slot."""
        if not (slot and slot.key):
            return False
        try:
            key = sealing.unseal(slot.key, slot.private(secret), "key")
        except InvalidTag:
            return False
        self._private = X25519PrivateKey.from_private_bytes(key)
        return True

    def unlock_with_code(self, typed: str) -> bool:
        return self.unlock(self.keyring.recovery, _plain_code(typed))

    def unlock_with_any(self, secret: str) -> bool:
        """With the recovery code, or any account's token or password."""
        slots = sorted(self.keyring.accounts.values(), key=lambda slot: slot.cost)
        return self.unlock_with_code(secret) or any(self.unlock(slot, secret) for slot in slots)

    def add_slots(self, slots: Mapping[str, Slot]) -> None:
        """While locked they stay empty, and are filled at the next change after an unlocking."""
        with self.changing() as keyring:
            keyring.accounts = dict(slots) | keyring.accounts

    @property
    def code_to_show(self) -> str:
        """The recovery code, until it has been written down. Empty while locked."""
        return self.open_text(self.keyring.code_to_show) if self._private else ""

    def confirm_code(self) -> None:
        with self.changing() as keyring:
            keyring.code_to_show = ""

    def replace_code(self) -> None:
        self.require_unlocked()
        with self.changing() as keyring:
            _set_recovery_code(keyring)

    @contextmanager
    def changing(self) -> Iterator[Keyring]:
        with self._errors(self.folder), self._file.changing() as keyring:
            yield keyring
            if self._private:
                _hand_out(self._private, keyring)


def _hand_out(private: X25519PrivateKey, keyring: Keyring) -> None:
    for slot in (*keyring.accounts.values(), keyring.recovery):
        if slot and not slot.key:
            slot.key = sealing.seal(private.private_bytes_raw(), slot.public, "key")


def _set_recovery_code(keyring: Keyring) -> None:
    if keyring.public:
        code = "".join(secrets.choice(_CODE_LETTERS) for _ in range(_CODE_LENGTH))
        keyring.recovery = Slot.new(code, RANDOM_COST)
        keyring.code_to_show = sealing.seal_text("-".join(re.findall("....", code)), keyring.public)


def _plain_code(typed: str) -> str:
    """Handwriting does not tell O from 0, nor I and L from 1."""
    return re.sub(r"[\W_]", "", typed.upper()).translate(str.maketrans("OIL", "011"))
