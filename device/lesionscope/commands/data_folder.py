"""What the commands that work on a kiosk's data folder share."""

import sys
from pathlib import Path

import click
from platformdirs import user_data_path

from lesionscope.records.audit import AuditLog
from lesionscope.records.database import Database

data_dir_option = click.option(
    "--data-dir",
    type=click.Path(file_okay=False, path_type=Path),
    default=user_data_path("lesionscope"),
    envvar="LESIONSCOPE_DATA_DIR",
    show_default=True,
    show_envvar=True,
    help="Where records, photos and settings are kept.",
)


def log_action(database: Database, action: str, subject: str = "") -> None:
    AuditLog(database).write("(command line)", "", action, subject)


def read_secret(prompt: str, from_stdin: bool, twice: bool = True) -> str:
    """Never an argument, which other users of the machine could see."""
    if from_stdin:
        return sys.stdin.readline().removeprefix("\ufeff").rstrip("\r\n")
    return str(click.prompt(prompt, hide_input=True, confirmation_prompt=twice))
