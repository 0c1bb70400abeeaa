"""Find the data sets at the paths that a user gives, and tell their layouts."""

import contextlib
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from lesionscope.sites import SITES
from lesionscope_host.datasets.class_folders import read_class_folders
from lesionscope_host.datasets.exports import EXPORT_MARKER, check_export, unpack
from lesionscope_host.datasets.labels import LABELS, read_labels
from lesionscope_host.datasets.listing import Listing, Problem, Problems
from lesionscope_host.datasets.photo_files import PhotoFiles, is_hidden, walk
from lesionscope_host.datasets.provenance import site_of
from lesionscope_host.datasets.publishers import (
    PUBLISHERS,
    is_waterloo,
    read_ph2,
    read_published,
    read_waterloo,
)
from lesionscope_host.datasets.samples import DataError, fold, split_named
from lesionscope_host.datasets.tables import Table, find_header
from lesionscope_host.datasets.taxonomy import known_labels, label_named

_MAX_DEPTH = 4
_TABLE_SUFFIXES = (".csv", ".tsv", ".tab")
_WORKBOOK_SUFFIXES = (".xlsx", ".xls", ".ods", ".numbers")
_PH2_TABLE = "ph2_dataset.txt"
_CLASS_FOLDERS = "one folder for each class"


@dataclass(frozen=True)
class _Found:
    name: str
    folder: Path
    layout: str
    read: Callable[[Listing, PhotoFiles], None]
    split: str = ""  # where it is one part of a data set, as in test/labels.csv


def read_listings(paths: Iterable[Path], site: str, problems: Problems) -> list[Listing]:
    found: dict[tuple[Path, str], _Found] = {}
    for path in dict.fromkeys(Path(path).resolve() for path in paths):
        here = _at(path, site, problems)
        if not here:
            raise DataError(f"{path}: holds no data set for the {site} site")
        for each in here:
            found.setdefault((each.folder, each.name), each)
    listings = []
    names: dict[str, Path] = {}
    for each in found.values():
        # Results and groups are kept by name, so only the parts of one data set may share one.
        home = each.folder.parent if each.split else each.folder
        spares = (f"{each.name} ({number})" for number in range(2, len(found) + 2))
        name = next(name for name in (each.name, *spares) if names.setdefault(name, home) == home)
        listings.append(_read(replace(each, name=name)))
    return listings


def _read(found: _Found) -> Listing:
    listing, files = Listing(found.name, found.folder, found.layout), PhotoFiles(found.folder)
    found.read(listing, files)
    masks = {sample.mask for sample in listing.samples.values()}
    listing.unlabelled.update(photo for photo in files.photos() if photo not in masks)
    listing.unlabelled.difference_update(listing.samples)
    if found.split:
        listing.samples = {
            key: replace(s, split=s.split or found.split) for key, s in listing.samples.items()
        }
    return listing


def _at(path: Path, site: str, problems: Problems) -> list[_Found]:
    if not path.exists():
        raise DataError(f"{path}: no such file or folder")
    if path.is_file() and fold(path.suffix) == ".zip":
        path = unpack(path, site)
    if path.is_file():
        return [_from_table(path)]
    if (other := fold(path.name)) in SITES and other != site:
        raise DataError(f"{path}: by its name this folder holds {other} photos, not {site}")
    inside = list(_search(path, site, problems, depth=0))
    return inside or ([] if _holds_other_sites(path, problems) else [_class_folders(_unwrapped(path))])


def _unwrapped(folder: Path) -> Path:
    """A ZIP often holds one folder, which holds the classes' folders."""
    inside = _visible(folder)
    if len(inside) == 1 and inside[0].is_dir() and any(path.is_dir() for path in _visible(inside[0])):
        return inside[0]
    return folder


def _visible(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.iterdir()) if not is_hidden(path.name)]


def _holds_other_sites(path: Path, problems: Problems) -> bool:
    return (path / EXPORT_MARKER).exists() or any(
        note.startswith(str(path)) for note in problems[Problem.SKIPPED]
    )


