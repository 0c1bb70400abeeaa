"""Making a backup, beside a running kiosk. It needs no room on the card, and writes nothing unencrypted."""

import json
from collections.abc import Iterator
from contextlib import suppress
from copy import replace
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
from tqdm import tqdm

from lesionscope.files import locked, whole_file
from lesionscope.records import erasures
from lesionscope.records.backups.archive import BackupError, Member, write_archive
from lesionscope.records.backups.reminder import LastBackup, note_backup
from lesionscope.records.connections import schema_version, table_names
from lesionscope.records.database import Database, StorageError
from lesionscope.records.encryption.conversion import opened_row
from lesionscope.records.photos import PhotoFiles
from lesionscope.records.store import Store
from lesionscope.records.timestamps import timestamp

ABOUT, CERTIFICATE, SLOTS = "backup.json", "tls.pem", "accounts.json"
_ROWS_AT_A_TIME = 500


@dataclass
class Made:
    records: int = 0
    photos: int = 0
    last_record: int = 0
    unreadable_photos: list[int] = field(default_factory=list)  # by record number


def make_backup(database: Database, path: Path, passphrase: str) -> Made:
    if path.exists():
        raise BackupError(f"{path}: it exists, and a backup replaces nothing; choose another name")
    with suppress(StorageError):  # a card that takes no more writes needs its backup most
        Store(database).agree_on_erasures()
    database.vault.require_unlocked()
    made = Made()
    try:
        with whole_file(path) as file:
            write_archive(file, passphrase, _members(database, made))
    except OSError as error:
        raise BackupError(
            f"{error.filename or path}: {str(error.strerror).lower()}".replace(".draft:", ":")
        ) from error
    note_backup(database.folder, LastBackup(timestamp(), made.last_record))
    return made


def _members(database: Database, made: Made) -> Iterator[Member]:
    folder = database.folder
    with database.snapshot() as snapshot:
        yield ABOUT, json.dumps({"schema": schema_version(snapshot), "made_at": timestamp()}).encode()
        for table in table_names(snapshot):
            if table == "open_visits":  # they mean something only to this kiosk's next start
                continue
            cursor, part = snapshot.execute(f"SELECT * FROM {table}"), 0
            while rows := cursor.fetchmany(_ROWS_AT_A_TIME):
                opened = [[*opened_row(table, dict(row), database.vault).values()] for row in rows]
                yield f"tables/{table}/{(part := part + 1)}.json", json.dumps(opened).encode()
        totals = "SELECT count(*), coalesce(max(id), 0) FROM records"
        made.records, made.last_record = snapshot.execute(totals).fetchone()
        with_photo = "SELECT uid, id FROM records WHERE source != 'none' AND NOT photo_missing ORDER BY id"
        numbers = dict(snapshot.execute(with_photo))
    # Without this kiosk's key, but enough for another to hand its own to these accounts.
    slots = database.vault.keyring.accounts
    yield SLOTS, msgspec.json.encode({name: replace(slot, key=None) for name, slot in slots.items()})
    if (folder / CERTIFICATE).exists():
        yield CERTIFICATE, (folder / CERTIFICATE).read_bytes()
    if (models := folder / "models").exists():
        with locked(models):
            for path in (*models.glob("*.zip"), *models.glob("active.json")):
                yield f"models/{path.name}", path.read_bytes()
    photos, unread = PhotoFiles(database.vault), []
    for uid in tqdm(numbers, "photos", disable=None, leave=False):
        try:
            jpeg = photos.read(uid)
        except OSError:
            jpeg = None
        if jpeg is None:
            unread.append(uid)
        else:
            made.photos += 1
            yield f"photos/{uid}.jpg", jpeg
    # Last, so that it also names whoever was erased while the photos were being read.
    erased = erasures.Erasures.of(folder)
    made.unreadable_photos = [numbers[uid] for uid in unread if uid not in erased.uids]
    yield erasures.FILE, erased.text()
