"""People who sign in and programs that hold a token. Only hashes of their secrets are kept.

Each account also has a slot in the keyring. The slot is written before the account, and removed after it.
"""

import hashlib
import secrets
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Literal

from werkzeug.security import check_password_hash, generate_password_hash

from lesionscope.causes import N_
from lesionscope.errors import LesionscopeError
from lesionscope.records.database import Database, StorageError
from lesionscope.records.encryption import keyring
from lesionscope.records.encryption.keyring import Slot, slot_name
from lesionscope.records.record import fold

ROLES = ("viewer", "reviewer", "operator", "supervisor")
MIN_PASSWORD_LENGTH = 8
_MAX_NAME_LENGTH = 40
_NAME_SIGNS = (
    " .@_-'’·・\u0f0b\u200c\u200d"  # the last three part or join letters in Tibetan, Persian and Sinhala
)
Kind = Literal["users", "tokens"]


class AccountError(LesionscopeError):
    """A name, role or password that cannot be used. `template` can be translated and filled with `values`."""

    def __init__(self, template: str, **values: object) -> None:
        super().__init__(template.format(**values))
        self.template, self.values = template, values


@dataclass(frozen=True)
class Account:
    name: str
    role: str
    secret_hash: str  # so a changed password makes a different account, which ends its sign-ins
    maker: str = ""  # the user with whom a token ends; empty for one that belongs to the kiosk


