"""Starting a running kiosk's encryption, and converting what it holds while it goes on screening."""

import logging
import threading
import time
from contextlib import suppress

from lesionscope.records.accounts import Accounts
from lesionscope.records.audit import AuditLog
from lesionscope.records.database import Database, StorageError
from lesionscope.records.encryption.conversion import convert

_RETRY_SECONDS = 60

_log = logging.getLogger(__name__)


class Encrypting:
    def __init__(self, database: Database, accounts: Accounts, audit: AuditLog) -> None:
        self._database, self._accounts, self._audit = database, accounts, audit
        self._stopping, self._lock = threading.Event(), threading.Lock()
        self._thread: threading.Thread | None = None
        self._next_try = 0.0

    def start(self) -> None:
        """If it is due. Call it outside any transaction, or a key could outlive its only supervisor."""
        with suppress(StorageError):  # the next sign-in tries again
            if self._accounts.start_encryption():
                self._audit.write("(kiosk)", "", "started_encryption")
            self.carry_on()

    def carry_on(self) -> None:
        """Converts whatever is left, on a thread of its own."""
        vault = self._database.vault
        with self._lock:
            is_idle = not (self._thread and self._thread.is_alive()) and time.monotonic() > self._next_try
            if (
                vault.keyring.public
                and not vault.keyring.converted
                and is_idle
                and not self._stopping.is_set()
            ):
                self._thread = threading.Thread(target=self._convert, name="encrypting", daemon=True)
                self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        with self._lock:
            if self._thread:
                self._thread.join()

    def _convert(self) -> None:
        try:
            convert(self._database, self._stopping.is_set)
        except StorageError as error:
            _log.error("Not all that is stored has been encrypted yet: %s", error)
            self._next_try = time.monotonic() + _RETRY_SECONDS
