"""The SQLite file in a data folder: opening, migrating and transactions."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from lesionscope.errors import LesionscopeError
from lesionscope.files import private_folder
from lesionscope.records.schema import MIGRATIONS


class StorageError(LesionscopeError):
    """The data folder cannot be read or written."""


def timestamp() -> str:
    """Local time with its offset. It is for people to read: order always comes from a sequence."""
    return datetime.now().astimezone().isoformat(timespec="seconds")


@contextmanager
def storage_errors(place: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        raise StorageError(f"{place}: {getattr(error, 'strerror', None) or error}") from error


class Database:
    """One connection behind a lock. Every query is short, so threads lose little by taking turns."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.path = folder, folder / "kiosk.sqlite"
        self._lock = threading.RLock()
        with storage_errors(self.path):
            private_folder(folder)
            if not self.path.exists():
                self.path.touch(0o600)  # SQLite gives its side files the same mode
            self._connection = sqlite3.connect(self.path, isolation_level=None, check_same_thread=False)
            self._connection.row_factory = sqlite3.Row
            for pragma in ("journal_mode=WAL", "synchronous=FULL", "secure_delete=ON", "foreign_keys=ON"):
                self._connection.execute(f"PRAGMA {pragma}")
            self._migrate()

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def query(self, sql: str, parameters: Sequence[Any] | dict[str, Any] = ()) -> list[sqlite3.Row]:
        with self._lock, storage_errors(self.path):
            return self._connection.execute(sql, parameters).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """On disk when the outermost block ends."""
        with self._lock:
            if self._connection.in_transaction:
                yield
                return
            with storage_errors(self.path), self._connection:
                self._connection.execute("BEGIN IMMEDIATE")
                yield

    def state(self, name: str) -> Any:
        return self.query("SELECT value FROM state WHERE name = ?", (name,))[0][0]

    def set_state(self, name: str, value: str | int) -> None:
        self.query("UPDATE state SET value = ? WHERE name = ?", (value, name))

    def scrub(self) -> None:
        """Empty the write-ahead log, which still holds copies of deleted rows."""
        self.query("PRAGMA wal_checkpoint(TRUNCATE)")

    def _migrate(self) -> None:
        version = self.query("PRAGMA user_version")[0][0]
        if version > len(MIGRATIONS):
            raise StorageError(f"{self.path}: written by a newer lesionscope; upgrade this one to open it")
        for number, script in enumerate(MIGRATIONS[version:], version + 1):
            with self._connection:
                self._connection.executescript(f"BEGIN IMMEDIATE; {script}; PRAGMA user_version = {number};")
