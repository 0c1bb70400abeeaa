"""Read a table as a spreadsheet saves it: any usual separator, titles above the header, empty rows."""

import csv
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TextIO

from lesionscope_host.datasets.samples import DataError, fold, plain_name

MAX_TABLE_BYTES = 200_000_000
_HEADER_WITHIN_LINES = 50
_SEPARATORS = ",;\t|"


@dataclass(frozen=True)
class Row:
    place: str  # the file and line, for messages
    cells: Mapping[str, str]

    def first(self, *columns: str) -> str:
        """The cell of the first of these columns that the table has."""
        return next((self.cells[name] for name in columns if name in self.cells), "")


@dataclass(frozen=True)
class Table:
    path: Path
    separator: str
    header: tuple[str, ...]
    skipped_lines: int

    def rows(self) -> Iterator[Row]:
        if repeated := [name for name in self.header if name and self.header.count(name) > 1]:
            raise DataError(f"{self.path}: there are two columns named {repeated[0]}")
        with _opened(self.path) as text:
            lines = islice(text, self.skipped_lines, None)
            # Strict, or a quote that is never closed would swallow the rows after it.
            reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=True)
            while True:
                place = f"{self.path}, line {self.skipped_lines + reader.line_num + 1}"
                try:
                    cells = [cell.strip() for cell in next(reader)]
                except StopIteration:
                    return
                except csv.Error as error:
                    raise DataError(f"{place}: a quotation mark is out of place ({error})") from error
                if any(cells[len(self.header) :]):
                    raise DataError(f"{place}: more cells than the header has")
                if any(cells) and not self._is_header(cells):
                    cells += [""] * (len(self.header) - len(cells))
                    yield Row(place, dict(zip(self.header, cells, strict=False)))

    def _is_header(self, cells: list[str]) -> bool:
        """Tables that were pasted together repeat it."""
        return all(plain_name(cell) == name for cell, name in zip(cells, self.header, strict=False))


def number_in(cell: str) -> float | None:
    """A comma is a decimal comma: no column that is read holds thousands."""
    try:
        number = float(fold(cell).replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def find_header(path: Path, fits: Callable[[tuple[str, ...]], bool]) -> Table | None:
    """The header is the first row that `fits`, and it settles the separator."""
    with _opened(path) as text:
        for number, line in enumerate(islice(text, _HEADER_WITHIN_LINES), start=1):
            for separator in _SEPARATORS:
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
                if fits(header := tuple(map(plain_name, cells))):
                    return Table(path, separator, header, number)
    return None


@contextmanager
def _opened(path: Path) -> Iterator[TextIO]:
    try:
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise DataError(f"{path}: the table is over the limit of {MAX_TABLE_BYTES // 10**6} MB")
        with path.open(encoding="utf-8-sig", newline="") as text:
            yield text
    except OSError as error:
        raise DataError(f"{path}: {str(error.strerror).lower()}") from error
    except UnicodeDecodeError as error:
        raise DataError(f"{path}: not UTF-8 text; save it as 'CSV UTF-8'") from error
    except csv.Error as error:
        raise DataError(f"{path}: not a table ({error})") from error
