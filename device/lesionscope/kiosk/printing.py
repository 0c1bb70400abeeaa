"""The printer to which the kiosk's own screen sends slips."""

import logging
import threading
import time

from lesionscope.kiosk.system import HelperError, System

_RETRY_SECONDS = 60

_log = logging.getLogger(__name__)


class Printing:
    """A read-only root forgets its print queue, so the chosen printer is set up again at each start."""

    def __init__(self, system: System | None) -> None:
        self._system, self._lock = system, threading.Lock()
        self._in_use: str | None = None
        self._next_try = 0.0

    def is_ready(self, printer: tuple[str, str] | None) -> bool:
        """Without a queue, the browser would answer a slip with a dialogue."""
        return printer is not None and printer[0] == self._in_use

    def use(self, address: str) -> None:
        with self._lock:
            self._in_use = None
            if self._system:
                self._system.use_printer(address)
                self._in_use = address

    def keep_ready(self, printer: tuple[str, str] | None) -> None:
        """Looks for the printer on a thread of its own, since that takes seconds while it is off."""
        if (
            printer
            and not (self.is_ready(printer) or self._lock.locked())
            and time.monotonic() > self._next_try
        ):
            self._next_try = time.monotonic() + _RETRY_SECONDS
            threading.Thread(target=self._try, args=printer[:1], name="printer", daemon=True).start()

    def _try(self, address: str) -> None:
        try:
            self.use(address)
        except HelperError as error:
            _log.info("The printer is not ready: %s", error)
