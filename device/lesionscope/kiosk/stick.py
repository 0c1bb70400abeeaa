"""Work on a USB stick. A task can take minutes, so it runs by itself, and the pages look in on it."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from lesionscope.errors import LesionscopeError
from lesionscope.files import whole_file
from lesionscope.kiosk.system import HelperError, System

FOLDER = "lesionscope"  # where the kiosk writes
_MOST_LISTED = 50
_KEPT_SECONDS = 15 * 60  # an outcome may hold a backup's passphrase

_log = logging.getLogger(__name__)


@dataclass
class Task:
    kind: str
    who: str
    outcome: Any = None
    error: Exception | None = None
    done: threading.Event = field(default_factory=threading.Event)
    ended: float = float("inf")  # time.monotonic()


class Stick:
    """One task at a time."""

    def __init__(self, system: System) -> None:
        self._system, self._in_use = system, threading.Lock()
        self.task: Task | None = None

    @property
    def is_busy(self) -> bool:
        return self._in_use.locked()

    @contextmanager
    def opened(self) -> Iterator[Path]:
        """For a quick look. Raises HelperError."""
        self._take()
        try:
            with self._mounted() as root:
                yield root
        finally:
            self._in_use.release()

    def start(self, kind: str, who: str, work: Callable[[Path], Any]) -> None:
        """`work` is given the stick's top folder."""
        self._take()
        self.task = task = Task(kind, who)
        threading.Thread(target=self._do, args=(task, work), name="stick", daemon=True).start()

    def forget_old_task(self) -> None:
        if (task := self.task) and time.monotonic() - task.ended > _KEPT_SECONDS:
            self.task = None

    def _take(self) -> None:
        if not self._in_use.acquire(timeout=1):
            raise HelperError("stick_busy")

    @contextmanager
    def _mounted(self) -> Iterator[Path]:
        try:
            with self._system.stick() as root:
                yield root
        except OSError as error:
            raise HelperError(str(error.strerror).lower()) from error

    def _do(self, task: Task, work: Callable[[Path], Any]) -> None:
        try:
            with self._mounted() as root:
                task.outcome = work(root)
        except Exception as error:
            if not isinstance(error, LesionscopeError):
                _log.exception("A task on the USB stick failed")
            task.error = error
        finally:
            task.ended = time.monotonic()
            self._in_use.release()
            task.done.set()


def files_on(root: Path, suffix: str) -> list[str]:
    """Those at the top or one folder down, newest first, as paths from the top."""
    found = [
        path
        for pattern in ("[!.]*", "[!.]*/[!.]*")
        for path in root.glob(pattern + suffix, case_sensitive=False)
        if path.is_file(follow_symlinks=False) and str(path).isprintable()
    ]
    found.sort(key=os.path.getmtime, reverse=True)
    return [str(path.relative_to(root)) for path in found[:_MOST_LISTED]]


def new_path(root: Path, name: str) -> Path:
    """In the kiosk's folder, with a number if the name is taken."""
    first = root / FOLDER / Path(name).name
    paths = (first.with_stem(f"{first.stem}-{number}") if number > 1 else first for number in count(1))
    return next(path for path in paths if not path.exists())


def backup_path(root: Path) -> Path:
    return new_path(root, f"{os.uname().nodename}-{datetime.now():%Y-%m-%d}.backup")


def save(root: Path, name: str, pieces: Iterable[bytes]) -> str:
    """Returns the new file's path from the top."""
    with whole_file(path := new_path(root, name)) as file:
        file.writelines(pieces)
    return str(path.relative_to(root))
