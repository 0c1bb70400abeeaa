"""Opening a data folder for a kiosk, which must go on screening whatever state its storage is in."""

import logging
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from lesionscope.files import private_folder, sole_use
from lesionscope.records.connections import connect, schema_version
from lesionscope.records.damage import mend
from lesionscope.records.database import FILE, DamagedError, Database, StorageError
from lesionscope.records.schema import MIGRATIONS
from lesionscope.records.settings import load_settings

_log = logging.getLogger(__name__)


def needs_upgrade(folder: Path) -> bool:
    """Whether an earlier release wrote the database. It is only looked at."""
    with suppress(sqlite3.Error), closing(connect(folder / FILE, "immutable=1&mode=ro")) as connection:
        return 0 < schema_version(connection) < len(MIGRATIONS)
    return False


@contextmanager
def kiosk_database(folder: Path) -> Iterator[Database]:
    with sole_use(private_folder(folder)), closing(Database(folder, or_stand_in=True)) as database:
        with suppress(DamagedError):  # the database takes note of it
            load_settings(database)
        try:
            mend(database)
        except StorageError as error:
            _log.error("The damaged database cannot be set aside yet: %s", error)
            database.use_stand_in()
        yield database
