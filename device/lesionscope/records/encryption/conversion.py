"""Encrypting what was stored before there was a key. It can be cut off anywhere, and begun again."""

import json
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from lesionscope.files import whole_file, wiped_if_replaced
from lesionscope.records.damage import set_aside_copies
from lesionscope.records.database import FILE, Database, storage_errors
from lesionscope.records.encryption import files, sealing
from lesionscope.records.encryption.vault import Vault
from lesionscope.records.photos import PhotoFiles
from lesionscope.records.record import search_text
from lesionscope.records.room import require_room

# Besides a record's note, by table. Whatever writes or reads one goes through the vault.
SEALED_COLUMNS = {"personal_text": "text", "review_files": "key"}
_ROWS_AT_A_TIME = 500


def convert(database: Database, give_up: Callable[[], bool] = lambda: False) -> None:
    """Needs no secret, and works beside a running kiosk. The keyring says when it is complete."""
    vault, photos = database.vault, PhotoFiles(database.vault)
    if not (public := vault.keyring.public) or vault.keyring.converted:
        return
    _in_batches(database, "records", give_up, _seal_notes)
    for table, column in SEALED_COLUMNS.items():
        _in_batches(database, table, give_up, partial(_seal_column, table, column))
    database.scrub()
    with storage_errors(database.folder):
        is_complete = photos.seal_all(database.transaction, give_up)
        for copy in set_aside_copies(database.folder):
            with photos.settling():
                for path in copy.folder.glob(f"{FILE}*"):
                    _seal_large_file(path, public)
    if is_complete and not give_up():
        _rewrite_tables(database.folder)
        database.scrub()
        with vault.changing() as keyring:
            keyring.converted |= not database.unscrubbed


def opened_row(table: str, row: dict[str, Any], vault: Vault) -> dict[str, Any]:
    """As a backup holds it, which must open without this kiosk's key."""
    if column := SEALED_COLUMNS.get(table):
        return row | {column: vault.open_text(row[column])}
    if table == "records":
        return row | {"search_text": vault.opened_search_text(row["search_text"])}
    if table == "details" and "\\u0002" in row["json"]:
        details = json.loads(row["json"])
        return row | {"json": json.dumps(details | {"note": vault.open_text(details["note"])})}
    return row


def _in_batches(
    database: Database, table: str, give_up: Callable[[], bool], change: Callable[[Database, int, int], None]
) -> None:
    with database.transaction():  # waits for any write that began before there was a key
        [(last,)] = database.query(f"SELECT coalesce(max(rowid), 0) FROM {table}")
    for first in range(0, last + 1, _ROWS_AT_A_TIME):
        if not give_up():
            with database.transaction():
                change(database, first, first + _ROWS_AT_A_TIME - 1)


def _seal_notes(database: Database, first: int, last: int) -> None:
    sql = """
        SELECT id, person_code, json ->> 'note', search_text FROM records JOIN details USING (id)
        WHERE id BETWEEN ? AND ? AND json_valid(json)
    """
    for number, code, note, searched in database.query(sql, (first, last)):
        if (sealed := database.vault.seal_text(note or "")) != (note or ""):
            database.query(
                "UPDATE details SET json = json_set(json, '$.note', ?) WHERE id = ?", (sealed, number)
            )
        # Also where damage took the details, and left their note here.
        if (text := search_text(code, sealed)) != searched:
            database.query("UPDATE records SET search_text = ? WHERE id = ?", (text, number))


def _seal_column(table: str, column: str, database: Database, first: int, last: int) -> None:
    sql = f"SELECT rowid, {column} FROM {table} WHERE rowid BETWEEN ? AND ?"
    for number, text in database.query(sql, (first, last)):
        if (sealed := database.vault.seal_text(text)) != text:
            database.query(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", (sealed, number))


def _rewrite_tables(folder: Path) -> None:
    """SQLite leaves stale copies of rows in the gaps of its pages, and wipes only pages that it frees.

    VACUUM would move the tables' first pages, by which a damaged file is read. The connection is a second
    one, so that a kiosk can go on reading meanwhile.
    """
    columns = {
        "records": "search_text",
        "details": "iif(json_valid(json), json ->> 'note', '')",
    } | SEALED_COLUMNS
    with closing(Database(folder)) as database, storage_errors(folder):
        database.query("PRAGMA foreign_keys = OFF")
        for table, column in columns.items():
            if database.query(f"SELECT 1 FROM {table} WHERE instr({column}, char(2)) LIMIT 1"):
                require_room(folder, 3 * database.path.stat().st_size)
                with database.transaction():
                    database.query(f"CREATE TABLE rewritten AS SELECT * FROM {table}")
                    database.query(f"DELETE FROM {table}")
                    database.query(f"INSERT INTO {table} SELECT * FROM rewritten")
                    database.query("DROP TABLE rewritten")


def _seal_large_file(path: Path, public: bytes) -> None:
    if path.suffix == ".draft":  # of a try that was cut off, and written over by this one
        return
    with path.open("rb") as source:
        if not files.is_sealed(source.peek(len(sealing.FILE_START))):
            with wiped_if_replaced(path), whole_file(path) as target:
                pieces = iter(partial(source.read, sealing.CHUNK_BYTES), b"")
                target.writelines(files.packed(path.name, pieces, public))
