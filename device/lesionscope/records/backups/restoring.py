"""Restoring a backup: it adds what the kiosk lacks and takes nothing away, so it can safely be run again."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from lesionscope.causes import N_
from lesionscope.records.accounts import Accounts
from lesionscope.records.audit import AuditLog
from lesionscope.records.backups import restoring_setup as setup
from lesionscope.records.backups.contents import Contents
from lesionscope.records.backups.report import Line
from lesionscope.records.backups.restoring_records import RecordMerge
from lesionscope.records.database import Database, storage_errors
from lesionscope.records.erasures import Erasures


@dataclass(frozen=True)
class Choices:
    """What whoever restores has decided."""

    who: str
    erased: Erasures = field(default_factory=Erasures)  # another card's list
    accounts: frozenset[tuple[str, str]] = frozenset()  # by kind and name, though this card has its own
    settings: bool | None = None  # with None, they are restored unless some were chosen on this card


def knows_erasures(backup: Contents, folder: Path, told: Erasures) -> bool:
    """Whether the list of the card on which the backup was made is at hand."""
    return bool(backup.erased.cards & (Erasures.of(folder) | told).cards)


def restore_backup(
    backup: Contents, database: Database, choices: Choices, before_renumbering: Callable[[int], None]
) -> Iterator[Line]:
    """Yields a line for each thing that it did or left alone.

    `before_renumbering` is told how many of this card's records must get new numbers, and may refuse.
    """
    folder = database.folder
    is_witnessed = knows_erasures(backup, folder, choices.erased)
    with storage_errors(folder):
        records = RecordMerge(backup, database, Erasures.of(folder) | choices.erased | backup.erased)
        yield from records.prepare(choices.who, before_renumbering)
        yield from setup.restore_log(backup, database)
        yield from setup.restore_access(backup, database, choices.accounts)
        Accounts(database).start_encryption()  # before any photo is written
        for kind, members in groupby(backup.files(), key=lambda member: member[0].partition("/")[0]):
            if kind == "models":
                yield from setup.restore_models(backup, folder, members)
            elif kind == "photos":
                records.add_photos(members)
        yield from records.finish()
        yield from setup.restore_settings(backup, database, choices.settings)
        AuditLog(database).write(choices.who, "", "restored", backup.made_at)
    if not is_witnessed:
        yield Line(N_("Anyone who was erased after this time is back. Erase them again"), backup.made_at)
