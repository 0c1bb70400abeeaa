"""`lesionscope doctor`."""

import json
import logging
import sys
from contextlib import ExitStack, closing, suppress
from dataclasses import asdict
from pathlib import Path

import click

from lesionscope.camera.choice import choose_camera
from lesionscope.camera.feed import Feed
from lesionscope.commands.data_folder import data_dir_option
from lesionscope.commands.program import printable
from lesionscope.commands.serve import camera_option
from lesionscope.doctor.camera import ask_about_camera, check_camera
from lesionscope.doctor.finding import Finding
from lesionscope.doctor.models import FRAME, RUNS
from lesionscope.doctor.report import Report, examine
from lesionscope.errors import LesionscopeError
from lesionscope.files import private_folder, sole_use
from lesionscope.records.database import Database, StorageError
from lesionscope.records.settings import Settings, load_settings

_COLOURS = {"ok": "green", "warning": "yellow", "problem": "red", "unknown": None}


@click.command()
@camera_option
@click.option(
    "--screen-port",
    type=click.IntRange(1, 65535),
    default=8000,
    envvar="LESIONSCOPE_SCREEN_PORT",
    show_default=True,
    metavar="N",
    help="If a kiosk is running, the port of its own screen. It is asked about the camera.",
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@data_dir_option
def doctor(camera: str, screen_port: int, as_json: bool, data_dir: Path) -> None:
    """Check the camera, models, disk, clock, temperature and power, and time a screening.

    The exit status is 1 if there is a problem.
    """
    logging.disable(logging.WARNING)  # the report says it
    report = examine(data_dir, _check_camera(camera, screen_port, private_folder(data_dir)))
    if as_json:
        click.echo(json.dumps(asdict(report)))
    else:
        _print(report)
    sys.exit(int(any(finding.state == "problem" for finding in report.findings)))


def _check_camera(choice: str, screen_port: int, data_dir: Path) -> Finding:
    with ExitStack() as stack:
        try:
            stack.enter_context(sole_use(data_dir))
        except LesionscopeError:
            return ask_about_camera(screen_port)
        settings = Settings()
        with suppress(StorageError), closing(Database(data_dir)) as database:  # another check reports that
            settings = load_settings(database)
        feed = Feed(choose_camera(choice, settings.last_real_camera))
        feed.start()
        stack.callback(feed.stop)
        return check_camera(feed, settings)


def _print(report: Report) -> None:
    for finding in report.findings:
        state = click.style(f"{finding.state:9}", _COLOURS[finding.state])
        click.echo(f"{state}{finding.topic:16}{printable(finding.detail)}")
        if finding.advice:
            click.echo(f"{'':25}{finding.advice}")
    click.echo(
        f"\nMilliseconds to screen a drawn {FRAME[0]}×{FRAME[1]} frame as the kiosk does, median of {RUNS}:"
    )
    click.echo("  ".join([" " * 13, *report.timings_ms]))
    for stage in report.stages:
        cells = (f"{laps.get(stage, ''):>{len(model)}}" for model, laps in report.timings_ms.items())
        click.echo("  ".join([f"{stage:13}", *cells]))
