"""Public data sets, in the layouts that their publishers use."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from lesionscope_host.datasets.listing import Listing, Problem, kept
from lesionscope_host.datasets.photo_files import PhotoFiles, walk
from lesionscope_host.datasets.samples import DataError, fold, plain_name, split_named
from lesionscope_host.datasets.tables import Row, Table, find_header, number_in
from lesionscope_host.datasets.taxonomy import known_labels, label_named

_ID = ("image_id", "img_id", "image", "image_name")
_PH2_LABELS = {"0": "nevus", "1": "nevus", "2": "melanoma", "": ""}
_ISIC_2016_ROW = re.compile(r"isic_\d+\|(benign|malignant|[01]([.,]0+)?)\|*")


@dataclass(frozen=True)
class Publisher:
    """A layout whose tables are known by their contents."""

    name: str
    title: str
    recognise: Callable[[Path], Table | None]
    label: Callable[[Row], str]


def _is_one(row: Row, column: str) -> bool:
    typed = row.cells[column]
    mark = {"true": 1, "false": 0}.get(fold(typed), number_in(typed))
    if mark not in (0, 1):
        raise DataError(f"{row.place}: {column} must be 0 or 1, not {typed!r}")
    return mark == 1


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
    target = fold(row.cells["target"])
    if target == "malignant" or (target != "benign" and _is_one(row, "target")):
        return "melanoma"
    diagnosis = label_named(row.first("diagnosis"))
    return diagnosis if diagnosis in known_labels("dermoscopy") else "other_benign"


def _has_id(header: Sequence[str]) -> bool:
    return bool(set(header) & set(_ID))


def _with_columns(*columns: str) -> Callable[[Path], Table | None]:
    return lambda path: find_header(path, set(columns).issubset)


def _one_hot_table(path: Path) -> Table | None:
    return find_header(path, lambda header: _has_id(header) and len(_class_columns(header)) > 1)


def _headless_table(path: Path) -> Table | None:
    """2016's. Under someone else's header, a 1 could mean anything."""
    table = find_header(path, lambda row: bool(_ISIC_2016_ROW.fullmatch("|".join(row))))
    if table is None or (table.skipped_lines > 1 and "groundtruth" not in fold(path.name)):
        return None
    return replace(table, header=("image", "target"), skipped_lines=table.skipped_lines - 1)


PUBLISHERS = (
    Publisher(
        "ham10000", "HAM10000", _with_columns("lesion_id", "image_id", "dx"), lambda row: row.cells["dx"]
    ),
    Publisher(
        "pad_ufes_20",
        "PAD-UFES-20",
        _with_columns("img_id", "diagnostic"),
        lambda row: row.cells["diagnostic"],
    ),
    Publisher("isic", "ISIC", _one_hot_table, _one_hot_label),
    Publisher("isic", "ISIC", _with_columns("image_name", "target"), _binary_label),
    Publisher("isic", "ISIC", _headless_table, _binary_label),
)


def read_published(
    publisher: Publisher, tables: Sequence[Table], listing: Listing, files: PhotoFiles
) -> None:
    details = dict(_details(files.folder)) if publisher.name == "isic" else {}
    for table in tables:
        split = next(filter(None, map(split_named, re.split(r"[\W_]+", table.path.stem))), "")
        if split == "train" and len(tables) == 1:
            split = ""  # with no other part to report on, the splits are drawn
        for row in table.rows():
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
