"""`lesionscope backup` and `lesionscope restore`. Both work while the kiosk runs."""

from contextlib import ExitStack, closing
from pathlib import Path

import click

from lesionscope.commands.data_folder import data_dir_option, log_action, read_secret
from lesionscope.commands.encryption import finish_encrypting, unlock, unlock_option
from lesionscope.files import InUseError
from lesionscope.records.backups.archive import BackupError
from lesionscope.records.backups.contents import read_backup
from lesionscope.records.backups.making import make_backup
from lesionscope.records.backups.restoring import Choices, knows_erasures, restore_backup
from lesionscope.records.backups.restoring_setup import absent_accounts
from lesionscope.records.database import FILE, Database
from lesionscope.records.erasures import Erasures
from lesionscope.records.opening import kiosk_database
from lesionscope.records.record import fold

_FILE = click.Path(dir_okay=False, path_type=Path)
_passphrase_option = click.option(
    "--passphrase-stdin", is_flag=True, help="Read the passphrase from standard input instead of asking."
)


@click.command()
@click.argument("file", type=_FILE)
@_passphrase_option
@unlock_option
@data_dir_option
def backup(file: Path, passphrase_stdin: bool, unlock_stdin: bool, data_dir: Path) -> None:
    """Write an encrypted copy of the records, photos, settings, accounts and models to a new FILE."""
    if not (data_dir / FILE).exists():
        raise BackupError(f"{data_dir}: no kiosk keeps its records here; name the folder with --data-dir")
    with closing(Database(data_dir)) as database:
        passphrase = read_secret("Passphrase", passphrase_stdin)
        unlock(database, unlock_stdin)
        made = make_backup(database, file, passphrase)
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
@click.option("--account", multiple=True, metavar="NAME", help="Also bring back this user or token.")
@click.option("--settings", is_flag=True, help="Replace the settings that were chosen on this card.")
@_passphrase_option
@data_dir_option
def restore(
    file: Path,
    check: bool,
    erased: Path | None,
    without_erased_list: bool,
    account: tuple[str, ...],
    settings: bool,
    passphrase_stdin: bool,
    data_dir: Path,
) -> None:
    """Add what the backup FILE has and this kiosk lacks. Erased records stay erased, and newer ones stay."""
    told = Erasures.parse(erased.read_bytes()) if erased else Erasures()
    contents = read_backup(file, read_secret("Passphrase", passphrase_stdin, twice=False))
    records = contents.value("SELECT count(*) FROM records")
    photos = len(contents.photo_sizes)
    click.echo(f"{file} is whole: {records} records, {photos} photos, made {contents.made_at}.")
    if erased and not (told.cards & contents.erased.cards or (without_erased_list and told.uids)):
        raise BackupError(f"{erased}: not the list of the card that this backup was made on")
    if check:
        return
    if not (without_erased_list or knows_erasures(contents, data_dir, told)):
        raise BackupError(
            f"this card cannot know who was erased after the backup of {contents.made_at[:10]}; give "
            "--erased with the old card's erased.txt or the one that pull keeps, or --without-erased-list"
        )
    with ExitStack() as stack:
        try:
            database, kiosk_runs = stack.enter_context(kiosk_database(data_dir)), False
        except InUseError:
            database, kiosk_runs = stack.enter_context(closing(Database(data_dir))), True

        def before_renumbering(count: int) -> None:
            if kiosk_runs:
                raise BackupError(
                    f"the {count} records made on this card need new numbers to follow the backup's; "
                    "stop the kiosk and restore again"
                )

        names = set(map(fold, account))
        known = {
            name
            for (name,) in contents.tables.execute("SELECT name FROM users UNION SELECT name FROM tokens")
        }
        if unknown := names - known:
            raise BackupError(
                f"the backup has no account named {min(unknown)!r}; it has: {', '.join(sorted(known))}"
            )
        accounts = frozenset(one for one in absent_accounts(contents, database) if one[1] in names)
        choices = Choices("(command line)", told, accounts, settings or None)
        for line in restore_backup(contents, database, choices, before_renumbering):
            click.echo(line)
        finish_encrypting(database)
