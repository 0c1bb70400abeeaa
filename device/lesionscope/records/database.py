"""The SQLite file in a data folder: opening it, transactions, and what to do when the disk refuses."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from lesionscope.errors import LesionscopeError
from lesionscope.files import private_folder
from lesionscope.records.connections import WAIT_MS, connect, migrate
from lesionscope.records.encryption.vault import Vault
from lesionscope.records.room import RESERVE_BYTES, can_write, draw_on_reserve, room_problem

FILE = "kiosk.sqlite"
SET_ASIDE = "damaged"  # the folder for databases that were found damaged
_SCRUB_WAIT_MS = 100
_LOG_PAGES = 200  # then the write-ahead log starts over, so on a full disk it leaves the reserve to records


class StorageError(LesionscopeError):
    """The data folder cannot be read or written."""


class DamagedError(StorageError):
    """The database holds something that the kiosk never wrote."""


@contextmanager
def storage_errors(place: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        kind = DamagedError if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) else StorageError
        raise kind(f"{place}: {getattr(error, 'strerror', None) or error}") from error


class Database:
    """One connection behind a lock. Every query is short, so threads lose little by taking turns.

    On a full or read-only disk it can still be read, and it opens for writing as soon as the disk allows.
    """

    def __init__(self, folder: Path, or_stand_in: bool = False) -> None:
        """With `or_stand_in`, an empty, read-only database stands in for one that cannot be read."""
        self.folder, self.path = folder, folder / FILE
        self.vault = Vault(folder, storage_errors)
        self.damage: str | None = None  # once it is known, nothing more is written
        self.unscrubbed, self._room_to_upgrade = False, 0
        self._lock = threading.RLock()
        self._connection, self._waits_for_disk = connect(":memory:"), False
        try:
            with self._errors():
                self._open()
        except StorageError:
            if self.writable or not or_stand_in:
                self.close()
                raise
            self.use_stand_in()

    @property
    def writable(self) -> bool:
        return not (self.damage or self._waits_for_disk)

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def query(self, sql: str, parameters: Sequence[Any] | dict[str, Any] = ()) -> list[sqlite3.Row]:
        with self._lock, self._errors():
            self._catch_up_with_disk()
            return self._connection.execute(sql, parameters).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """On disk when the outermost block ends."""
        with self._lock:
            if self._connection.in_transaction:
                yield
                return
            with self._errors():
                draw_on_reserve(self.folder)
                self._catch_up_with_disk()
                if not self.writable:
                    raise StorageError(self.damage or f"{self.path}: the disk is full or read-only")
                with self._connection:
                    self._connection.execute("BEGIN IMMEDIATE")
                    yield

    def state(self, name: str) -> Any:
        rows = self.query("SELECT value FROM state WHERE name = ?", (name,))
        if not rows:
            raise self.found_damaged(f"its {name} is missing")
        return rows[0][0]

    def set_state(self, name: str, value: str | int) -> None:
        with self.transaction():
            self.query("UPDATE state SET value = ? WHERE name = ?", (value, name))

    def scrub(self) -> None:
        """Empty the write-ahead log, which still holds copies of deleted rows. A backup can put that off."""
        with self._lock:
            self.unscrubbed = True
            self.query(f"PRAGMA busy_timeout = {_SCRUB_WAIT_MS}")
            try:
                self.unscrubbed = bool(self.query("PRAGMA wal_checkpoint(TRUNCATE)")[0][0])
            finally:
                self.query(f"PRAGMA busy_timeout = {WAIT_MS}")

    @contextmanager
    def snapshot(self) -> Iterator[sqlite3.Connection]:
        """For long reading, which holds up nobody and sees no later change."""
        with self._errors(), closing(self._connect_to_read()) as connection:
            connection.execute("BEGIN")
            yield connection

    def found_damaged(self, what: str) -> DamagedError:
        self.damage = f"{self.path}: {what}"
        return DamagedError(self.damage)

    def use_stand_in(self) -> None:
        stand_in = connect(":memory:")
        migrate(stand_in)
        stand_in.execute("PRAGMA query_only = ON")
        self._switch_to(stand_in)

    @contextmanager
    def replacing_file(self) -> Iterator[None]:
        """The old connection is closed only once its file has been moved, so that closing writes nothing."""
        with self._lock, self._errors():
            yield
            self.use_stand_in()
            self.damage, self._waits_for_disk = None, True
            self._open()

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            with storage_errors(self.path):
                yield
        except DamagedError as error:
            self.damage = str(error)
            raise

    def _open(self) -> None:
        if self._is_lost():
            raise self.found_damaged("missing or empty, though this folder has held records")
        problem = room_problem(private_folder(self.folder))
        if problem != "read_only":
            draw_on_reserve(self.folder)
            try:
                self._switch_to(self._connect_to_write())
                self._waits_for_disk, self._room_to_upgrade = False, 0
                return
            except (OSError, sqlite3.OperationalError) as error:
                if problem != "disk_full" and getattr(error, "sqlite_errorcode", 0) != sqlite3.SQLITE_FULL:
                    raise
        self._waits_for_disk = True
        try:
            self._switch_to(self._connect_to_read())
        except sqlite3.OperationalError:  # an older file, which cannot be read until it has been migrated
            self._room_to_upgrade = RESERVE_BYTES + 2 * self.path.stat().st_size
            raise

    def _catch_up_with_disk(self) -> None:
        if self._waits_for_disk and not self.damage and can_write(self.folder, self._room_to_upgrade):
            self.use_stand_in()  # SQLite would share the old connection's read-only index with the new one
            self._open()

    def _switch_to(self, connection: sqlite3.Connection) -> None:
        self._connection.close()
        self._connection = connection
        connection.create_function("opened", 1, self.vault.opened_search_text)

    def _is_lost(self) -> bool:
        """SQLite would take it for a new one, and delete its log."""
        if _has_content(self.path):
            return False
        photos, logs = self.folder.glob("photos/??/*"), filter(_has_content, self.folder.glob(f"{FILE}-wal"))
        return any(photos) or any(logs) or (self.folder / SET_ASIDE).exists()

    def _connect_to_write(self) -> sqlite3.Connection:
        if not self.path.exists():
            self.path.touch(0o600)  # SQLite gives its side files the same mode
        with ExitStack() as on_failure:
            connection = on_failure.enter_context(closing(connect(self.path)))
            for pragma in ("journal_mode=WAL", "synchronous=FULL", "secure_delete=ON", "foreign_keys=ON"):
                connection.execute(f"PRAGMA {pragma}")
            connection.execute(f"PRAGMA wal_autocheckpoint = {_LOG_PAGES}")
            migrate(connection)
            on_failure.pop_all()
        return connection

    def _connect_to_read(self) -> sqlite3.Connection:
        options = "mode=ro"
        if self._waits_for_disk:  # no side file can be made, but a log that is there must be read
            has_log = _has_content(self.path.with_name(f"{FILE}-wal"))
            options += "&readonly_shm=1" if has_log else "&immutable=1"
        with ExitStack() as on_failure:
            connection = on_failure.enter_context(closing(connect(self.path, options)))
            migrate(connection)  # fails if there is anything to do
            on_failure.pop_all()
        return connection


def _has_content(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0
