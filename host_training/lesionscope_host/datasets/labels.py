"""Read a data set: a folder with labels.csv, the photos it lists, and perhaps their masks."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from lesionscope.errors import LesionscopeError

SPLITS = ("train", "val", "test")
_SPLIT_SPELLINGS = {"training": "train", "valid": "val", "validation": "val", "testing": "test"}
_REQUIRED = ("image", "label")


class DataError(LesionscopeError):
    """A data set that cannot be used as it is."""


@dataclass(frozen=True)
class Sample:
    dataset: str
    image: Path
    label: str
    group: str
    split: str  # empty where the table gives none
    mask: Path | None = None
    columns: Mapping[str, str] = field(default_factory=dict, compare=False)


def read_datasets(folders: Iterable[Path]) -> list[Sample]:
    unique = dict.fromkeys(folder.resolve() for folder in folders)
    names = [folder.name for folder in unique]
    if len(set(names)) < len(names):
        raise DataError("two data folders have the same name; rename one, since results are kept by name")
    return [sample for folder in unique for sample in _read_dataset(folder)]


def _read_dataset(folder: Path) -> list[Sample]:
    table = folder / "labels.csv"
    try:
        text = table.read_text(encoding="utf-8-sig")
        samples = [_sample(folder, row, f"{table}, line {line}") for line, row in _rows(text, table)]
    except OSError as error:
        raise DataError(f"{table}: {str(error.strerror).lower()}") from error
    except UnicodeDecodeError as error:
        raise DataError(f"{table}: not UTF-8 text; save it as 'CSV UTF-8'") from error
    except csv.Error as error:
        raise DataError(f"{table}: {error}") from error
    if not samples:
        raise DataError(f"{table}: lists no photos")
    first_seen: dict[Path, Sample] = {}
    for sample in samples:
        if first_seen.setdefault(sample.image, sample) != sample:
            raise DataError(f"{table}: {sample.image.name} is listed twice, with different values")
    return list(first_seen.values())


def _rows(text: str, table: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """The header is the first row that names the required columns, and it settles the separator."""
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        for cells in reader:
            header = [_name(cell) for cell in cells]
            if not set(_REQUIRED) <= set(header):
                continue
            if repeated := [name for name in header if name and header.count(name) > 1]:
                raise DataError(f"{table}: there are two columns named {repeated[0]}")
            for row in reader:
                values = [cell.strip() for cell in row]
                if any(values[len(header) :]):
                    raise DataError(f"{table}, line {reader.line_num}: more cells than the header has")
                if any(values) and [_name(cell) for cell in values] != header:
                    yield reader.line_num, dict(zip(header, values, strict=False))
            return
    raise DataError(f"{table}: no header row names the columns 'image' and 'label'")


def _sample(folder: Path, row: dict[str, str], place: str) -> Sample:
    for column in _REQUIRED:
        if not row.get(column):
            raise DataError(f"{place}: the {column} is missing")
    split = _name(row.get("split", ""))
    split = _SPLIT_SPELLINGS.get(split, split)
    if split and split not in SPLITS:
        raise DataError(f"{place}: the split {row['split']!r} is not one of {', '.join(SPLITS)}")
    return Sample(
        dataset=folder.name,
        image=_file(folder, row["image"], place),
        label=_name(row["label"]),
        group=f"{folder.name}/{(row.get('group') or row['image']).casefold()}",
        split=split,
        mask=_file(folder, row["mask"], place) if row.get("mask") else None,
        columns=row,
    )


def _file(folder: Path, typed: str, place: str) -> Path:
    path = folder / typed.replace("\\", "/")
    if not path.is_file():
        raise DataError(f"{place}: there is no file {typed}")
    return path


def _name(typed: str) -> str:
    return "_".join(typed.casefold().replace("-", " ").split())
