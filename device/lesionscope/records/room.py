"""How much room the data folder's disk has left."""

import errno
import os
from pathlib import Path
from typing import Literal

LOW_BYTES = 1_000_000_000  # about a week of photos at a busy kiosk
RESERVE_BYTES = 20_000_000  # no photo or bundle may use it, because erasing also needs room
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
