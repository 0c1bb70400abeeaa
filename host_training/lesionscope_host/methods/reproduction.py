"""What a recipe's `reproduce` is given, what it gives back, and how that is written."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from matplotlib.figure import Figure as Drawing

from lesionscope_host.datasets.samples import Sample
from lesionscope_host.evaluation.intervals import Figure
from lesionscope_host.evaluation.wording import interval

Cell = str | int | float | Figure


@dataclass(frozen=True)
class Experiment:
    samples: Sequence[Sample]  # of every split: a paper's protocol draws its own
    work_dir: Path
    quick: bool = False  # a few photos and steps, to check that it runs
    seed: int = 0


@dataclass(frozen=True)
class Table:
    name: str  # of its file
    caption: str  # what was run, on how many photos
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]

    @property
    def text_rows(self) -> list[list[str]]:
        return [[_text(cell) for cell in row] for row in (self.header, *self.rows)]

    def markdown(self) -> str:
        header, *rows = (f"| {' | '.join(row)} |" for row in self.text_rows)
        return "\n".join([self.caption, "", header, "|---" * len(self.header) + "|", *rows, ""])


@dataclass(frozen=True)
class Plot:
    name: str
    drawing: Drawing


def _text(cell: Cell) -> str:
    if isinstance(cell, dict):
        return f"{cell['value']:.3f} {interval(cell)}"
    return f"{cell:.3f}" if isinstance(cell, float) else str(cell)


def bar_plot(table: Table, column: str) -> Plot:
    """One bar for each row, named by its first cell, with its interval if it has one."""
    drawing = Drawing(figsize=(8, 1.2 + 0.3 * len(table.rows)), layout="constrained")
    axes = drawing.subplots()
    for place, row in enumerate(table.rows):
        cell = row[list(table.header).index(column)]
        axes.barh(place, cell["value"] if isinstance(cell, dict) else float(cell), color="#0b5cad")
        if isinstance(cell, dict):
            axes.hlines(place, cell["low"], cell["high"], color="black")
    axes.set_yticks(range(len(table.rows)), [_text(row[0]) for row in table.rows])
    axes.set(xlabel=column, ylabel=table.header[0])
    axes.invert_yaxis()
    return Plot(table.name, drawing)


def write_results(title: str, results: Iterable[Table | Plot], out: Path) -> Iterator[str]:
    """Write each result as it comes, so that an interruption loses only the next. Gives each table's text."""
    out.mkdir(parents=True, exist_ok=True)
    with (out / "report.md").open("w", encoding="utf-8") as report:
        print(f"# {title}\n", file=report)
        for result in results:
            if isinstance(result, Plot):
                result.drawing.savefig(out / f"{result.name}.png", dpi=120)
                print(f"![{result.name}]({result.name}.png)\n", file=report, flush=True)
                continue
            with (out / f"{result.name}.csv").open("w", newline="", encoding="utf-8") as table:
                csv.writer(table).writerows(result.text_rows)
            print(result.markdown(), file=report, flush=True)
            yield result.markdown()
