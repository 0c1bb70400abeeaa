"""Plain SQLite connections, to the kiosk's database or to a copy that is being repaired or restored."""

import sqlite3
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from lesionscope.records.record import searchable
from lesionscope.records.schema import MIGRATIONS, VISITS_CAME_WITH
from lesionscope.records.visit_tables import VisitTables

WAIT_MS = 5000  # for another process's write


def connect(path: Path | str, options: str = "") -> sqlite3.Connection:
    address = f"{path.absolute().as_uri()}?{options}" if isinstance(path, Path) else path
    connection = sqlite3.connect(
        address, timeout=WAIT_MS / 1000, isolation_level=None, check_same_thread=False, uri=True
    )
    connection.row_factory = sqlite3.Row
    return connection


def schema_version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def migrate(connection: sqlite3.Connection, up_to: int | None = None) -> None:
    version = schema_version(connection)
    if max(version, up_to or 0) > len(MIGRATIONS):
        raise sqlite3.NotSupportedError("written by a newer lesionscope; upgrade this one to open it")
    connection.create_function("searchable", 1, lambda text: "\n".join(map(searchable, text.split("\n", 1))))
    for number, script in enumerate(MIGRATIONS[version:up_to], version + 1):
        with connection:
            connection.executescript(f"BEGIN IMMEDIATE; {script}; PRAGMA user_version = {number};")
            if number == VISITS_CAME_WITH:
                VisitTables.on(connection).rebuild()


def table_names(connection: sqlite3.Connection) -> list[str]:
    return [row[0] for row in connection.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")]


def reserve_numbers(run: Callable[[str, Sequence[Any]], object], table: str, up_to: int) -> None:
    """New rows of the table get higher numbers."""
    run("INSERT INTO sqlite_sequence SELECT ?, 0 EXCEPT SELECT name, 0 FROM sqlite_sequence", (table,))
    run("UPDATE sqlite_sequence SET seq = max(seq, ?) WHERE name = ?", (up_to, table))
