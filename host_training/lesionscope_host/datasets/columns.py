"""Which of a table's columns says what, and what each row says."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from lesionscope_host.datasets import publishers
from lesionscope_host.datasets.photo_files import PhotoFiles, home_of
from lesionscope_host.datasets.samples import SPLITS, DataError, fold, split_named
from lesionscope_host.datasets.tables import Header, Row, Table, mark_in
from lesionscope_host.datasets.taxonomy import NOT_MELANOMA, label_named

# The names of each role's columns, without spaces or punctuation.
_NAMES = {
    "photo": r"(image|img|photo|picture)(id|name|file|filename|path)?|isicid|file(name|path)?|path",
    "label": r"label|diagnosis|class(name)?|dx|diagnostic",
    "malignant": r"(is|benign)?malignant|malignant2016",
    "hierarchy": "",  # diagnoses from broad to exact, known only in a publisher's layout
    "group": r"group",
    "person": r"(patient|pat|pt|person|subject|participant)(id|no|nr|num|number|code)?|pid|mrn",
    "case": r"(lesion|case|record)id",
    "split": r"split",
    "mask": r"mask(file|path)?",
    "image_type": r"imagetype",
    "age": r"(patient)?age(approx|approximate|years)?",
    "sex": r"(patient)?(sex|gender)",
    "fitzpatrick": r"(fit[zs]patrick|skin(photo)?type)(skintype|type|scale)?",
    "region": r"region|locali[zs]ation|anatomsite(general|generalchallenge|1)",
    **{name: name.replace("_", "") for name in ("child", "dark_skin", "shows_tongue", "isic2016_label")},
}
TRAITS = tuple(_NAMES)[tuple(_NAMES).index("age") :]
GROUPINGS = ("group", "person", "case")  # the first that a photo has is its group
_LABELS = ("label", "malignant", "hierarchy", "classes")
# Each option's role, and then the roles that it displaces.
OPTIONS = {"image": ("photo",), "label": _LABELS, "group": GROUPINGS, "split": ("split",)}
NO_COLUMN = "none"
_LIKE_AN_ID = re.compile(r"id$|(^|[\W_])(no|nr|num|number|code|name)\b|pa[tcz]ien|person|subject")
_SAMPLED_ROWS, MOST_COLUMNS_NAMED = 1000, 60


def squashed(name: str) -> str:
    """`Patient ID`, `patient.id` and `PatientId` are one name."""
    return re.sub(r"[\W_]", "", fold(name))


@dataclass(frozen=True)
class Wanted:
    """What the user asked for."""

    site: str = ""
    labels: frozenset[str] = frozenset()  # those whose need for referral is known or was stated
    columns: Mapping[str, str] = field(default_factory=dict)  # squashed names, by key of `OPTIONS`

    def rate(self, header: Header) -> int:
        """How many of a row's cells are names that a header would have."""
        # Not `malignant`, which is a value as often as a name.
        names = [pattern for role, pattern in _NAMES.items() if pattern and role != "malignant"]
        patterns = "|".join(
            [*names, *(re.escape(name) for name in self.columns.values() if name != NO_COLUMN)]
        )
        return sum(bool(re.fullmatch(patterns, squashed(name))) for name in header)

    def roles(self, table: Table, layout: publishers.Layout) -> dict[str, list[str]]:
        """The columns that have each role, by their names alone."""
        free = [name for name in table.header if squashed(name) not in ("", *self.columns.values())]
        patterns = {**_NAMES, **layout.columns}
        roles = {role: [n for n in free if re.fullmatch(patterns[role], squashed(n))] for role in patterns}
        if layout is publishers.ROBOFLOW:
            roles = {role: [] for role in roles} | {"photo": roles["photo"][:1], "classes": free[1:]}
        else:
            classes = [
                name
                for name in free
                if label_named(name) in {*self.labels, *layout.labels} - {"benign", "malignant"}
            ]
            is_stated = roles["label"] or roles["hierarchy"] or not classes
            roles["classes"] = [] if is_stated else classes + [name for name in free if name == "unk"]
        for option, wanted in self.columns.items():
            named = [name for name in table.header if squashed(name) == wanted]
            if named or option != "image":
                is_yes_or_no = option == "label" and re.fullmatch(_NAMES["malignant"], wanted)
                roles |= {role: [] for role in OPTIONS[option]}
                roles["malignant" if is_yes_or_no else OPTIONS[option][0]] = named
        return roles


