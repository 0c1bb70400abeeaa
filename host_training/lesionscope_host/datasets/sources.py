"""Choose which of a data set's tables are read, and name the others."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from lesionscope_host.datasets import publishers
from lesionscope_host.datasets.account import Account, Problem
from lesionscope_host.datasets.columns import GROUPINGS, NO_COLUMN, Reading, Wanted, squashed
from lesionscope_host.datasets.photo_files import PhotoFiles, is_label_table
from lesionscope_host.datasets.samples import DataError, fold
from lesionscope_host.datasets.tables import Table
from lesionscope_host.datasets.taxonomy import NO_CLASS, label_named

_MUST_BE_READ = re.compile(r"label|metadata|truth|classes|^(train|val|test)")


class Sources:
    """`chosen` are tables that the user gave. They, or else labels.csv, alone give labels."""

    def __init__(self, files: PhotoFiles, wanted: Wanted, chosen: Sequence[Path], account: Account) -> None:
        self._files, self._account = files, account
        named = [path for path in files.tables if is_label_table(path)]
        homes = {path.parent for path in named}
        self.chosen = chosen or [path for path in named if homes.isdisjoint(path.parents[1:])]
        paths = dict.fromkeys([*self.chosen, *files.tables])
        tables = [table for path in paths for table in self._open(path, wanted)]
        self.columns = [name for table in tables for name in table.header if name]
        # An option holds for the data sets that have its column.
        present = {NO_COLUMN, *map(squashed, self.columns)}
        self.wanted = replace(wanted, columns={k: v for k, v in wanted.columns.items() if v in present})
        self.readings: list[Reading] = []
        self._may_name_people: list[tuple[str, str]] = []
        for table in tables:
            self._consider(Reading(table, files, self.wanted))
        self.readings.sort(key=lambda each: (not each.roles["photo"], not each.gives_labels))
        self.labelled = [each for each in self.readings if each.gives_labels]
        plain = publishers.WATERLOO if publishers.is_waterloo(files.folder) else publishers.Layout()
        self.layout = next((each.layout for each in self.labelled if each.layout.title), plain)

    def have(self, *roles: str) -> bool:
        """Whether a table that is read has a column for one of these roles."""
        return any(each.roles[role] for each in self.readings for role in roles)

    def check(self) -> None:
        """Stop unless it is clear what gives the labels, and what names the people."""
        if not self.labelled:
            self._check_class_folders()
        is_settled = self.layout.name or "group" in self.wanted.columns or self.have("group", "person")
        if self._may_name_people and not is_settled:
            table, column = self._may_name_people[0]
            raise DataError(
                f"{table}: the column {column} may name the person, or each photo may be of another; "
                f"say which with --group-column {column} or --group-column {NO_COLUMN}"
            )

    def _open(self, path: Path, wanted: Wanted) -> list[Table]:
        """A stray table that cannot be read is no reason to refuse the folder."""
        try:
            tables = publishers.tables_at(path, wanted.rate)
        except DataError as error:
            if path in self.chosen or (not self.chosen and _MUST_BE_READ.search(fold(path.name))):
                raise
            self._account.leave_out(path, Problem.TABLE, str(error))
            return []
        is_export = any({"label", "outcome", "risk"} <= set(table.header) for table in tables)
        if is_export or re.search("submission|prediction", fold(path.name)):
            why = "give the kiosk's ZIP export" if is_export else "its name says so"
            self._account.leave_out(
                path, Problem.TABLE, f"{path}: it holds a model's results, not diagnoses; {why}"
            )
            return []
        return tables

    def _consider(self, reading: Reading) -> None:
        table, why = reading.table, ""
        if reading.gives_labels and self.chosen and table.path not in self.chosen:
            why = f"the labels come from {self.chosen[0].name}"
            # It may still be the only table that keeps a person's photos together.
            reading.keep_only("photo", *(() if self.have("group", "person") else GROUPINGS))
        elif reading.is_usable:
            self._may_name_people += [(table.name, column) for column in reading.may_name_people()]
        if reading.is_usable and sum(map(bool, reading.roles.values())) > 1:
            self.readings.append(reading)
        else:
            self._account[Problem.TABLE].append(f"{table.name}: {why or reading.lacks}")
            self._account.left_out.add(table.path)

    def _check_class_folders(self) -> None:
        """Folders are taken for classes only if one is known, or if there are several and no table."""
        classes = {label_named(self._files.class_of(photo)[0]) for photo in self._files.photos} - {""}
        faults = [f"{each.table.name}: {each.lacks}" for each in self.readings] + self._account[Problem.TABLE]
        if self.chosen:
            raise DataError(next(fault for fault in faults if fault.startswith(str(self.chosen[0]))))
        if classes.isdisjoint({*self.wanted.labels, *NO_CLASS}) and (faults or len(classes) < 2):
            nothing = (
                f"{self._files.folder}: holds no labels.csv or other table, and no folder for each class"
            )
            advice = ["If the folders are classes, name each with --refer or --no-refer"] if classes else []
            raise DataError(". ".join([*(faults[:3] or [nothing]), *advice]))
