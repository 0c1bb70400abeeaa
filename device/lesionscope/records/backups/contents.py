"""What a backup holds, read and authenticated to its last byte."""

import json
import sqlite3
import weakref
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from lesionscope.records import erasures
from lesionscope.records.backups.archive import Member, read_archive
from lesionscope.records.backups.making import ABOUT, CERTIFICATE, SLOTS
from lesionscope.records.connections import connect, migrate, reserve_numbers, table_names
from lesionscope.records.database import storage_errors
from lesionscope.records.encryption.keyring import Slot
from lesionscope.records.erasures import Erasures


@dataclass
class Contents:
    path: Path
    passphrase: str = field(repr=False)
    tables: sqlite3.Connection  # the backup's database, migrated to this release's schema
    made_at: str = ""
    erased: Erasures = field(default_factory=Erasures)
    certificate: bytes | None = None
    photo_sizes: dict[str, int] = field(default_factory=dict)  # by uid
    slots: dict[str, Slot] = field(default_factory=dict)  # of its accounts, all empty
    has_models: bool = False

    def files(self) -> Iterator[Member]:
        """Reads the backup again, so that no photo need be held meanwhile."""
        return read_archive(self.path, self.passphrase)

    def value(self, sql: str, *parameters: object) -> int:
        row = self.tables.execute(sql, parameters).fetchone()
        return int(row[0]) if row else 0


def read_backup(path: Path, passphrase: str) -> Contents:
    # With no name, SQLite keeps what outgrows its cache in a private file that it has already unlinked.
    contents = Contents(path, passphrase, tables := connect(""))
    weakref.finalize(contents, tables.close)
    with storage_errors(path):
        for name, data in contents.files():
            _take(contents, name, data)
        migrate(tables)
    contents.erased.uids |= {uid for (uid,) in tables.execute("SELECT uid FROM erasures")}
    return contents


def _take(contents: Contents, name: str, data: bytes) -> None:
    match name.split("/"):
        case ["tables", "sqlite_sequence", _]:
            for table, last in json.loads(data):
                reserve_numbers(contents.tables.execute, table, last)
        case ["tables", table, _] if table in table_names(contents.tables):
            rows = json.loads(data)
            with contents.tables as tables:
                tables.execute("BEGIN")
                tables.executemany(f"REPLACE INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)
        case ["photos", file]:
            contents.photo_sizes[file.removesuffix(".jpg")] = len(data)
        case ["models", "active.json"]:
            contents.has_models = True
        case [file] if file == ABOUT:
            about = json.loads(data)
            contents.made_at = about["made_at"]
            migrate(contents.tables, about["schema"])
        case [file] if file == SLOTS:
            contents.slots = msgspec.json.decode(data, type=dict[str, Slot])
        case [file] if file == CERTIFICATE:
            contents.certificate = data
        case [file] if file == erasures.FILE:
            contents.erased = Erasures.parse(data)
