"""Restoring all that is not a record. What has been set up on this card stays, and the report says so."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from lesionscope.files import locked, private_folder, write_private
from lesionscope.records.backups.archive import Member
from lesionscope.records.backups.contents import Contents
from lesionscope.records.backups.making import CERTIFICATE
from lesionscope.records.connections import reserve_numbers
from lesionscope.records.database import Database
from lesionscope.records.record import fold
from lesionscope.records.settings import Settings, load_settings, save_settings
from lesionscope.shapes import parse_json

_KINDS = ("users", "tokens")
_ENTRIES_AT_A_TIME = 1000  # a running kiosk waits for each batch


def restore_log(backup: Contents, database: Database) -> Iterator[str]:
    """Entries keep their numbers, and those of a new card move up to follow them."""
    last, count = backup.value("SELECT coalesce(max(id), 0) FROM audit"), 0
    with database.transaction():
        reserve_numbers(database.query, "audit", last)
    entries = backup.tables.execute("SELECT * FROM audit ORDER BY id")
    while batch := [*map(tuple, entries.fetchmany(_ENTRIES_AT_A_TIME))]:
        with database.transaction():
            for entry in batch:
                here = [*map(tuple, database.query("SELECT * FROM audit WHERE id = ?", entry[:1]))]
                if here == [entry]:
                    continue
                if here:
                    step = max(last, database.query("SELECT max(id) FROM audit")[0][0])
                    database.query("UPDATE audit SET id = id + ? WHERE id >= ?", (step, entry[0]))
                database.query("INSERT INTO audit VALUES (?, ?, ?, ?, ?, ?)", entry)
                count += 1
    if count:
        yield f"Log entries restored: {count}"


def restore_models(backup: Contents, folder: Path, members: Iterable[Member]) -> Iterator[str]:
    with locked(models := private_folder(folder / "models")):
        has_own, differs = (models / "active.json").exists(), False
        for name, data in members:  # the list of active versions comes last
            path = models / Path(name).name
            if not has_own:
                write_private(path, data)
            elif path.name == "active.json":
                differs = path.read_bytes() != data
    if differs or (backup.has_models and not has_own):
        yield "Models: kept this card's, which differ from the backup's" if has_own else "Models: restored"


def restore_access(backup: Contents, database: Database) -> Iterator[str]:
    """Only onto a card with no account, so that no old password or withdrawn token works again."""
    ours = {(kind, row[0]) for kind in _KINDS for row in database.query(f"SELECT name FROM {kind}")}
    path = database.folder / CERTIFICATE
    if backup.certificate and not (path.exists() and path.read_bytes() == backup.certificate):
        if ours and path.exists():
            yield "Certificate: kept this card's, so hosts that knew the backup's must pair again"
        else:
            write_private(path, backup.certificate)
            yield "Certificate: restored, and in use from the kiosk's next start"
    changes = (
        "SELECT subject, action FROM audit WHERE action IN ('added_account', 'removed_account') ORDER BY id"
    )
    last_change = {fold(subject): action for subject, action in database.query(changes)}
    restored, left_out = [], []
    with database.transaction():
        for kind in _KINDS:
            for row in backup.tables.execute(f"SELECT * FROM {kind}"):
                if (kind, row["name"]) in ours:
                    continue
                has_lost_maker = kind == "tokens" and row["maker"] in left_out
                if ours or has_lost_maker or last_change.get(f"{kind}: {row['name']}") == "removed_account":
                    left_out.append(row["name"])
                else:
                    database.query(f"INSERT INTO {kind} VALUES ({', '.join('?' * len(row))})", tuple(row))
                    restored.append(row["name"])
    if restored:
        yield f"Accounts restored, with the passwords and tokens that they had then: {', '.join(restored)}"
    if left_out:
        yield f"Accounts left out, to be added again if they are wanted: {', '.join(left_out)}"


def restore_settings(backup: Contents, database: Database) -> Iterator[str]:
    stored = backup.tables.execute("SELECT value FROM state WHERE name = 'settings'").fetchone()[0]
    theirs = parse_json(Settings, stored)
    with database.transaction():
        ours = load_settings(database)
        camera = {"last_real_camera": ours.last_real_camera or theirs.last_real_camera}
        ours, theirs = ours.changed(**camera), theirs.changed(**camera)
        if ours == theirs:
            return
        # Turning retention off may have left every setting at its default.
        sql = "SELECT count(*) FROM audit WHERE action = 'changed_settings'"
        is_set_up = ours != Settings().changed(**camera) or database.query(sql)[0][0] > backup.value(sql)
        if not is_set_up:
            save_settings(database, theirs)
    yield "Settings: kept this card's, which differ from the backup's" if is_set_up else "Settings: restored"