def _search(folder: Path, site: str, problems: Problems, depth: int) -> Iterator[_Found]:
    inside = _visible(folder)
    subfolders = [path for path in inside if path.is_dir()]
    if folder / EXPORT_MARKER in inside:
        if (folder / site / LABELS).exists():
            yield _own(folder / site / LABELS)
        return
    if found := _recognise(folder, [path for path in inside if path.is_file()], subfolders):
        if depth and (other := site_of(found.name) or site) != site:
            problems[Problem.SKIPPED].append(f"{folder}: for the {other} site")
        elif depth and (split := split_named(folder.name)):
            yield replace(found, name=_name(folder.parent), split=split)
        else:
            yield found
        return
    if any(label_named(path.name) in known_labels(site) for path in subfolders):
        if not split_named(folder.name) or not depth:
            yield _class_folders(folder)
        return
    deeper: dict[Path, list[_Found]] = {}
    for subfolder in subfolders if depth < _MAX_DEPTH else ():
        if (other := fold(subfolder.name)) in SITES and other != site:
            problems[Problem.SKIPPED].append(f"{subfolder}: for the {other} site")
        else:
            deeper[subfolder] = list(_search(subfolder, site, problems, depth + 1))
    if any(deeper.values()):
        for subfolder, sets in deeper.items():
            yield from sets
            if not sets and not _holds_other_sites(subfolder, problems) and PhotoFiles(subfolder).photos():
                problems[Problem.SKIPPED].append(
                    f"{subfolder}: no label table or known class; give it by itself"
                )
    elif subfolders and any(split_named(path.name) for path in subfolders):
        yield _class_folders(folder)


def _recognise(folder: Path, files: Sequence[Path], subfolders: Sequence[Path]) -> _Found | None:
    for path in files:
        if fold(path.name) in (LABELS, _PH2_TABLE):
            return _from_table(path)
    # ISIC's ZIPs unpack the ground truth into a folder of its own, beside the photos.
    nested = [path for sub in subfolders if "groundtruth" in fold(sub.name) for path in _visible(sub)]
    tables = [
        path
        for path in (*files, *nested)
        if (fold(path.suffix) in _TABLE_SUFFIXES or fold(path.name) == "ham10000_metadata")
    ]
    if published := _published(folder, tables):
        return published
    if subfolders and is_waterloo(folder):
        return _Found("waterloo", folder, "Waterloo", read_waterloo)
    return None


def _published(folder: Path, paths: Sequence[Path]) -> _Found | None:
    for publisher in PUBLISHERS:
        tables: list[Table] = []
        for path in paths:
            # A stray table that cannot be read is no reason to refuse the folder.
            is_stray = not re.search("metadata|ground_?truth", fold(path.name))
            with contextlib.suppress(*([DataError] if is_stray else [])):
                tables += filter(None, [publisher.recognise(path)])
        if tables:
            name = publisher.name
            if year := re.search(r"20\d\d", tables[0].path.name):
                name += year[0] if name == "isic" else ""
            return _Found(name, folder, publisher.title, partial(read_published, publisher, tables))
    return None


def _from_table(path: Path) -> _Found:
    if fold(path.suffix) in _WORKBOOK_SUFFIXES:
        raise DataError(f"{path}: a workbook cannot be read; save it as 'CSV UTF-8', named {LABELS}")
    if fold(path.name) == _PH2_TABLE:
        return _Found("ph2", path.parent, "PH2", partial(read_ph2, path))
    if find_header(path, lambda header: {"image", "label"} <= set(header)):
        return _own(path)
    folder = path.parent.parent if "groundtruth" in fold(path.parent.name) else path.parent
    return _published(folder, [path]) or _own(path)


def _own(table: Path) -> _Found:
    folder = table.parent
    if (folder.parent / EXPORT_MARKER).exists():
        check_export(folder.parent)
    return _Found(_name(folder), folder, LABELS, partial(read_labels, table))


def _class_folders(folder: Path) -> _Found:
    return _Found(_name(folder), folder, _CLASS_FOLDERS, read_class_folders)


def _name(folder: Path) -> str:
    """Every kiosk has a folder named after the site."""
    return f"{folder.parent.name}-{folder.name}" if fold(folder.name) in SITES else folder.name


def why_empty(listing: Listing) -> str:
    """Why a data set gave no labelled photo."""
    if missing := listing.problems[Problem.MISSING]:
        return f"no listed photo was found; {missing[0]}"
    if listing.layout != _CLASS_FOLDERS:
        return f"{listing.folder}: its table lists no labelled photos"
    _, names = next(walk(listing.folder))
    if tables := [name for name in names if fold(name).endswith((*_TABLE_SUFFIXES, *_WORKBOOK_SUFFIXES))]:
        return f"{listing.folder}: if {tables[0]} holds the labels, save it as 'CSV UTF-8', named {LABELS}"
    return f"{listing.folder}: holds no {LABELS}, no folder of photos for each class and no public data set"
