"""What the fleet's commands share: their options, and working on many kiosks at once."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from pathlib import Path

import click
from platformdirs import user_config_path

from lesionscope.errors import LesionscopeError
from lesionscope_host.fleet.client import Client
from lesionscope_host.fleet.pairings import Pairing

_AT_ONCE = 8

kiosks_argument = click.argument("kiosks", nargs=-1, metavar="[KIOSK]...")
fleet_option = click.option(
    "--fleet",
    type=click.Path(dir_okay=False, path_type=Path),
    default=user_config_path("lesionscope") / "fleet.json",
    envvar="LESIONSCOPE_FLEET",
    show_default=True,
    show_envvar=True,
    help="The file of paired kiosks.",
)


def on_each[T](
    kiosks: dict[str, Pairing], work: Callable[[Client], T]
) -> Iterator[tuple[str, T | LesionscopeError]]:
    """Each kiosk's name and result, as they come. One that fails holds up no other."""

    def attempt(name: str) -> tuple[str, T | LesionscopeError]:
        try:
            with closing(Client(name, kiosks[name])) as client:
                return name, work(client)
        except LesionscopeError as error:
            return name, error
        except OSError as error:
            return name, LesionscopeError(f"{error.filename or 'this computer'}: {error.strerror}")

    with ThreadPoolExecutor(_AT_ONCE) as pool:
        for future in as_completed([pool.submit(attempt, name) for name in kiosks]):
            yield future.result()


def report_on_each(kiosks: dict[str, Pairing], work: Callable[[Client], str]) -> None:
    """Exits with status 1 if any failed."""
    failed = False
    for name, result in on_each(kiosks, work):
        failed |= isinstance(result, LesionscopeError)
        click.echo(f"{name}: {result}" if isinstance(result, str) else f"{name}: FAILED: {result}")
    if failed:
        raise click.exceptions.Exit(1)
