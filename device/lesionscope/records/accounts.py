"""People who sign in and programs that hold a token. Only hashes of their secrets are kept."""

import hashlib
import re
import secrets
from dataclasses import dataclass
from functools import cache
from typing import Literal

from werkzeug.security import check_password_hash, generate_password_hash

from lesionscope.errors import LesionscopeError
from lesionscope.records.database import Database
from lesionscope.records.record import fold

ROLES = ("viewer", "operator", "supervisor")
MIN_PASSWORD_LENGTH = 8
Kind = Literal["users", "tokens"]


class AccountError(LesionscopeError):
    """A name, role or password that cannot be used."""


@dataclass(frozen=True)
class Account:
    name: str
    role: str
    secret_hash: str  # so a changed password makes a different account, which ends its sign-ins


class Accounts:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self, kind: Kind) -> list[Account]:
        return [Account(*row) for row in self._database.query(f"SELECT * FROM {kind} ORDER BY name")]

    def find(self, kind: Kind, name: str) -> Account | None:
        rows = self._database.query(f"SELECT * FROM {kind} WHERE name = ?", (fold(name),))
        return Account(*rows[0]) if rows else None

    def has_supervisor(self) -> bool:
        return any(user.role == "supervisor" for user in self.all("users"))

    def add_user(self, name: str, role: str, password: str) -> Account:
        return self._add("users", name, role, _hash_password(password))

    def add_token(self, name: str, role: str) -> str:
        """Returns the token, which cannot be shown again."""
        token = "ls_" + secrets.token_urlsafe(32)
        self._add("tokens", name, role, _hash_token(token))
        return token

    def set_password(self, name: str, password: str) -> None:
        change = (_hash_password(password), self._existing("users", name).name)
        with self._database.transaction():
            self._database.query("UPDATE users SET secret_hash = ? WHERE name = ?", change)

    def remove(self, kind: Kind, name: str) -> None:
        with self._database.transaction():
            account = self._existing(kind, name)
            self._database.query(f"DELETE FROM {kind} WHERE name = ?", (account.name,))
            if kind == "users" and account.role == "supervisor" and not self.has_supervisor():
                raise AccountError(f"{account.name} is the only supervisor; add another first")

    def check_password(self, name: str, password: str) -> Account | None:
        user = self.find("users", name)
        # An unknown name takes as long as a known one, so that timing does not reveal names.
        matches = check_password_hash(user.secret_hash if user else _decoy_hash(), password)
        return user if matches else None

    def check_token(self, token: str) -> Account | None:
        rows = self._database.query("SELECT * FROM tokens WHERE secret_hash = ?", (_hash_token(token),))
        return Account(*rows[0]) if rows else None

    def _add(self, kind: Kind, name: str, role: str, secret_hash: str) -> Account:
        account = Account(fold(name), role, secret_hash)
        if not re.fullmatch(r"\w[\w.@ -]{0,39}", account.name):
            raise AccountError("a name has 1 to 40 letters, digits, spaces or the signs . @ _ -")
        if role not in ROLES:
            raise AccountError(f"unknown role {role!r}; choose from {', '.join(ROLES)}")
        with self._database.transaction():
            if self.find(kind, name):
                raise AccountError(f"the name {account.name} is taken")
            self._database.query(f"INSERT INTO {kind} VALUES (:name, :role, :secret_hash)", vars(account))
        return account

    def _existing(self, kind: Kind, name: str) -> Account:
        account = self.find(kind, name)
        if account is None:
            raise AccountError(f"there is no {kind.removesuffix('s')} named {name!r}")
        return account


def _hash_password(password: str) -> str:
    if len(password) < MIN_PASSWORD_LENGTH:
        raise AccountError(f"a password needs at least {MIN_PASSWORD_LENGTH} characters")
    return generate_password_hash(password)


def _hash_token(token: str) -> str:
    """A token is too random to guess, so it needs no slow hash."""
    return hashlib.sha256(token.encode()).hexdigest()


@cache
def _decoy_hash() -> str:
    return generate_password_hash(secrets.token_hex())
