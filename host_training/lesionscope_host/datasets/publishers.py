"""Public data sets, in the layouts that their publishers use."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from lesionscope_host.datasets.listing import Listing, Problem, kept
from lesionscope_host.datasets.photo_files import PhotoFiles, walk
from lesionscope_host.datasets.samples import DataError, fold, plain_name, split_named
from lesionscope_host.datasets.tables import Row, Table, find_header
from lesionscope_host.datasets.taxonomy import known_labels, label_named

_ID = ("image_id", "img_id", "image", "image_name")
_ISIC_2016_LABELS = {"benign": "other_benign", "malignant": "melanoma"}
_PH2_LABELS = {"0": "nevus", "1": "nevus", "2": "melanoma", "": ""}
_ISIC_ID = re.compile(r"isic_\d+")


@dataclass(frozen=True)
class Publisher:
    """A layout whose tables are known by their header."""

    name: str
    title: str
    fits: Callable[[tuple[str, ...]], bool]
    label: Callable[[Row], str]
    adjust: Callable[[Table], Table] = lambda table: table


def _is_one(row: Row, column: str) -> bool:
    typed = row.cells[column]
    if not (match := re.fullmatch(r"([01])(?:[.,]0+)?|(true)|false", typed.casefold())):
        raise DataError(f"{row.place}: {column} must be 0 or 1, not {typed!r}")
    return match[1] == "1" or bool(match[2])


def _class_columns(header: Sequence[str]) -> list[str]:
    return [name for name in header if label_named(name) in known_labels("dermoscopy")]


def _one_hot_label(row: Row) -> str:
    columns = _class_columns(list(row.cells))
    marked = [name for name in columns if _is_one(row, name)]
    if len(marked) > 1:
        raise DataError(f"{row.place}: both {marked[0]} and {marked[1]} are marked")
    # Only 2017 leaves a class without a column.
    unmarked = "nevus" if set(columns) == {"melanoma", "seborrheic_keratosis"} else ""
    return marked[0] if marked else unmarked


def _binary_label(row: Row) -> str:
    """2016 and 2020 ask only whether it is melanoma; 2020 names some of the benign diagnoses."""
    named = _ISIC_2016_LABELS.get(fold(row.cells["target"]))
    if (named or ("melanoma" if _is_one(row, "target") else "")) == "melanoma":
        return "melanoma"
    diagnosis = label_named(row.first("diagnosis"))
    return diagnosis if diagnosis in known_labels("dermoscopy") else "other_benign"


def _has_id(header: Sequence[str], *others: str) -> bool:
    return bool(set(header) & set(_ID)) and set(others) <= set(header)


PUBLISHERS = (
    Publisher("ham10000", "HAM10000", lambda header: _has_id(header, "dx"), lambda row: row.cells["dx"]),
    Publisher(
        "pad_ufes_20",
        "PAD-UFES-20",
        lambda header: {"img_id", "diagnostic"} <= set(header),
        lambda row: row.cells["diagnostic"],
    ),
    Publisher(
        "isic", "ISIC", lambda header: _has_id(header) and len(_class_columns(header)) > 1, _one_hot_label
    ),
    Publisher("isic", "ISIC", lambda header: {"image_name", "target"} <= set(header), _binary_label),
    Publisher(
        "isic",
        "ISIC",
        # 2016 has no header, so what fits is its first row.
        lambda row: len(row) == 2 and bool(_ISIC_ID.fullmatch(row[0])) and not row[1].startswith("isic"),
        _binary_label,
        lambda table: replace(table, header=("image", "target"), skipped_lines=table.skipped_lines - 1),
    ),
)


def read_published(
    publisher: Publisher, tables: Sequence[Table], listing: Listing, files: PhotoFiles
) -> None:
    details = dict(_details(files.folder)) if publisher.name == "isic" else {}
    for table in tables:
        split = next(filter(None, map(split_named, re.split(r"[\W_]+", table.path.stem))), "")
        if split == "train" and len(tables) == 1:
            split = ""  # with no other part to report on, the splits are drawn
        for row in publisher.adjust(table).rows():
            identifier = row.first(*_ID)
            label, known = publisher.label(row), {**details.get(fold(identifier), {}), **row.cells}
            if (image := files.by_id(identifier)) is None:
                listing.problems[Problem.MISSING].append(f"{row.place}: there is no photo {identifier}")
                continue
            group = known.get("patient_id") or known.get("lesion_id") or image.stem
            listing.add(image, label, group, split, files.mask_of(image), known, row.place)


def _details(folder: Path) -> Iterator[tuple[str, dict[str, str]]]:
    """ISIC keeps age, sex and lesion ids apart from the ground truth."""
    for parent, names in walk(folder):
        for name in names:
            if re.search(r"(metadata|groupings).*\.csv$", fold(name)) and (
                table := find_header(parent / name, _has_id)
            ):
                for row in table.rows():
                    ids = {column: row.first(column) for column in ("patient_id", "lesion_id")}
                    yield fold(row.first(*_ID)), {**kept(row.cells), **ids}


def read_ph2(path: Path, listing: Listing, files: PhotoFiles) -> None:
    """The table is ruled with `||` and is in Latin-1. Its header and legend have no IMD number."""
    for number, line in enumerate(path.read_text(encoding="latin-1").splitlines(), start=1):
        cells = [cell.strip() for cell in line.strip().removeprefix("||").split("||")]
        if not re.fullmatch(r"imd\d+", fold(cells[0])):
            continue
        place = f"{path}, line {number}"
        if len(cells) < 3 or cells[2] not in _PH2_LABELS:
            raise DataError(f"{place}: the clinical diagnosis, in the third column, must be 0, 1 or 2")
        if image := files.by_id(cells[0]):
            listing.add(image, _PH2_LABELS[cells[2]], cells[0], mask=files.mask_of(image), place=place)
        else:
            listing.problems[Problem.MISSING].append(f"{place}: there is no photo {cells[0]}")


def is_waterloo(folder: Path) -> bool:
    inside = {(plain_name(path.parent.name), fold(path.name)) for path in folder.glob("*[aA]/[dD]*")}
    return any(("notmelanoma", source) in inside for source in ("dermis", "dermquest"))


def read_waterloo(listing: Listing, files: PhotoFiles) -> None:
    for photo in files.photos():
        folders = photo.relative_to(files.folder).parts[:-1]
        # LMM2, LMM2_2 and LMM2a show one lesion.
        case = re.match(r"[^\W\d]*\d+|.*", photo.stem)
        group = "_".join([*folders, case[0] if case else photo.stem])
        listing.add(photo, folders[0] if folders else "", group, mask=files.mask_of(photo))
