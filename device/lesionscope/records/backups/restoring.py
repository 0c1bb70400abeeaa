"""Restoring a backup: it adds what the kiosk lacks and takes nothing away, so it can safely be run again."""

from collections.abc import Iterator
from contextlib import ExitStack, closing
from itertools import groupby
from pathlib import Path

from lesionscope.files import InUseError
from lesionscope.records.audit import AuditLog
from lesionscope.records.backups import restoring_setup as setup
from lesionscope.records.backups.archive import BackupError
from lesionscope.records.backups.contents import Contents
from lesionscope.records.backups.restoring_records import RecordMerge
from lesionscope.records.database import Database, storage_errors
from lesionscope.records.erasures import Erasures
from lesionscope.records.opening import kiosk_database


def restore_backup(backup: Contents, folder: Path, told: Erasures, accept_unknown: bool) -> Iterator[str]:
    """Yields a line for each thing that it did or left alone. `told` is another card's list of erasures."""
    known = Erasures.of(folder) | told
    is_witnessed = bool(backup.erased.cards & known.cards)
    if not (is_witnessed or accept_unknown):
        raise BackupError(
            f"this card cannot know who was erased after the backup of {backup.made_at[:10]}; give "
            "--erased with the old card's erased.txt or the one that pull keeps, or --without-erased-list"
        )
    with ExitStack() as stack, storage_errors(folder):
        try:
            database, kiosk_runs = stack.enter_context(kiosk_database(folder)), False
        except InUseError:
            database, kiosk_runs = stack.enter_context(closing(Database(folder))), True
        records, log = RecordMerge(backup, database, known | backup.erased), AuditLog(database)
        yield from records.prepare(may_renumber=not kiosk_runs)
        yield from setup.restore_log(backup, database)
        for kind, members in groupby(backup.files(), key=lambda member: member[0].partition("/")[0]):
            if kind == "models":
                yield from setup.restore_models(backup, folder, members)
            elif kind == "photos":
                records.add_photos(members)
        yield from records.finish()
        yield from setup.restore_access(backup, database)
        yield from setup.restore_settings(backup, database)
        log.write("(command line)", "", "restored", backup.made_at)
    if not is_witnessed:
        yield f"Anyone who was erased after {backup.made_at} is back. Erase them again."
