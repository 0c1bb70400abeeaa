"""Read a table as a spreadsheet saves it: a workbook or text, with titles above the header and empty rows."""

import csv
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from lesionscope_host.datasets.samples import DataError, fold, plain_name

MAX_TABLE_BYTES = 300_000_000
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_HEADER_WITHIN_ROWS = 50
_SEPARATORS = ",;\t|"

Header = tuple[str, ...]
_Records = Iterator[tuple[int, list[str]]]  # each with the number of its line or row


class Row(NamedTuple):
    place: str  # the file and line, for messages
    cells: Mapping[str, str]


@dataclass(frozen=True)
class Table:
    """A text file or one sheet of a workbook. Its header is in plain names."""

    path: Path
    name: str
    header: Header
    records: Callable[[], _Records]
    above: int = 0  # lines above the header, such as titles

    def rows(self) -> Iterator[Row]:
        """Those that hold something. The header is none, even where tables pasted together repeat it."""
        unit = "row" if fold(self.path.suffix) in WORKBOOKS else "line"
        for number, typed in self.records():
            place, cells = f"{self.name}, {unit} {number}", [_plain(cell.strip()) for cell in typed]
            if any(cells[len(self.header) :]):
                raise DataError(f"{place}: more cells than the header has")
            cells += [""] * (len(self.header) - len(cells))
            if any(cells) and any(plain_name(a) != b for a, b in zip(cells, self.header, strict=False)):
                yield Row(place, dict(zip(self.header, cells, strict=False)))


def _plain(cell: str) -> str:
    """Workbooks, and pandas in a column with gaps, turn the id 7 into 7.0."""
    return cell[:-2] if cell.endswith(".0") and cell[:-2].isdigit() else cell


def read_tables(path: Path, rate: Callable[[Header], int]) -> list[Table]:
    """The header is the row that rates highest, and of equals the first of the fullest."""
    try:
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise DataError(f"{path}: the table is over the limit of {MAX_TABLE_BYTES // 10**6} MB")
        if fold(path.suffix) not in WORKBOOKS:
            return [_headed(path, str(path), [partial(_lines, path, mark) for mark in _SEPARATORS], rate)]
        with CalamineWorkbook.from_path(path) as book:
            sheets = {name: _texts(book.get_sheet_by_name(name)) for name in book.sheet_names}
    except OSError as error:
        raise DataError(f"{path}: {str(error.strerror or error).lower()}") from error
    except CalamineError as error:
        raise DataError(f"{path}: not a workbook that can be read ({error})") from error
    return [
        _headed(path, f"{path}, sheet {name}", [partial(_numbered, rows)], rate)
        for name, rows in sheets.items()
        if rows or not any(sheets.values())
    ]


def _headed(
    path: Path, name: str, ways: Sequence[Callable[..., _Records]], rate: Callable[[Header], int]
) -> Table:
    tables = (
        Table(path, name, tuple(map(plain_name, cells)), partial(read, number - 1), number - 1)
        for read in ways
        for number, cells in islice(read(), _HEADER_WITHIN_ROWS)
    )
    empty = Table(path, name, (), ways[0])
    return max(tables, key=lambda table: (rate(table.header), sum(map(bool, table.header))), default=empty)


def _lines(path: Path, separator: str, above: int | None = None) -> _Records:
    number = (above or 0) + 1
    with path.open(encoding="utf-8-sig", newline="") as text:
        # Strict once the header is found, or a quote that is never closed would swallow the rows after it.
        lines, strict = islice(text, above, None), above is not None
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
        try:
            for cells in reader:
                yield number, cells
                number = (above or 0) + reader.line_num + 1
        except UnicodeDecodeError as error:
            raise DataError(f"{path}: not UTF-8 text; save it as 'CSV UTF-8' or as a workbook") from error
        except csv.Error as error:
            if strict:
                raise DataError(f"{path}, line {number}: a quotation mark is out of place") from error


def _texts(sheet: CalamineSheet) -> list[list[str]]:
    """A merged cell's value stands in each row that it covers."""
    rows = [[str(cell) for cell in row] for row in sheet.to_python(skip_empty_area=False)]
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _numbered(rows: list[list[str]], above: int = 0) -> _Records:
    return enumerate(rows[above:], above + 1)


def number_in(cell: str) -> float | None:
    """A comma is a decimal comma: no column that is read holds thousands."""
    try:
        number = float(fold(cell).replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def mark_in(cell: str) -> bool | None:
    """Whether a cell says yes or no. None if it says neither."""
    words = dict.fromkeys(("yes", "y", "true", "x"), 1) | dict.fromkeys(("no", "n", "false"), 0)
    number = words.get(fold(cell), number_in(cell))
    return number == 1 if number in (0, 1) else None
