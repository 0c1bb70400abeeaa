"""Finding damage in the database, and setting the file aside for a new one. That needs its sole use."""

import logging
import shutil
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from lesionscope.files import move, private_folder, sync_folder, write_private
from lesionscope.records.audit import AuditLog
from lesionscope.records.connections import connect
from lesionscope.records.database import FILE, SET_ASIDE, Database, storage_errors
from lesionscope.records.record import LOST_CAUSE
from lesionscope.records.room import require_room
from lesionscope.records.salvage import salvage

_UNFINISHED, _REPORT, _SEEN = "unfinished", "report.txt", "seen"

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SetAside:
    folder: Path

    @property
    def report(self) -> str:
        path = self.folder / _REPORT
        return path.read_text(errors="replace") if path.exists() else ""

    @property
    def seen(self) -> bool:
        return (self.folder / _SEEN).exists()

    def mark_seen(self) -> None:
        write_private(self.folder / _SEEN, b"")

    def delete(self) -> None:
        shutil.rmtree(self.folder)
        sync_folder(self.folder.parent)


def set_aside_copies(data_folder: Path) -> list[SetAside]:
    """Oldest first."""
    folders = (path for path in data_folder.glob(f"{SET_ASIDE}/*/") if path.name.isdecimal())
    return [SetAside(path) for path in sorted(folders, key=lambda path: int(path.name))]


def look_for_damage(database: Database, give_up: Callable[[], bool] = lambda: False) -> None:
    """Reads the whole file, beside the kiosk's work. Raises DamagedError."""
    with database.snapshot() as connection:
        connection.set_progress_handler(give_up, 10_000)
        verdict = connection.execute("PRAGMA integrity_check(1)").fetchone()[0]
        if verdict != "ok":
            raise database.found_damaged(" ".join(verdict.split()))
        sql = "SELECT id FROM records LEFT JOIN details USING (id) WHERE json IS NULL OR NOT json_valid(json)"
        if row := connection.execute(sql).fetchone():
            raise database.found_damaged(f"record {row[0]} cannot be read")
        sql = """
            SELECT id FROM records LEFT JOIN visit_details USING (visit)
            WHERE json IS NULL OR NOT json_valid(json) OR visit_id NOT IN (SELECT id FROM visits)
        """
        if row := connection.execute(sql).fetchone():
            raise database.found_damaged(f"the visit of record {row[0]} cannot be read")


def mend(database: Database) -> None:
    """Does nothing to a sound database. A power cut at any step is made good by the next call."""
    aside = database.folder / SET_ASIDE / _UNFINISHED
    if damage := database.damage:
        with database.replacing_file():
            files = [*database.folder.glob(f"{FILE}*"), *aside.glob(f"{FILE}*")]
            require_room(database.folder, sum(path.stat().st_size for path in files))
            if database.path.exists() and (aside / FILE).exists():
                _finish(aside)  # of earlier damage
            _rebuild(database.folder, private_folder(aside), damage)
    if aside.exists():
        with storage_errors(aside):
            copy = _finish(aside)
        _log.error("The database was set aside in %s. %s", copy.folder, copy.report)
        AuditLog(database).write("(kiosk)", "", "set_database_aside", f"{SET_ASIDE}/{copy.folder.name}")


def _rebuild(folder: Path, aside: Path, damage: str) -> None:
    for name in (FILE, f"{FILE}-wal", f"{FILE}-shm"):
        if (folder / name).exists():
            move(folder / name, aside / name)
    sync_folder(folder)
    draft = folder / f"{FILE}.draft"
    write_private(draft, b"")
    is_empty = not (aside / FILE).exists() or not (aside / FILE).stat().st_size
    with closing(connect(draft)) as new:
        new.execute("PRAGMA journal_mode = MEMORY")  # a draft that is cut off is begun again
        salvage(None if is_empty else aside / FILE, new)
        kept = {uid for (uid,) in new.execute("SELECT uid FROM records")}
        sql = "SELECT count(*) FROM details WHERE json_extract(json, '$.result.cause') = ?"
        without_details = new.execute(sql, (LOST_CAUSE,)).fetchone()[0]
    # Nobody could find or erase a photo that has no record.
    for photo in [*folder.glob("photos/??/*.jpg")]:
        if photo.stem not in kept:
            photo.replace(private_folder(aside / "photos") / photo.name)
    sync_folder(private_folder(aside / "photos"))
    report = (
        f"{damage.removeprefix(f'{folder}/')}. Records kept: {len(kept)}, of which without their details: "
        f"{without_details}. Photos whose record was lost: {len([*aside.glob('photos/*')])}."
    )
    write_private(aside / _REPORT, report.encode())
    move(draft, folder / FILE)


def _finish(aside: Path) -> SetAside:
    last = max((int(copy.folder.name) for copy in set_aside_copies(aside.parents[1])), default=0)
    move(aside, numbered := aside.with_name(str(last + 1)))
    return SetAside(numbered)
