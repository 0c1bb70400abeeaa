"""Processor time to encrypt a kiosk's earlier records, and then to read, search, back up and restore them."""

import argparse
import os
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from kiosk_support.kiosks import PASSWORD, a_record
from lesionscope.doctor.photos import check_photos
from lesionscope.records.accounts import Accounts
from lesionscope.records.backups.contents import read_backup
from lesionscope.records.backups.making import make_backup
from lesionscope.records.backups.restoring import Choices, restore_backup
from lesionscope.records.database import Database
from lesionscope.records.encryption.conversion import convert
from lesionscope.records.export import csv_export
from lesionscope.records.filters import Filters
from lesionscope.records.store import Store


@contextmanager
def timed(name):
    start = time.process_time()
    yield
    print(f"| {name} | {time.process_time() - start:.3f} s |", flush=True)


def fill(database, count):
    """Each record has a phone number. One in ten has a note and a photo of 500 kB."""
    store, photo = Store(database), os.urandom(500_000)
    with database.transaction():
        for number in range(count):
            has_all = number % 10 == 0
            record = a_record(source="usb" if has_all else "none", note="Seen at the clinic" * has_all)
            store.add(record, photo if has_all else None)
            store.personal_text.put(record.visit, {"phone": f"{number:010d}"})
    return store


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=10_000)
    count = parser.parse_args().records
    with tempfile.TemporaryDirectory() as scratch, closing(Database(Path(scratch, "data"))) as database:
        store, accounts, file = fill(database, count), Accounts(database), Path(scratch, "backup")
        accounts.add_user("supervisor", "supervisor", PASSWORD)
        with timed("Encrypting them"):
            accounts.start_encryption()
            convert(database)
        with timed("Reading a photo"):
            store.photo(store.get(1))
        for turn in ("First", "Later"):
            with timed(f"{turn} search of the notes"):
                store.summaries(Filters(q="nowhere"), 50)
        with timed("CSV export"):
            sum(map(len, csv_export(store, Filters())))
        with timed("Check-up of the photos"):
            check_photos(database.folder, float("inf"))
        with timed("Backup"):
            make_backup(database, file, PASSWORD)
        with closing(Database(Path(scratch, "new"))) as new, timed("Restore"):
            list(restore_backup(read_backup(file, PASSWORD), new, Choices("benchmark"), print))


if __name__ == "__main__":
    main()
