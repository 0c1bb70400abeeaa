"""`lesionscope decrypt`, and what other commands do about a kiosk's encryption."""

import sys
from contextlib import closing
from pathlib import Path

import click

from lesionscope.commands.data_folder import data_dir_option, log_action, read_secret
from lesionscope.files import whole_file
from lesionscope.records.accounts import Accounts
from lesionscope.records.database import Database
from lesionscope.records.encryption.conversion import convert
from lesionscope.records.encryption.files import decrypt_file
from lesionscope.records.encryption.vault import LockedError

_FILE = click.Path(dir_okay=False, path_type=Path)
_SECRETS = "a password or token of this kiosk, or its recovery code"
unlock_option = click.option(
    "--unlock-stdin", is_flag=True, help=f"Read {_SECRETS}, from the last line of standard input."
)


def unlock(database: Database, from_stdin: bool, required: bool = True) -> None:
    """Asks for a secret if the kiosk is encrypted. A script that gives none fails only if `required`."""
    if not database.vault.is_locked:
        return
    if not (from_stdin or sys.stdin.isatty()):
        if required:
            raise LockedError(f"this kiosk is encrypted; give {_SECRETS}, with --unlock-stdin")
        return
    secret = read_secret("To unlock the kiosk: your password, or the recovery code", from_stdin, twice=False)
    if not database.vault.unlock_with_any(secret):
        raise LockedError(
            "that does not unlock this kiosk; use the recovery code, or the password of a supervisor "
            "who has signed in since the upgrade"
        )


def finish_encrypting(database: Database) -> None:
    """After a change of accounts: starts the encryption if that is due, and shows an unwritten code."""
    accounts = Accounts(database)
    if accounts.start_encryption():
        log_action(database, "started_encryption")
    if code := database.vault.code_to_show:
        # Not on standard output, where a script expects a token.
        click.echo(
            f"Photos, notes and contact details are encrypted. Recovery code: {code}\n"
            "Write it down, and keep it away from the kiosk. If passwords are lost, nothing else opens them.",
            err=True,
        )
    if not database.vault.keyring.public and accounts.has_supervisor():
        click.echo("Photos are not encrypted yet. A supervisor must sign in once first.", err=True)
    convert(database)


@click.command()
@click.argument("file", type=_FILE)
@click.argument("out", type=_FILE)
@unlock_option
@data_dir_option
def decrypt(file: Path, out: Path, unlock_stdin: bool, data_dir: Path) -> None:
    """Write a readable copy of one encrypted FILE of the data folder, such as a photo that was set aside."""
    if out.exists():
        raise click.ClickException(f"{out}: it exists; choose another name")
    with closing(Database(data_dir)) as database:
        unlock(database, unlock_stdin)
        with whole_file(out) as target:
            decrypt_file(file, target, database.vault)
        log_action(database, "exported", file.name)
