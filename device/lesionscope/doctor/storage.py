"""The data folder: room on its disk, and the state of its database."""

from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path

from lesionscope.causes import N_
from lesionscope.doctor.finding import Finding
from lesionscope.records.backups.reminder import is_due, last_backup
from lesionscope.records.damage import set_aside_copies
from lesionscope.records.database import Database, StorageError
from lesionscope.records.room import free_bytes, room_problem

MOUNTS = Path("/proc/self/mounts")


def check_disk(data_folder: Path) -> Finding:
    topic, problem = N_("Disk"), room_problem(data_folder)
    if _is_under_overlay(data_folder):
        advice = N_("Records are lost at power-off. Turn the overlay file system off in raspi-config.")
        return Finding(topic, "problem", f"{data_folder} is kept in memory only", advice)
    if problem == "read_only":
        advice = N_("Nothing can be saved. Restart the kiosk; if this stays, back up and replace the card.")
        return Finding(topic, "problem", f"{data_folder} cannot be written to", advice)
    detail = f"{free_bytes(data_folder) / 1e9:.2f} GB free in {data_folder}"
    if problem:
        advice = N_("Export or back up the records, then erase old ones.")
        return Finding(topic, "problem" if problem == "disk_full" else "warning", detail, advice)
    return Finding(topic, "ok", detail)


def _is_under_overlay(folder: Path) -> bool:
    """raspi-config's read-only mode puts every partition under overlayroot, with its changes in memory."""
    mounts = [line.split() for line in MOUNTS.read_text().splitlines()] if MOUNTS.exists() else []
    options = {
        place: options for _, place, _, options, *_ in mounts if folder.resolve().is_relative_to(place)
    }
    return bool(options) and "upperdir=/media/root-rw/" in options[max(options, key=len)]


def check_records(data_folder: Path) -> tuple[Finding, datetime | None]:
    """Also gives the time of the last record, which the clock is held against."""
    topic = N_("Stored records")
    try:
        with closing(Database(data_folder)) as database:
            [(count,)] = database.query("SELECT count(*) FROM records")
            last = database.query("SELECT taken_at FROM records ORDER BY id DESC LIMIT 1")
    except StorageError as error:
        advice = N_("Restart the kiosk. If records are missing then, restore the last backup.")
        return Finding(topic, "problem", str(error), advice), None
    finding = Finding(topic, "ok", str(count))
    if copies := set_aside_copies(data_folder):
        advice = N_("If records are missing, restore the last backup. Then delete the damaged copy.")
        finding = Finding(topic, "warning", f"{count}; a damaged database is in {copies[-1].folder}", advice)
    return finding, datetime.fromisoformat(last[0][0]) if last else None


def check_backup(data_folder: Path) -> Finding:
    topic, last = N_("Backup"), last_backup(data_folder)
    detail = f"last made {last.at[:10]}" if last else "none is known"
    with suppress(StorageError), closing(Database(data_folder)) as database:  # another check reports that
        if is_due(database):
            return Finding(topic, "warning", detail, N_("Make a backup under Set-up, Storage."))
    return Finding(topic, "ok", detail)
