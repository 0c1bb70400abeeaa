"""`lesionscope backup` and `lesionscope restore`. Both work while the kiosk runs."""

from contextlib import closing
from pathlib import Path

import click

from lesionscope.commands.data_folder import data_dir_option, log_action, read_secret
from lesionscope.records.backups.archive import BackupError
from lesionscope.records.backups.contents import opened_backup
from lesionscope.records.backups.making import make_backup
from lesionscope.records.backups.restoring import restore_backup
from lesionscope.records.database import FILE, Database
from lesionscope.records.erasures import Erasures

_FILE = click.Path(dir_okay=False, path_type=Path)
_passphrase_option = click.option(
    "--passphrase-stdin", is_flag=True, help="Read the passphrase from standard input instead of asking."
)


@click.command()
@click.argument("file", type=_FILE)
@_passphrase_option
@data_dir_option
def backup(file: Path, passphrase_stdin: bool, data_dir: Path) -> None:
    """Write an encrypted copy of the records, photos, settings, accounts and models to a new FILE."""
    if not (data_dir / FILE).exists():
        raise BackupError(f"{data_dir}: no kiosk keeps its records here; name the folder with --data-dir")
    with closing(Database(data_dir)) as database:
        made = make_backup(database, file, read_secret("Passphrase", passphrase_stdin))
        log_action(database, "backed_up")
    click.echo(
        f"Wrote {file}: {made.records} records, {made.photos} photos. Nothing opens it but the passphrase."
    )
    if made.unreadable_photos:
        numbers = " ".join(map(str, made.unreadable_photos))
        raise BackupError(f"it lacks the photos of these records, which are missing or unreadable: {numbers}")


@click.command()
@click.argument("file", type=_FILE)
@click.option("--check", is_flag=True, help="Only check that the backup is whole, and say what it holds.")
@click.option("--erased", type=_FILE, help="On a new card: the erased.txt of the old one, or from `pull`.")
@click.option(
    "--without-erased-list",
    is_flag=True,
    help="On a new card with no such list: accept that anyone erased after the backup comes back.",
)
@_passphrase_option
@data_dir_option
def restore(
    file: Path,
    check: bool,
    erased: Path | None,
    without_erased_list: bool,
    passphrase_stdin: bool,
    data_dir: Path,
) -> None:
    """Add what the backup FILE has and this kiosk lacks. Erased records stay erased, and newer ones stay."""
    told = Erasures.parse(erased.read_bytes()) if erased else Erasures()
    with opened_backup(file, read_secret("Passphrase", passphrase_stdin, twice=False)) as contents:
        records = contents.value("SELECT count(*) FROM records")
        photos = len(contents.photo_sizes)
        click.echo(f"{file} is whole: {records} records, {photos} photos, made {contents.made_at}.")
        if erased and not (told.cards & contents.erased.cards or (without_erased_list and told.uids)):
            raise BackupError(f"{erased}: not the list of the card that this backup was made on")
        if not check:
            for line in restore_backup(contents, data_dir, told, without_erased_list):
                click.echo(line)
