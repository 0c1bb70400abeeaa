"""What a kiosk last knew of the time. It is kept with the records, since a read-only root forgets."""

from contextlib import suppress
from datetime import date
from pathlib import Path

from msgspec import Struct, json

from lesionscope.files import write_private

_FILE = "clock.json"


class LastSure(Struct):
    """The last moment at which the clock was believed, before it was switched off or jumped."""

    day: date
    kiosk_day: int
    last_record: int
    counted: int = 0  # the days that setting the clock has added to the count since


class ClockNote(Struct):
    seconds: float  # by the clock
    uptime: float
    boot: str
    believed: bool
    last_record: int
    last_sure: LastSure | None = None


def read_note(folder: Path) -> ClockNote | None:
    with suppress(OSError, ValueError):
        return json.decode((folder / _FILE).read_bytes(), type=ClockNote)
    return None


def write_note(folder: Path, note: ClockNote) -> None:
    write_private(folder / _FILE, json.encode(note))
