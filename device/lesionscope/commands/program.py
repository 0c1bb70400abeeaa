"""What the device's and the host's command lines share."""

import gc
import sys
from collections.abc import Mapping
from importlib import import_module
from types import ModuleType
from typing import Any

import click

from lesionscope.errors import LesionscopeError


def printable(text: str) -> str:
    """A file's name may hold line breaks or terminal codes; show them instead of acting on them."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def _import_quickly(name: str) -> ModuleType:
    """Libraries make many objects that last. Searching them for garbage took a quarter of the start-up."""
    if name not in sys.modules:
        gc.disable()
        try:
            import_module(name)
            gc.freeze()
        finally:
            gc.enable()
    return sys.modules[name]


class Program(click.Group):
    """Imports only the subcommand that is run, and reports a user's mistake in one line."""

    def __init__(self, name: str, help: str, modules: Mapping[str, str]) -> None:
        super().__init__(name, help=help, context_settings={"help_option_names": ["-h", "--help"]})
        self._modules = modules
        click.version_option(package_name="lesionscope")(self)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._modules)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self._modules:
            return None
        command: click.Command = getattr(_import_quickly(self._modules[cmd_name]), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except LesionscopeError as error:
            raise click.ClickException(printable(str(error))) from error
        except OSError as error:
            if error.filename is None:
                raise
            raise click.ClickException(
                printable(f"{error.filename}: {str(error.strerror).lower()}")
            ) from error
