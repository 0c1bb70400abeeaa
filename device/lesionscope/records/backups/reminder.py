"""When the last backup was made, and whether the next is due."""

from contextlib import suppress
from pathlib import Path

from msgspec import Struct, json

from lesionscope.files import write_private
from lesionscope.records.database import Database

_FILE = "last-backup.json"
_DUE_DAYS = 7


class LastBackup(Struct):
    at: str
    last_record: int


def last_backup(folder: Path) -> LastBackup | None:
    with suppress(OSError, ValueError):
        return json.decode((folder / _FILE).read_bytes(), type=LastBackup)
    return None


def note_backup(folder: Path, backup: LastBackup) -> None:
    with suppress(OSError):  # a card that takes no more writes is still backed up
        write_private(folder / _FILE, json.encode(backup))


def is_due(database: Database) -> bool:
    """Whether a record that no backup holds is a week old."""
    last = last_backup(database.folder)
    sql = "SELECT kiosk_day FROM records WHERE id > ? ORDER BY id LIMIT 1"
    oldest = database.query(sql, (last.last_record if last else 0,))
    return bool(oldest) and database.state("kiosk_day") - oldest[0][0] >= _DUE_DAYS
