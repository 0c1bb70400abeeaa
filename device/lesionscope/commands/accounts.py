"""`lesionscope users` and `lesionscope tokens`. Changes reach a running kiosk at once."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import click

from lesionscope.commands.data_folder import data_dir_option, log_action, read_secret
from lesionscope.commands.encryption import finish_encrypting, unlock, unlock_option
from lesionscope.records.accounts import ROLES, Accounts, Kind
from lesionscope.records.database import Database

_role_option = click.option("--role", type=click.Choice(ROLES), required=True)
_password_option = click.option(
    "--password-stdin", is_flag=True, help="Read the password from standard input instead of asking."
)


@click.group()
def users() -> None:
    """Manage the people who can sign in."""


@click.group()
def tokens() -> None:
    """Manage the tokens of the JSON API."""


@users.command("add")
@click.argument("name")
@_role_option
@_password_option
@unlock_option
@data_dir_option
def add_user(name: str, role: str, password_stdin: bool, unlock_stdin: bool, data_dir: Path) -> None:
    """Add a person."""
    password = read_secret("Password", password_stdin)
    with _adding(data_dir, f"users: {name}", unlock_stdin) as accounts:
        user = accounts.add_user(name, role, password)
    click.echo(f"Added {user.name} as {role}.")


@users.command("password")
@click.argument("name")
@_password_option
@unlock_option
@data_dir_option
def set_password(name: str, password_stdin: bool, unlock_stdin: bool, data_dir: Path) -> None:
    """Set a new password, which signs the person out everywhere."""
    password = read_secret("Password", password_stdin)
    with _changing(data_dir, "changed_password", f"users: {name}") as database:
        unlock(database, unlock_stdin)
        Accounts(database).set_password(name, password)
    click.echo("Password changed.")


@tokens.command("add")
@click.argument("name")
@_role_option
@unlock_option
@data_dir_option
def add_token(name: str, role: str, unlock_stdin: bool, data_dir: Path) -> None:
    """Make a token and print it. It cannot be shown again."""
    with _adding(data_dir, f"tokens: {name}", unlock_stdin) as accounts:
        click.echo(accounts.add_token(name, role))


def _add_list_and_remove(group: click.Group, kind: Kind) -> None:
    @group.command("list", help=f"List the {kind} and their roles.")
    @data_dir_option
    def list_all(data_dir: Path) -> None:
        with closing(Database(data_dir)) as database:
            for account in Accounts(database).all(kind):
                click.echo(f"{account.name}\t{account.role}")

    @group.command("remove", help=f"Remove one of the {kind}.")
    @click.argument("name")
    @data_dir_option
    def remove(name: str, data_dir: Path) -> None:
        with _changing(data_dir, "removed_account", f"{kind}: {name}") as database:
            accounts = Accounts(database)
            ended, remaining = accounts.remove(kind, name), accounts.tokens_of("")
        click.echo(f"Removed {name}.")
        if ended:
            click.echo(f"The tokens that they made have ended: {', '.join(ended)}")
        if kind == "users" and remaining:
            click.echo(
                f"These belong to the kiosk and still work; remove any that they know: {', '.join(remaining)}"
            )


_add_list_and_remove(users, "users")
_add_list_and_remove(tokens, "tokens")


@contextmanager
def _changing(data_dir: Path, action: str, subject: str) -> Iterator[Database]:
    with closing(Database(data_dir)) as database:
        yield database
        log_action(database, action, subject)
        finish_encrypting(database)


@contextmanager
def _adding(data_dir: Path, subject: str, unlock_stdin: bool) -> Iterator[Accounts]:
    with _changing(data_dir, "added_account", subject) as database:
        unlock(database, unlock_stdin, required=False)
        yield Accounts(database)
        if database.vault.is_locked:
            click.echo("It has no key to the photos yet. A supervisor must sign in once first.", err=True)
