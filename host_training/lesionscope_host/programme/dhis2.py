"""Monthly counts as a DHIS2 data value set, under the ids that the programme's own table gives."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec import json

from lesionscope.reports.counts import COUNTS, Cell, Counts
from lesionscope.screening.answers import AGE_BANDS, SEXES
from lesionscope.sites import SITES
from lesionscope_host.datasets.samples import plain_name
from lesionscope_host.datasets.tables import Row, read_tables
from lesionscope_host.programme.sources import ReportError

_NEEDED = ("kind", "name", "id")
_FILTERS = {"site": tuple(SITES), "age": (*AGE_BANDS, "unknown"), "sex": (*SEXES, "unknown")}
_FILTER_VALUES = {plain_name(value) for values in _FILTERS.values() for value in values}


class _Element(NamedTuple):
    """One count, perhaps only of one site, age band or sex."""

    name: str
    uid: str
    combo: str
    site: str
    age: str
    sex: str

    def takes(self, cell: Cell) -> bool:
        return (
            self.site in ("", *cell.site.split("+"))
            and self.age in ("", cell.age)
            and self.sex in ("", cell.sex)
        )


class DataValueSet:
    """Rows that share an id are added up, as are kiosks that share an organisation unit."""

    def __init__(self, table: Path) -> None:
        self._table, self._units, self._elements = table, dict[str, str](), list[_Element]()
        self._values = Counter[tuple[str, str, str, str]]()
        for sheet in read_tables(table, lambda header: len({*header} & {*_NEEDED}))[:1]:
            if not {*_NEEDED} <= {*sheet.header}:
                raise ReportError(f"{table}: it needs the columns kind, name and id")
            for row in sheet.rows():
                self._read(row)
        if not self._elements:
            raise ReportError(f"{table}: no row has the kind 'count', so there is nothing to send")

    def unit_of(self, names: Sequence[str]) -> str:
        """The organisation unit of a kiosk that goes by these names."""
        for name in map(plain_name, names):
            if name in self._units:
                return self._units[name]
        raise ReportError(f"{self._table}: add a row with the kind 'kiosk', the name {names[0]!r} and its id")

    def add(self, unit: str, cells: Mapping[Cell, Counts]) -> None:
        """Zeros are kept, so that sending a month again corrects what was sent before."""
        for cell, counts in cells.items():
            for element in self._elements:
                people = counts.people[element.name] if element.takes(cell) else 0
                self._values[unit, cell.month.replace("-", ""), element.uid, element.combo] += people

    def as_json(self) -> bytes:
        values = [
            {"dataElement": element, "period": period, "orgUnit": unit, "value": str(people)}
            | ({"categoryOptionCombo": combo} if combo else {})
            for (unit, period, element, combo), people in sorted(self._values.items())
        ]
        return json.format(json.encode({"dataValues": values}))

    def _read(self, row: Row) -> None:
        uid = _uid(row, "id")
        if _choice(row, "kind", ("kiosk", "count")) == "kiosk":
            if self._units.setdefault(plain_name(row.cells["name"]), uid) != uid:
                raise ReportError(f"{row.place}: this kiosk already has another id")
            return
        # Other columns are the user's notes, but passing over a misnamed one would send wrong numbers.
        for column in row.cells.keys() - {*_NEEDED, "combo", *_FILTERS}:
            if plain_name(row.cells[column]) in _FILTER_VALUES or (row.cells[column] and "combo" in column):
                raise ReportError(f"{row.place}: name the column {column!r} combo, site, age or sex")
        filters = (_choice(row, column, ("", *choices)) for column, choices in _FILTERS.items())
        combo = _uid(row, "combo") if row.cells.get("combo") else ""
        if (element := _Element(_choice(row, "name", COUNTS), uid, combo, *filters)) not in self._elements:
            self._elements.append(element)


def _choice(row: Row, column: str, choices: Collection[str]) -> str:
    typed = row.cells.get(column, "")
    for choice in choices:
        if plain_name(choice) == plain_name(typed.replace("–", "-")):
            return choice
    raise ReportError(f"{row.place}: the {column} {typed!r} is not one of {', '.join(filter(None, choices))}")


def _uid(row: Row, column: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]{10}", uid := row.cells[column]):
        raise ReportError(f"{row.place}: {uid!r} is no DHIS2 id, which is a letter and ten letters or digits")
    return uid
