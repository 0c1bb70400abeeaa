"""lesionscope screen"""

import json
import sys
from collections import Counter
from contextlib import nullcontext
from pathlib import Path

import click
import cv2
from tqdm import tqdm

from lesionscope.commands.program import printable
from lesionscope.screening.answers import read_answers
from lesionscope.screening.batch import Batch, Report, default_jobs, screen_all
from lesionscope.screening.tasks import find_tasks
from lesionscope.sites import SITES

_COLOURS = {"refer": "red", "retake": "yellow", "no_warning_signs": "green"}
_OUTCOME_WIDTH = len("no_warning_signs")
_WIDEST_FILE_COLUMN = 60


def _parse_answers(context: click.Context, option: click.Option, pairs: tuple[str, ...]) -> dict[str, str]:
    answers: dict[str, str] = {}
    for pair in pairs:
        name, _, value = pair.partition("=")
        if "=" not in pair:
            raise click.BadParameter(f"{pair!r} is not NAME=VALUE")
        if answers.setdefault(name, value) != value:
            raise click.BadParameter(f"{name} has two different answers")
    read_answers(answers)
    return answers


@click.command()
@click.argument(
    "paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(path_type=Path, readable=False)
)
@click.option(
    "--site", required=True, type=click.Choice(SITES, case_sensitive=False), help="What the photos show."
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line in place of a table.")
@click.option(
    "--model", metavar="BUNDLE", help="A bundle file, or a shipped recipe's name.  [default: mobile]"
)
@click.option(
    "--masks",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write outlines here as PNGs.",
)
@click.option(
    "--answer",
    "answers",
    metavar="NAME=VALUE",
    multiple=True,
    callback=_parse_answers,
    help="An answer for every photo, such as bleeds=yes or age=52. May be repeated.",
)
@click.option(
    "--jobs",
    type=click.IntRange(1),
    help="Processes for a large folder.  [default: one a core, as memory allows]",
)
def screen(
    paths: tuple[Path, ...],
    site: str,
    as_json: bool,
    model: str | None,
    masks: Path | None,
    answers: dict[str, str],
    jobs: int | None,
) -> None:
    """Screen photos. Each PATH is a file, or a folder with its subfolders.

    The exit status is 1 if a file could not be read; the rest are still screened.
    """
    cv2.setNumThreads(1)  # the pictures are too small to share out, and processes use the cores better
    tasks, passed_over = find_tasks(paths, masks)
    width = min(_WIDEST_FILE_COLUMN, max(len("FILE"), *(len(str(task.photo)) for task in tasks)))
    reports = screen_all(Batch(site, model, answers), tasks, jobs or default_jobs())
    tally: Counter[str] = Counter()
    for report in tqdm(reports, total=len(tasks), unit="photo", leave=False, disable=len(tasks) == 1 or None):
        with (
            tqdm.external_write_mode(nolock=True)
            if sys.stdout.isatty() or "error" in report
            else nullcontext()
        ):
            if as_json:
                click.echo(json.dumps(report))
            elif "error" in report:
                click.echo(f"Error: {printable(report['error'])}", err=True)
            else:
                if tally.total() == tally["unreadable"]:
                    click.echo(f"{'FILE':<{width}}  {'OUTCOME':<{_OUTCOME_WIDTH}}   RISK  REASON")
                click.echo(_row(report, width))
        tally[report.get("outcome", "unreadable")] += 1
    if passed_over:
        first = printable(str(passed_over[0]))
        click.echo(f"Files passed over as not photos: {len(passed_over)}, such as {first}", err=True)
    if len(tasks) > 1 and not as_json:
        click.echo(", ".join(f"{count} {outcome}" for outcome, count in (+tally).most_common()), err=True)
    sys.exit(1 if tally["unreadable"] else 0)


def _row(report: Report, width: int) -> str:
    outcome = click.style(f"{report['outcome']:<{_OUTCOME_WIDTH}}", fg=_COLOURS[report["outcome"]], bold=True)
    risk = "-" if report["risk"] is None else f"{report['risk']:.1%}"
    return f"{printable(report['file']):<{width}}  {outcome} {risk:>6}  {report['reason']}"