class Accounts:
    def __init__(self, database: Database) -> None:
        self._database, self._vault = database, database.vault

    def all(self, kind: Kind) -> list[Account]:
        return [Account(*row) for row in self._database.query(f"SELECT * FROM {kind} ORDER BY name")]

    def find(self, kind: Kind, name: str) -> Account | None:
        rows = self._database.query(f"SELECT * FROM {kind} WHERE name = ?", (fold(name),))
        return Account(*rows[0]) if rows else None

    def has_supervisor(self) -> bool:
        return bool(self._supervisors())

    def add_user(self, name: str, role: str, password: str) -> Account:
        return self._add("users", name, role, _hash_password(password), _slot("users", password))

    def add_token(self, name: str, role: str, maker: str = "") -> str:
        """Returns the token, which cannot be shown again."""
        token = "ls_" + secrets.token_urlsafe(32)
        self._add("tokens", name, role, _hash_token(token), _slot("tokens", token), maker)
        return token

    def set_password(self, name: str, password: str) -> None:
        """Raises LockedError if the user would lose the key by it."""
        secret_hash, slot = _hash_password(password), _slot("users", password)
        with self._database.transaction():
            if self.holds_key(user := self._existing("users", name)):
                self._vault.require_unlocked()
            self._vault.add_slots({slot_name(secret_hash): slot})
            self._database.query("UPDATE users SET secret_hash = ? WHERE name = ?", (secret_hash, user.name))
        self.tidy_slots()

    def holds_key(self, account: Account) -> bool:
        slot = self._vault.keyring.accounts.get(slot_name(account.secret_hash))
        return bool(slot and slot.key)

    def start_encryption(self) -> bool:
        """Whether this call started it. That takes a supervisor whose password this release has seen."""
        return self._vault.start({slot_name(user.secret_hash) for user in self._supervisors()})

    def tidy_slots(self) -> None:
        """Drops those of secrets that have ended, and fills the empty ones if the vault is unlocked."""
        with self._database.transaction(), self._vault.changing() as ring:
            # After damage to the database, the slots wait for their accounts to be restored.
            if not ring.public or any(map(self.holds_key, self._supervisors())):
                live = self._slot_names()
                ring.accounts = {name: slot for name, slot in ring.accounts.items() if name in live}

    def tokens_of(self, maker: str) -> list[str]:
        """The names of a user's tokens, or with "" of the kiosk's own."""
        return [token.name for token in self.all("tokens") if token.maker == fold(maker)]

    def remove(self, kind: Kind, name: str) -> list[str]:
        """Returns the names of the tokens that ended with a user."""
        with self._database.transaction():
            account = self._existing(kind, name)
            self._database.query(f"DELETE FROM {kind} WHERE name = ?", (account.name,))
            if kind == "users" and account.role == "supervisor" and not self.has_supervisor():
                raise AccountError(N_("{name} is the only supervisor; add another first"), name=account.name)
            held_it = kind == "users" and account.role == "supervisor" and self.holds_key(account)
            if held_it and not any(map(self.holds_key, self._supervisors())):
                problem = N_("{name} is the only supervisor who holds the key; another must sign in first")
                raise AccountError(problem, name=account.name)
            ended = self.tokens_of(account.name) if kind == "users" else []
            for token in ended:
                self._database.query("DELETE FROM tokens WHERE name = ?", (token,))
        self.tidy_slots()
        return ended

    def check_password(self, name: str, password: str) -> Account | None:
        user = self.find("users", name)
        # An unknown name takes as long as a known one, so that timing does not reveal names.
        matches = check_password_hash(user.secret_hash if user else _decoy_hash(), password)
        return self._admit("users", user, password) if user and matches else None

    def check_token(self, token: str) -> Account | None:
        rows = self._database.query("SELECT * FROM tokens WHERE secret_hash = ?", (_hash_token(token),))
        return self._admit("tokens", Account(*rows[0]), token) if rows else None

    def _admit(self, kind: Kind, account: Account, secret: str) -> Account:
        """Unlocks the vault if the account holds the key. One from an earlier release gets its slot."""
        with suppress(StorageError):  # a full or read-only disk keeps nobody out
            slots, name = self._vault.keyring.accounts, slot_name(account.secret_hash)
            if name not in slots:
                self._vault.add_slots({name: _slot(kind, secret)})
            elif self._vault.is_locked:
                if self._vault.unlock(slots[name], secret):
                    self.tidy_slots()
            elif self._vault.keyring.public and not slots[name].key:
                self.tidy_slots()
        return account

    def _supervisors(self) -> list[Account]:
        return [user for user in self.all("users") if user.role == "supervisor"]

    def _slot_names(self) -> set[str]:
        return {slot_name(account.secret_hash) for account in (*self.all("users"), *self.all("tokens"))}

    def _add(
        self, kind: Kind, name: str, role: str, secret_hash: str, slot: Slot, maker: str = ""
    ) -> Account:
        account = Account(fold(name), role, secret_hash, maker)
        if not _is_a_name(account.name):
            raise AccountError(N_("a name has 1 to 40 letters, digits, spaces or the signs . @ _ - '"))
        if role not in ROLES:
            raise AccountError(
                "unknown role {role!r}; choose from {roles}", role=role, roles=", ".join(ROLES)
            )
        values = ":name, :role, :secret_hash" + (", :maker" if kind == "tokens" else "")
        with self._database.transaction():
            if self.find(kind, name):
                raise AccountError(N_("the name {name} is taken"), name=account.name)
            if maker:
                self._existing("users", maker)
            self._vault.add_slots({slot_name(secret_hash): slot})
            self._database.query(f"INSERT INTO {kind} VALUES ({values})", vars(account))
        return account

    def _existing(self, kind: Kind, name: str) -> Account:
        account = self.find(kind, name)
        if account is None:
            raise AccountError(
                N_("there is no user named {name!r}")
                if kind == "users"
                else N_("there is no token named {name!r}"),
                name=name,
            )
        return account


def _slot(kind: Kind, secret: str) -> Slot:
    return Slot.new(secret, keyring.PASSWORD_COST if kind == "users" else keyring.RANDOM_COST)


def _is_a_name(name: str) -> bool:
    """Many scripts write their vowels as marks, which are no letters."""
    kinds = ["sign" if letter in _NAME_SIGNS else unicodedata.category(letter)[0] for letter in name]
    starts_well = name.startswith("_") or kinds[:1] in (["L"], ["N"])
    return starts_well and len(name) <= _MAX_NAME_LENGTH and set(kinds) <= {"sign", "L", "M", "N"}


def _hash_password(password: str) -> str:
    if len(password) < MIN_PASSWORD_LENGTH:
        raise AccountError(N_("a password needs at least {count} characters"), count=MIN_PASSWORD_LENGTH)
    return generate_password_hash(password)


def _hash_token(token: str) -> str:
    """A token is too random to guess, so it needs no slow hash."""
    return hashlib.sha256(token.encode()).hexdigest()


@cache
def _decoy_hash() -> str:
    return generate_password_hash(secrets.token_hex())
