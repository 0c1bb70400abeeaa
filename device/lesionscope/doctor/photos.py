"""Whether each record still has its photo, unchanged and encrypted."""

import time
from contextlib import closing, suppress
from pathlib import Path

from lesionscope.causes import N_
from lesionscope.doctor.finding import Finding
from lesionscope.records.accounts import Accounts
from lesionscope.records.database import Database, StorageError, storage_errors
from lesionscope.records.photos import PhotoFiles

_MOST_NAMED = 20


def check_photos(data_folder: Path, seconds: float) -> list[Finding]:
    """Looks for every photo, and reads as many as the time allows, those changed last first."""
    try:
        with closing(Database(data_folder)) as database, storage_errors(data_folder):
            return [_check_files(database, time.monotonic() + seconds), _check_encryption(database)]
    except StorageError as error:
        return [Finding(N_("Photos"), "unknown", str(error))]


def _check_files(database: Database, deadline: float) -> Finding:
    photos = PhotoFiles(database.vault)
    numbers = dict(
        map(tuple, database.query("SELECT uid, id FROM records WHERE source != 'none' AND NOT photo_missing"))
    )
    present = {uid: moment for uid in numbers if (moment := photos.changed_at(uid)) is not None}
    faults, read = dict.fromkeys(numbers.keys() - present.keys(), "missing"), 0
    for uid in sorted(present, key=present.__getitem__, reverse=True):
        if read and time.monotonic() > deadline:
            break
        faults[uid], read = "changed", read + 1
        with suppress(OSError):
            if photos.is_sound(uid):
                del faults[uid]
    # A record may have been erased meanwhile.
    faults = {
        uid: fault
        for uid, fault in faults.items()
        if database.query("SELECT 1 FROM records WHERE uid = ?", (uid,))
    }
    detail = f"{len(numbers)}, of which {read} were read"
    if not faults:
        return Finding(N_("Photos"), "ok", detail)
    kinds = list(faults.values())
    named = " ".join(map(str, sorted(numbers[uid] for uid in faults)[:_MOST_NAMED]))
    detail += (
        f"; {kinds.count('missing')} missing and {kinds.count('changed')} changed, such as of records {named}"
    )
    return Finding(
        N_("Photos"), "problem", detail, N_("Restore the last backup, which puts lost photos back.")
    )


def _check_encryption(database: Database) -> Finding:
    topic, keyring = N_("Encryption"), database.vault.keyring
    if not keyring.public:
        detail = (
            "not started" if Accounts(database).has_supervisor() else "not started: there is no supervisor"
        )
        return Finding(
            topic,
            "warning",
            detail,
            N_("Photos are not encrypted yet. A supervisor must sign in once first."),
        )
    if not keyring.converted:
        advice = N_("What was stored earlier is still being encrypted. You can go on working.")
        return Finding(topic, "warning", "started", advice)
    if keyring.code_to_show:
        return Finding(topic, "warning", "on", N_("A supervisor must write the recovery code down."))
    return Finding(topic, "ok", "on")
