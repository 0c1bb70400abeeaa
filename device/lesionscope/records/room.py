"""How much room the data folder's disk has left."""

import errno
import os
from contextlib import suppress
from pathlib import Path
from typing import Literal

from lesionscope.files import open_private

LOW_BYTES = 1_000_000_000  # about a week of photos at a busy kiosk
RESERVE_BYTES = 20_000_000  # no photo or bundle may use it, because erasing also needs room
# A file that only takes up room, to give it to the database when something else has filled the disk.
_RESERVE_FILE, _RESERVE_FILE_BYTES = "reserve", 2_000_000
_ROOM_FOR_A_SAVE = 250_000
RoomProblem = Literal["read_only", "disk_full", "disk_low"]


def free_bytes(folder: Path) -> int:
    disk = os.statvfs(folder)
    return disk.f_bavail * disk.f_frsize


def room_problem(folder: Path) -> RoomProblem | None:
    if os.statvfs(folder).f_flag & os.ST_RDONLY:
        return "read_only"
    free = free_bytes(folder)
    return "disk_full" if free < RESERVE_BYTES + 1_000_000 else "disk_low" if free < LOW_BYTES else None


def require_room(folder: Path, size: int) -> None:
    if free_bytes(folder) - size < RESERVE_BYTES:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(folder))


def can_write(folder: Path, size: int) -> bool:
    """Whether the database could take a change, with `size` bytes to spare."""
    return room_problem(folder) != "read_only" and free_bytes(folder) >= _ROOM_FOR_A_SAVE + size


def fill_reserve(folder: Path) -> None:
    """Sets room aside for decisions, while there is some."""
    path = folder / _RESERVE_FILE
    is_whole = path.exists() and path.stat().st_size >= _RESERVE_FILE_BYTES
    if not is_whole and room_problem(folder) in (None, "disk_low"):
        with open_private(path, "ab") as file:
            os.posix_fallocate(file.fileno(), 0, _RESERVE_FILE_BYTES)


def draw_on_reserve(folder: Path) -> None:
    """A little at a time, since whatever filled the disk may take what is freed."""
    with suppress(OSError):
        if free_bytes(folder) < _ROOM_FOR_A_SAVE:
            path = folder / _RESERVE_FILE
            os.truncate(path, max(0, path.stat().st_size - 2 * _ROOM_FOR_A_SAVE))
