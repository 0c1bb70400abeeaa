"""Opening a data folder for a kiosk, which must go on screening whatever state its storage is in."""

import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from lesionscope.files import private_folder, sole_use
from lesionscope.records.damage import mend
from lesionscope.records.database import DamagedError, Database, StorageError
from lesionscope.records.settings import load_settings

_log = logging.getLogger(__name__)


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
