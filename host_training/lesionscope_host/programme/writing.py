"""A report's files: the kiosk's own report page, and tables of its figures."""

from collections.abc import Iterator, Sequence
from datetime import date
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2

from lesionscope.files import whole_file, write_private
from lesionscope.records.export import csv_chunks
from lesionscope.reports.counts import COUNTS, Cell, Report
from lesionscope.web import words
from lesionscope_host.programme.dhis2 import DataValueSet
from lesionscope_host.programme.sources import Kiosk

PAGE, COUNTS_TABLE, MODELS_TABLE, DHIS2 = "report.html", "counts.csv", "models.csv", "dhis2.json"
_MODEL_COLUMNS = (
    "kiosk",
    "site",
    "month",
    "model",
    "rate",
    "part",
    "whole",
    "share",
    "low",
    "high",
    "shifted",
)


def write_report(
    kiosks: Sequence[Kiosk],
    days: tuple[date, date],
    notes: Sequence[str],
    ids: DataValueSet | None,
    folder: Path,
) -> Report:
    """Only one kiosk's details are in memory at a time."""
    report, units = Report(), [ids.unit_of(kiosk.names) if ids else "" for kiosk in kiosks]

    def rows() -> Iterator[list[Any]]:
        for kiosk, unit in zip(kiosks, units, strict=True):
            cells = report.add(kiosk.name, kiosk.tallies(*days))
            if ids:
                ids.add(unit, cells)
            for cell, counts in cells.items():
                yield [*cell, *(counts.people[name] for name in COUNTS), counts.median_days]

    with whole_file(folder / COUNTS_TABLE) as file:
        file.writelines(csv_chunks((*Cell._fields, *COUNTS, "median_days"), rows(), for_excel=True))
    with whole_file(folder / MODELS_TABLE) as file:
        file.writelines(csv_chunks(_MODEL_COLUMNS, _model_rows(report), for_excel=True))
    with whole_file(folder / PAGE) as file:
        page = _template().generate(report=report, since=days[0], until=days[1], notes=notes)
        file.writelines(piece.encode(errors="replace") for piece in page)
    if ids:
        write_private(folder / DHIS2, ids.as_json())
    else:  # an earlier run's would pass for this one's
        (folder / DHIS2).unlink(missing_ok=True)
    return report


def _model_rows(report: Report) -> Iterator[list[Any]]:
    for one in report.monitor.months():
        for name, rate in one.rates.items():
            shares = [round(share, 4) for share in (rate.share, *rate.interval)] if rate.whole else [None] * 3
            yield [one.kiosk, one.site, one.month, one.model, name, *rate, *shares, name in one.shifted]


def _template() -> jinja2.Template:
    loaders = [jinja2.FileSystemLoader(Path(__file__).parent), jinja2.PackageLoader("lesionscope.web")]
    pages = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        extensions=["jinja2.ext.i18n"],
    )
    pages.install_null_translations(newstyle=True)  # type: ignore[attr-defined]
    pages.filters |= {"translated": str, "in_words": lambda name, table: table.get(name, name)}
    static = files("lesionscope.web") / "static"
    style = "".join((static / name).read_text() for name in ("base.css", "programme.css"))
    return pages.get_template("report.html.jinja", globals={"words": words, "style": style})
