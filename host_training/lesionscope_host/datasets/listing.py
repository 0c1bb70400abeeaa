"""Join what a data set's tables and folders say about each photo. Where they disagree, stop."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from lesionscope_host.datasets import publishers
from lesionscope_host.datasets.account import Account, Problem
from lesionscope_host.datasets.columns import GROUPINGS, TRAITS, Reading, Wanted
from lesionscope_host.datasets.photo_files import PhotoFiles
from lesionscope_host.datasets.samples import DataError, Sample, fold, plain_name
from lesionscope_host.datasets.sources import Sources
from lesionscope_host.datasets.tables import Row
from lesionscope_host.datasets.taxonomy import INDETERMINATE, label_named, more_exact
from lesionscope_host.datasets.traits import read_trait

_MOST_OF_ONE_PERSON = 30  # a fuller folder is a source or a batch
_OPTION_FOR = {"label": "label", "split": "split", "part": "split"} | dict.fromkeys(GROUPINGS, "group")


class _Claim(NamedTuple):
    value: str
    place: str
    column: str

    def __str__(self) -> str:
        return f"{self.value!r} ({self.place}, {self.column})"


class Listing:
    """One data set. `chosen` are the tables in it that the user gave by their paths."""

    def __init__(self, folder: Path, wanted: Wanted, chosen: Sequence[Path] = ()) -> None:
        self.files, self.account = PhotoFiles(folder), Account()
        self.samples: list[Sample] = []
        self.notes: list[str] = []  # what was read, and as what
        self.sources = sources = Sources(self.files, wanted, chosen, self.account)
        self._wanted, self._layout = sources.wanted, sources.layout
        table = sources.labelled[0].table.path.name if sources.labelled else ""
        year = re.search(r"20\d\d", table) if self._layout is publishers.ISIC else None
        self.name = self._layout.name + (year[0] if year else "")
        self.title = self._layout.title or table or "one folder for each class"
        self._said: dict[Path, dict[str, _Claim]] = defaultdict(dict)

    def shown(self, path: Path) -> str:
        return f"{self.name}: {self.files.inside(path)}"

    def read(self) -> None:
        """Fill `samples`, `notes` and `account`."""
        self.sources.check()
        for reading in self.sources.readings:
            self._read_table(reading)
        self._read_folders()
        self._check_people()
        photos = [photo for photo in self._said if self._is_wanted(photo)]
        parts = {photo: self._value(photo, "part") or self.files.split_of(photo) for photo in photos}
        if "split" in self._wanted.columns or (self.sources.labelled and set(parts.values()) == {"train"}):
            parts.clear()  # with no other part to report on, the splits are drawn
        elif any(part and not self._value(photo, "split") for photo, part in parts.items()):
            self.notes.append("The names of tables or folders give the splits.")
        self.samples = [self._sample(photo, parts.get(photo, "")) for photo in photos]
        if alone := sum(not self._group(photo) for photo in photos):
            self.notes.append(f"Photos with no person or lesion named, grouped by their own names: {alone}.")
        self._said.clear()

    def _read_table(self, reading: Reading) -> None:
        lesions = defaultdict(list)
        for photo in () if reading.roles["photo"] else self._said:
            if case := self._value(photo, "case"):
                lesions[case].append(photo)
        (key,), seen, count = reading.roles["photo"] or reading.roles["case"], set[Path](), Counter[str]()
        for row in reading.table.rows():
            claims, typed = list(reading.claims(row)), row.cells[key]
            photos = self._files_of(reading, row, key) if reading.roles["photo"] else lesions[fold(typed)]
            if not photos:
                is_lost = any(role == "label" for role, _, _ in claims)
                why = (
                    f"there is no {'file' if reading.roles['photo'] else 'photo of'} {typed}"
                    if typed
                    else "it names no photo"
                )
                self.account[Problem.MISSING if is_lost else Problem.ROW].append(f"{row.place}: {why}")
            elif seen.issuperset(photos):
                self.account[Problem.ROW].append(f"{row.place}: it repeats an earlier row's photo")
            count["matched" if not seen.issuperset(photos) else "named below"] += 1
            seen.update(photos)
            for photo in photos:
                for role, column, value in claims + self._mask_claims(reading, row):
                    self._claim(photo, role, _Claim(value, row.place, column))
        rows = f"rows {count.total()}, of which {count['matched']} match a photo"
        rows += f", below a header in line {reading.table.above + 1}" if reading.table.above else ""
        roles = "; ".join(f"{role}: {', '.join(names)}" for role, names in reading.roles.items() if names)
        self.notes += [f"{reading.table.name.removeprefix(f'{self.files.folder}/')}: {rows}", f"  {roles}"]
        if unused := reading.unused:
            self.notes.append(f"  columns not used: {', '.join(name or '(no name)' for name in unused)}")

    def _files_of(self, reading: Reading, row: Row, column: str, *, mask: bool = False) -> list[Path]:
        """One file or none. A publisher's ids are unique, so a second file of that name is a copy."""
        if not row.cells[column]:
            return []
        found = sorted(reading.find(row, column, mask=mask), key=lambda path: fold(path.suffix) == ".dcm")
        for other in found[1:]:
            both = self.files.inside(found[0]), self.files.inside(other)
            if not reading.layout.name and not publishers.ISIC_ID.fullmatch(row.cells[column]):
                raise DataError(
                    f"{row.place}: {row.cells[column]} could be {both[0]} or {both[1]}; give its path"
                )
            self.account.leave_out(other, Problem.COPY, self.shown(other))
        return found[:1]

    def _mask_claims(self, reading: Reading, row: Row) -> list[tuple[str, str, str]]:
        for column in reading.roles["mask"]:
            if label_named(row.cells[column]):
                if found := self._files_of(reading, row, column, mask=True):
                    return [("mask", column, str(found[0]))]
                self.account[Problem.BAD_MASK].append(f"{row.place}: there is no file {row.cells[column]}")
        return []

    def _read_folders(self) -> None:
        """A small folder inside a class's folder is taken for one person's."""
        sizes = Counter(photo.parent for photo in self.files.photos)
        masks = {said["mask"].value for said in self._said.values() if "mask" in said}
        for photo in (photo for photo in self.files.photos if str(photo) not in masks):
            name, *deeper = self.files.class_of(photo)
            label, said = label_named(name), self._said[photo]
            if label and (not self.sources.labelled or self._counts_beside_a_table(label, "label" in said)):
                self._claim(photo, "label", _Claim(label, "its folder", name))
                if deeper and sizes[photo.parent] <= _MOST_OF_ONE_PERSON and not self._layout.name:
                    said["folder"] = _Claim(deeper[-1], "its folder", deeper[-1])

    def _counts_beside_a_table(self, label: str, is_listed: bool) -> bool:
        """A class's folder checks the table's label, and labels what a table that was not chosen omits."""
        if "label" in self._wanted.columns:
            return False
        if is_listed:
            return label in self._wanted.labels or label in ("benign", "malignant")
        return label in self._wanted.labels and not self.sources.chosen

    def _claim(self, photo: Path, role: str, claim: _Claim) -> None:
        earlier = self._said[photo].setdefault(role, claim)
        if earlier.value == claim.value or role in TRAITS:
            return
        if role == "label" and (label := more_exact(earlier.value, claim.value)):
            self._said[photo][role] = claim if label == claim.value else earlier
            return
        advice = f" or choose a column with --{_OPTION_FOR[role]}-column" if role in _OPTION_FOR else ""
        both = f"{earlier} and as {claim}"
        raise DataError(
            f"{self.shown(photo)} is listed as {both}; correct one, give one table's path{advice}"
        )

    def _check_people(self) -> None:
        """One person's photos must not land in several splits."""
        if "group" in self._wanted.columns:
            return
        groups: dict[str, _Claim] = {}
        for said in sorted(self._said.values(), key=lambda said: "group" not in said):
            if (person := said.get("person")) and (group := said.get("group") or groups.get(person.value)):
                said["group"] = earlier = groups.setdefault(person.value, group)
                if earlier.value != group.value:
                    both = f"{earlier} and {group}; choose one column with --group-column"
                    raise DataError(f"the {person.column} {person.value!r} is in the groups {both}")

    def _is_wanted(self, photo: Path) -> bool:
        """Leaves the photo out if it is not."""
        kind, label = self._value(photo, "image_type"), self._value(photo, "label")
        if (site := self._wanted.site) and publishers.IMAGE_TYPES.get(plain_name(kind), site) != site:
            self.account.leave_out(photo, Problem.OTHER_SITE, f"{self.shown(photo)} ({kind})")
        elif not label or (label == INDETERMINATE and label not in self._wanted.labels):
            self.account.leave_out(photo, Problem.UNLABELLED, self.shown(photo) + (label and f" ({label})"))
        return photo not in self.account.left_out

    def _value(self, photo: Path, role: str) -> str:
        return claim.value if (claim := self._said[photo].get(role)) else ""

    def _group(self, photo: Path) -> str:
        return next(filter(None, (self._value(photo, role) for role in (*GROUPINGS, "folder"))), "")

    def _sample(self, photo: Path, part: str) -> Sample:
        # From the file as found, so that how its path was typed does not move a photo between splits.
        inside = self.files.inside(photo)
        group = self._group(photo) or publishers.family_of(inside, self._layout) or inside.as_posix()
        typed_mask, has_column = self._value(photo, "mask"), self.sources.have("mask")
        mask = Path(typed_mask) if typed_mask else None if has_column else self.files.mask_of(photo)
        label, split = self._value(photo, "label"), self._value(photo, "split") or part
        traits = _shared(tuple(self._traits(photo)))
        return Sample(self.name, photo, label, f"{self.name}/{fold(group)}", split, mask, traits)

    def _traits(self, photo: Path) -> Iterator[tuple[str, str]]:
        for name in TRAITS:
            if claim := self._said[photo].get(name):
                if (value := read_trait(name, claim.value)) is None:
                    self.account[Problem.VALUE].append(str(claim))
                else:
                    yield name, value


@lru_cache(maxsize=20_000)
def _shared(traits: tuple[tuple[str, str], ...]) -> dict[str, str]:
    """Photos that agree on every trait share one mapping, which keeps a large data set small."""
    return dict(traits)