class Reading:
    """One table, with a role for each column that is used."""

    def __init__(self, table: Table, files: PhotoFiles, wanted: Wanted) -> None:
        self.table, self._files, self._home = table, files, home_of(table.path)
        self.layout, self._known = publishers.layout_of(table), wanted.labels
        self.roles = roles = wanted.roles(table, self.layout)
        self._sample = list(islice(table.rows(), _SAMPLED_ROWS)) if self.is_usable else []
        words = re.split(r"[\W_]+", f"{self._home.relative_to(files.folder)} {table.path.stem}")
        splits = set(filter(None, map(split_named, words)))
        self.split = splits.pop() if len(splits) == 1 and "split" not in wanted.columns else ""
        if not roles["split"] and "split" not in wanted.columns:
            roles["split"] = [n for n in self.unused if (v := self._values(n)) and all(map(split_named, v))]
        self._choose_photo_column()
        self._choose_grouping_columns()
        ids = [row.cells[name] for row in self._sample[:1] for name in roles["photo"]]
        if not (self.layout.title or roles["label"]) and any(map(publishers.ISIC_ID.fullmatch, ids)):
            self.layout = publishers.ISIC
        if roles["malignant"] and not (roles["label"] or self.layout.title or "label" in wanted.columns):
            self._check_for_diagnoses()
        self._marks = [n for n in self.unused if all(mark_in(v) is not None for v in self._values(n))]
        for name in set(table.header) - {"", *self.unused}:
            if table.header.count(name) > 1:
                raise DataError(f"{table.name}: there are two columns named {name}")

    @property
    def gives_labels(self) -> bool:
        return any(self.roles[role] for role in _LABELS)

    @property
    def is_usable(self) -> bool:
        """A table of lesions needs no photo column: as in MILK10k, another says which photos show each."""
        return bool(self.roles["photo"] or (self.roles["case"] and self.gives_labels))

    def keep_only(self, *roles: str) -> None:
        """Take nothing else from the table."""
        self.roles, self.split = (
            {role: names if role in roles else [] for role, names in self.roles.items()},
            "",
        )

    @property
    def lacks(self) -> str:
        """Which columns the table lacks, and which it has."""
        needs = {"image": self.roles["photo"], "label": self.gives_labels}
        absent = [option for option, is_there in needs.items() if not is_there]
        found = ", ".join(list(filter(None, self.table.header))[:MOST_COLUMNS_NAMED])
        options = " and ".join(f"--{option}-column" for option in absent)
        return (
            f"no {' or '.join(absent)} column among its columns ({found}); use {options}"
            if found
            else "it is empty"
        )

    @property
    def unused(self) -> list[str]:
        used = {name for names in self.roles.values() for name in names}
        return [n for n in dict.fromkeys(self.table.header) if n not in used and (n or self._values(n))]

    def may_name_people(self) -> list[str]:
        """The unused columns whose values repeat, and which are named or written like identifiers."""
        return [
            name
            for name in self.unused
            if 1 < len(set(values := self._values(name))) < len(values)
            and (_LIKE_AN_ID.search(name) or all(re.fullmatch(r"[^\W\d]+[- ]?\d+", v) for v in values))
        ]

    def find(self, row: Row, column: str, *, mask: bool = False) -> list[Path]:
        """The files that a cell may mean."""
        found = self._files.find(row.cells[column], self._home, mask=mask)
        in_split = [path for path in found if self.split and self._files.split_of(path) == self.split]
        return found if self.layout.name else in_split or found

    def claims(self, row: Row) -> Iterator[tuple[str, str, str]]:
        """Each role, the column that has it, and the value. A value that means "not known" is left out."""
        yield from (("label", column, label) for column, label in self._labels(row) if label)
        for role in (*GROUPINGS, "split", "image_type", *TRAITS):
            for column in self.roles[role]:
                value = row.cells[column]
                if not label_named(value) or fold(value) == NO_COLUMN:
                    continue
                if role == "split" and not (value := split_named(value)):
                    splits = ", ".join(SPLITS)
                    raise DataError(f"{row.place}: the split {row.cells[column]!r} is not one of {splits}")
                yield role, column, fold(value) if role in GROUPINGS else value
        if self.split and not self.roles["split"]:
            yield "part", "the table's name", self.split

    def _labels(self, row: Row) -> Iterator[tuple[str, str]]:
        for column in self.roles["label"]:
            yield column, self._label(row.cells[column])
        for column in self.roles["malignant"]:
            word = label_named(row.cells[column])
            if word and not word.startswith("indeterminate"):
                cancer = "melanoma" if column == "malignant_2016" else "other_malignant"
                is_cancer = word == "malignant" or (word != "benign" and self._is_marked(row, column))
                yield column, cancer if is_cancer else "other_benign"
            else:
                yield column, word and "indeterminate"
        # The most exact level that is understood; failing that, the broadest, which the user must then name.
        levels = [(column, self._label(row.cells[column])) for column in sorted(self.roles["hierarchy"])]
        levels = [level for level in levels if level[1]]
        yield from [level for level in levels if level[1] in self._known][-1:] or levels[:1]
        if classes := self.roles["classes"]:
            yield self._marked_class(row, classes)

    def _marked_class(self, row: Row, classes: list[str]) -> tuple[str, str]:
        marked = [name for name in classes if self._is_marked(row, name)]
        if not marked:  # a mark in another column is then a class that is not known here
            marked = [name for name in self._marks if name and mark_in(row.cells[name])]
            classes += [name for name in marked if name not in classes]
        if len(marked) > 1:
            raise DataError(f"{row.place}: both {marked[0]} and {marked[1]} are marked")
        if marked:
            return marked[0], self._label(marked[0])
        if self.layout is publishers.ISIC and set(self.table.header) - {""} == publishers.ISIC_2017_COLUMNS:
            return "no mark", "nevus"
        return "no mark", NOT_MELANOMA if classes == ["melanoma"] and row.cells["melanoma"] else ""

    def _label(self, typed: str) -> str:
        label = label_named(typed)
        return self.layout.labels.get(label, label)

    def _is_marked(self, row: Row, column: str) -> bool:
        if (mark := mark_in(typed := row.cells[column])) is None and label_named(typed):
            raise DataError(f"{row.place}: {column} must be 0 or 1, not {typed!r}")
        return bool(mark)

    def _values(self, column: str) -> list[str]:
        return [value for row in self._sample if label_named(value := row.cells[column])]

    def _check_for_diagnoses(self) -> None:
        """A yes or no must not stand in for a diagnosis that another column states."""
        for name in self.unused:
            if not self._known.isdisjoint(map(label_named, self._values(name))):
                both = f"{self.roles['malignant'][0]} and {name} could each give the label"
                raise DataError(f"{self.table.name}: {both}; choose one with --label-column")

    def _choose_photo_column(self) -> None:
        """Of several, such as an id and a path, the one that finds most photos, if they agree."""
        if len(columns := self.roles["photo"]) > 1:
            found = {name: [self.find(row, name) for row in self._sample] for name in columns}
            best = max(columns, key=lambda name: sum(len(paths) == 1 for paths in found[name]))
            for name in columns:
                if any(
                    a and b and not set(a) & set(b) for a, b in zip(found[best], found[name], strict=True)
                ):
                    both = f"{best} and {name} name different photos"
                    raise DataError(f"{self.table.name}: {both}; choose one with --image-column")
            columns[:] = [best]

    def _choose_grouping_columns(self) -> None:
        """Two columns may name the person only if they part the photos alike."""
        people = self.roles["person"]
        for other in people[1:]:
            pairs = {(row.cells[people[0]], row.cells[other]) for row in self._sample}
            if any(len(set(column)) < len(pairs) for column in zip(*pairs, strict=True)):
                both = f"{people[0]} and {other} could each name the person"
                raise DataError(f"{self.table.name}: {both}; choose one with --group-column")
        for role in (*GROUPINGS, "mask"):
            del self.roles[role][1:]
