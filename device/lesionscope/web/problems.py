"""What is wrong with the kiosk, for the pages and the API to show."""

from contextlib import suppress

from lesionscope.kiosk.kiosk import Kiosk
from lesionscope.records.backups.reminder import is_due
from lesionscope.records.damage import set_aside_copies
from lesionscope.records.database import StorageError
from lesionscope.records.room import room_problem
from lesionscope.sites import SITES
from lesionscope.web import words


def storage_problems(kiosk: Kiosk) -> list[str]:
    """Keys of `words.PROBLEMS`, the gravest first."""
    database, found = kiosk.database, set[str | None]()
    try:
        found.add(room_problem(database.folder))
        if not all(copy.seen for copy in set_aside_copies(database.folder)):
            found.add("set_aside")
    except OSError:
        found.add("not_saving")
    if database.damage:
        found.add("damaged")
    elif (kiosk.visits.save_failed or kiosk.audit.is_behind) and not found & {"disk_full", "read_only"}:
        found.add("not_saving")
    return [name for name in words.PROBLEMS if name in found]


def model_problems(kiosk: Kiosk) -> list[str]:
    """In English, each with its cause."""
    slots = (kiosk.screeners.active, kiosk.screeners.second_opinion)
    return [problem for slot in slots for site in SITES if (problem := slot(site).problem)]


def notices(kiosk: Kiosk) -> list[str]:
    """To be translated, the gravest first."""
    found = {*storage_problems(kiosk), *(["model"] if model_problems(kiosk) else [])}
    if not kiosk.clock.believed:
        found.add("clock")
    with suppress(StorageError):
        if is_due(kiosk.database):
            found.add("backup")
        if not kiosk.database.vault.keyring.public and kiosk.accounts.has_supervisor():
            found.add("unencrypted")
    return [notice for name, notice in words.PROBLEMS.items() if name in found]
