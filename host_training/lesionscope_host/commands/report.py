"""lesionscope-host report"""

import tempfile
from datetime import date, datetime, timedelta
from pathlib import Path

import click

from lesionscope.commands.program import printable
from lesionscope.errors import LesionscopeError
from lesionscope.files import private_folder
from lesionscope.reports.counts import COUNTS
from lesionscope_host.fleet.each import fleet_option, on_each
from lesionscope_host.fleet.pairings import choose_pairings, read_pairings
from lesionscope_host.programme.dhis2 import DataValueSet
from lesionscope_host.programme.sources import ReportError, Source, by_kiosk, fetch
from lesionscope_host.programme.writing import COUNTS_TABLE, DHIS2, MODELS_TABLE, PAGE, write_report

_DAY = click.DateTime(["%Y-%m-%d", "%Y/%m/%d"])


@click.command()
@click.argument("sources", nargs=-1, metavar="[KIOSK|EXPORT]...")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="report",
    show_default=True,
    help="The folder to write to.",
)
@click.option("--since", type=_DAY, metavar="YYYY-MM-DD", help="The first day. By default, from the start.")
@click.option("--until", type=_DAY, metavar="YYYY-MM-DD", help="The last day. By default, today.")
@click.option(
    "--dhis2",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="TABLE",
    help="Also write a DHIS2 data value set, with the ids in this table.",
)
@fleet_option
def report(
    sources: tuple[str, ...],
    out: Path,
    since: datetime | None,
    until: datetime | None,
    dhis2: Path | None,
    fleet: Path,
) -> None:
    """Count who was screened, referred, seen and treated, and check that the models still work.

    A source is a paired kiosk's name, a ZIP export, or a folder of exports. With none, all that are paired.
    """
    days = since.date() if since else date.min, until.date() if until else date.today()
    if days[0] > days[1]:
        raise click.UsageError("--since is after --until")
    if dhis2 and (days[0].day != 1 or (days[1] < date.today() and (days[1] + timedelta(1)).day != 1)):
        raise click.UsageError(
            "DHIS2 takes whole months; begin on a first day, and end on a last day or today"
        )
    ids, paired = DataValueSet(dhis2) if dhis2 else None, read_pairings(fleet)
    names = [name for name in sources if name.lower() in paired]
    found = [Source(path) for name in sources if name not in names for path in _exports(Path(name))]
    with tempfile.TemporaryDirectory() as scratch:
        chosen, missing = choose_pairings(fleet, names) if names or not sources else {}, []
        for name, result in on_each(chosen, lambda client: fetch(client, Path(scratch), *days)):
            if isinstance(result, LesionscopeError):
                missing.append(f"{name} is MISSING from this report: {result}")
            else:
                found.append(result)
        if not found:
            raise ReportError("; ".join(missing))
        kiosks, notes = by_kiosk(found)
        ids = None if missing else ids  # a part must not overwrite a whole in DHIS2
        counted = write_report(kiosks, days, [*missing, *notes], ids, private_folder(out))
    for name, counts in (*counted.by["kiosk"].items(), ("All", counted.total)):
        figures = (
            f"{counts.people[one]} {one.replace('_', ' ')}" for one in COUNTS if one != "referred_later"
        )
        click.echo(printable(f"{name}: {', '.join(figures)}"))
    shifts = [
        f"{one.kiosk}, {one.month}, {one.model}: the {name} rate moved from {before.share:.0%} "
        f"to {one.rates[name].share:.0%}."
        for one in counted.monitor.months()
        for name, before in one.shifted.items()
    ]
    for note in (*missing, *notes, *shifts):
        click.echo(f"Warning: {printable(note)}", err=True)
    click.echo(f"Wrote {', '.join([PAGE, COUNTS_TABLE, MODELS_TABLE] + [DHIS2] * bool(ids))} in {out}.")
    if missing:
        raise click.exceptions.Exit(1)


def _exports(path: Path) -> list[Path]:
    if not path.exists():
        raise ReportError(f"{path}: it is no paired kiosk, and no file or folder")
    inside = (one for one in path.rglob("[!.]*") if one.suffix.casefold() == ".zip")
    if not (exports := sorted(inside) if path.is_dir() else [path]):
        raise ReportError(f"{path}: it holds no ZIP export")
    return exports
