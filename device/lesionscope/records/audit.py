"""Who viewed, changed, exported or erased what. Entries name records by number and never a person."""

import logging
import threading
from collections import deque
from contextlib import suppress
from typing import Any

from lesionscope.records.database import Database, StorageError
from lesionscope.records.timestamps import timestamp

FIELDS = ("at", "who", "address", "action", "subject")
MAX_WAITING = 10_000

_log = logging.getLogger(__name__)


class AuditLog:
    """A full disk must not keep staff from a referral, so entries wait in memory until it takes them."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiting: deque[tuple[str, ...]] = deque(maxlen=MAX_WAITING)
        self._dropped, self.is_behind = 0, False
        self._lock = threading.Lock()

    def write(self, who: str, address: str, action: str, subject: str = "") -> None:
        entry = (timestamp(), who, address, action, subject)
        with self._lock:
            self._dropped += len(self._waiting) == MAX_WAITING
            self._waiting.append(entry)
        self.catch_up()
        if self.is_behind:
            _log.warning("The disk did not take this log entry: %r", entry)

    def write_in_transaction(self, who: str, address: str, action: str, subject: str) -> None:
        """For a change that must not happen without its entry."""
        self._insert(timestamp(), who, address, action, subject)

    def catch_up(self) -> None:
        with self._lock:
            if not self._waiting:
                return
            with suppress(StorageError):
                with self._database.transaction():
                    if self._dropped:
                        self._insert(self._waiting[0][0], "(kiosk)", "", "lost_entries", str(self._dropped))
                    for entry in self._waiting:
                        self._insert(*entry)
                self._waiting.clear()
                self._dropped = 0
            self.is_behind = bool(self._waiting)

    def latest(self, limit: int, before: int | None = None) -> list[dict[str, Any]]:
        """The first page also has the entries that are waiting, which have no `id`."""
        with self._lock:
            waiting = [] if before else list(self._waiting)[::-1][: limit - 1]
        sql = "SELECT * FROM audit WHERE id < coalesce(?, 1e18) ORDER BY id DESC LIMIT ?"
        stored = self._database.query(sql, (before, limit - len(waiting)))
        return [*(dict(zip(FIELDS, entry, strict=True)) for entry in waiting), *map(dict, stored)]

    def _insert(self, *entry: str) -> None:
        self._database.query("INSERT INTO audit VALUES (NULL, ?, ?, ?, ?, ?)", entry)
