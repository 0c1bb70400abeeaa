"""Files that only their owner can read, and that survive a power cut."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Literal

from lesionscope.errors import LesionscopeError

_WIPE_BYTES = 1 << 20


class InUseError(LesionscopeError):
    """A data folder that a kiosk is running on."""


def private_folder(folder: Path) -> Path:
    if not folder.is_dir():
        private_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
        sync_folder(folder.parent)
    return folder


def open_private(path: Path, mode: Literal["wb", "ab"]) -> BinaryIO:
    return open(path, mode, opener=lambda name, flags: os.open(name, flags, 0o600))


def write_private(path: Path, data: bytes) -> None:
    with whole_file(path) as file:
        file.write(data)


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    """After a power cut the file is as it was before, or whole."""
    draft = path.with_name(path.name + ".draft")
    try:
        with open_private(draft, "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        move(draft, path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def wiped_if_replaced(path: Path) -> Iterator[None]:
    """Overwrites the old contents afterwards, which would stay readable in the disk's free space."""
    with ExitStack() as stack:
        old = None
        with suppress(OSError):
            old = stack.enter_context(path.open("r+b"))
        yield
        if old and not (status := os.fstat(old.fileno())).st_nlink:
            for left in range(status.st_size, 0, -_WIPE_BYTES):
                old.write(bytes(min(left, _WIPE_BYTES)))
            old.flush()
            os.fsync(old.fileno())


def move(source: Path, target: Path) -> None:
    source.replace(target)
    sync_folder(target.parent)


def sync_folder(folder: Path) -> None:
    with _opened(folder) as descriptor:
        os.fsync(descriptor)


@contextmanager
def sole_use(folder: Path) -> Iterator[None]:
    """A second kiosk's recovery would take the first one's half-saved photos for leftovers."""
    with _opened(folder) as descriptor:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InUseError(f"{folder}: another kiosk is using it; choose another with --data-dir") from None
        yield


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Waits for any other thread or process that holds the folder."""
    with _opened(folder) as descriptor:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


@contextmanager
def _opened(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
