"""Copy whatever can still be read from a damaged database into a new one."""

import json
import re
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from lesionscope.files import open_private
from lesionscope.records.connections import connect, migrate, reserve_numbers, schema_version, table_names
from lesionscope.records.record import LOST_DETAILS, UID
from lesionscope.records.settings import Settings
from lesionscope.records.visit_tables import VisitTables
from lesionscope.shapes import ShapeError, parse_json

_BATCH = 200
_PAGE_BYTES, _HEADER_BYTES = 4096, 100
_TOLERANT = "PRAGMA writable_schema = ON"  # makes SQLite read a file that is cut short
_MOST_MISSES = 20_000  # in a row, before the rest of a table counts as unreadable


def salvage(damaged: Path | None, new: sqlite3.Connection) -> None:
    """`new` is empty. It ends whole, with whatever rows were readable."""
    with _opened(damaged) as (old, version):
        migrate(new, version)
        with new:
            new.execute("BEGIN")
            for table in table_names(new):
                for row in _readable_rows(old, table):
                    with suppress(sqlite3.IntegrityError, TypeError):
                        _copy(new, table, row)
            _make_whole(new)
    migrate(new)
    with new:
        new.execute("BEGIN")
        VisitTables.on(new).rebuild()


@contextmanager
def _opened(damaged: Path | None) -> Iterator[tuple[sqlite3.Connection, int | None]]:
    """With the version of the schema by which it can be read, if any."""
    version = None
    with closing(connect(damaged, "mode=ro") if damaged else connect(":memory:")) as old:
        with suppress(sqlite3.Error):
            old.execute(_TOLERANT)
            version = schema_version(old) or None
        if not (damaged and version) or _knows_its_records(old):
            yield old, version
            return
    # The list of tables has outgrown the first page, and was lost. Those of schema 1 start on the same pages
    # in every file, and visits can be worked out from them.
    copy = damaged.with_name("with-schema-1")
    try:
        with (
            closing(connect(":memory:")) as first,
            damaged.open("rb") as source,
            open_private(copy, "wb") as file,
        ):
            migrate(first, 1)
            file.write(
                source.read(_PAGE_BYTES)[:_HEADER_BYTES] + first.serialize()[_HEADER_BYTES:_PAGE_BYTES]
            )
            shutil.copyfileobj(source, file)
        with closing(connect(copy, "mode=ro&immutable=1")) as old:
            old.execute(_TOLERANT)
            yield old, 1
    finally:
        copy.unlink(missing_ok=True)


def _knows_its_records(old: sqlite3.Connection) -> bool:
    with suppress(sqlite3.Error, UnicodeDecodeError):
        old.execute("SELECT * FROM records, details, users LIMIT 0")
        return True
    return False


def _readable_rows(old: sqlite3.Connection, table: str) -> Iterator[tuple[Any, ...]]:
    number = misses = 0
    while misses < _MOST_MISSES:
        try:
            sql = f"SELECT rowid, * FROM {table} WHERE rowid >= ? ORDER BY rowid LIMIT ?"
            if not (rows := old.execute(sql, (number, 1 if misses else _BATCH)).fetchall()):
                return
            misses = 0
        except (sqlite3.Error, UnicodeDecodeError):
            rows, misses = [], misses + 1
            # Looking up one row steps onto no page beyond it.
            with suppress(sqlite3.Error, UnicodeDecodeError):
                rows = old.execute(f"SELECT rowid, * FROM {table} WHERE rowid = ?", (number,)).fetchall()
        yield from (tuple(row)[1:] for row in rows)
        number = max([number, *(row[0] for row in rows)]) + 1


def _copy(new: sqlite3.Connection, table: str, row: tuple[Any, ...]) -> None:
    if table == "sqlite_sequence":  # so that no number is used twice
        reserve_numbers(new.execute, *row)
    elif table == "state":
        if _is_sound_state(*row):
            new.execute("UPDATE state SET value = ? WHERE name = ?", row[::-1])
    elif table != "records" or re.fullmatch(UID, row[1]):  # a uid names a file
        new.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)


def _is_sound_state(name: str, value: Any) -> bool:
    if name != "settings":
        return isinstance(value, int)
    try:
        parse_json(Settings, value)
    except ShapeError:
        return False
    return True


def _make_whole(new: sqlite3.Connection) -> None:
    new.execute("DELETE FROM details WHERE NOT json_valid(json) OR id NOT IN (SELECT id FROM records)")
    # A referral is still worth following up without its measurements.
    new.execute("INSERT OR IGNORE INTO details SELECT id, ? FROM records", (json.dumps(LOST_DETAILS),))
    new.execute(
        """
        UPDATE state SET value = 1 + (
            SELECT max(revision) FROM (
                SELECT value AS revision
                UNION SELECT revision FROM records UNION SELECT revision FROM erasures
            )
        ) WHERE name = 'revision'
        """
    )
