"""Find the data sets at the paths that a user gives."""

import contextlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from lesionscope.sites import SITES
from lesionscope_host.datasets.account import Account, Problem
from lesionscope_host.datasets.columns import Wanted
from lesionscope_host.datasets.exports import EXPORT_MARKER, check_export, unpack
from lesionscope_host.datasets.listing import Listing
from lesionscope_host.datasets.photo_files import home_of, is_hidden, is_label_table, is_table, walk
from lesionscope_host.datasets.provenance import site_of
from lesionscope_host.datasets.publishers import is_waterloo, layout_of, tables_at
from lesionscope_host.datasets.samples import DataError, fold, split_named
from lesionscope_host.datasets.taxonomy import label_named

_MAX_DEPTH = 4


def find_listings(paths: Iterable[Path], wanted: Wanted, account: Account) -> list[Listing]:
    """A listing for each data set, named but not yet read. What lies between them goes in the account."""
    given = {
        _opened(path, wanted.site): path for path in dict.fromkeys(Path(path).resolve() for path in paths)
    }
    listings: dict[Path, Listing] = {}
    for table in filter(Path.is_file, given):
        if (home := home_of(table)) not in listings:
            listings[home] = _listing(home, wanted, [p for p in given if p.is_file() and home_of(p) == home])
    for path in filter(Path.is_dir, given):
        folders, found = _search(path, wanted), False
        if not folders and not (path / EXPORT_MARKER).exists():
            folders = [_unwrapped(path)]
        for folder in folders:
            other = fold(folder.name)
            if other not in SITES or other == wanted.site:
                listing = listings.get(folder) or _listing(folder, wanted)
                # A set's own path overrules its usual site, and so does a table that gives each photo's.
                is_open = folder == path or listing.sources.have("image_type")
                other = wanted.site if is_open else site_of(listing.name) or wanted.site
            if other == wanted.site:
                listings[folder], found = listing, True
            else:
                account[Problem.SKIPPED].append(f"{folder}: for the {other} site")
        if not found:
            raise DataError(f"{given[path]}: holds no data set for the {wanted.site} site")
        _account_for_the_rest(path, folders, account)
    names: set[str] = set()
    for listing in listings.values():  # results and groups are kept by name
        spares = (f"{listing.name} ({number})" for number in range(2, len(listings) + 2))
        listing.name = next(name for name in (listing.name, *spares) if name not in names)
        names.add(listing.name)
    return list(listings.values())


def _opened(path: Path, site: str) -> Path:
    if not path.exists():
        raise DataError(f"{path}: no such file or folder")
    if path.is_dir() and (other := fold(path.name)) in SITES and other != site:
        raise DataError(f"{path}: by its name this folder holds {other} photos, not {site}")
    return unpack(path, site) if path.is_file() and fold(path.suffix) == ".zip" else path


def _listing(folder: Path, wanted: Wanted, tables: Iterable[Path] = ()) -> Listing:
    if (folder.parent / EXPORT_MARKER).exists():
        check_export(folder.parent)
    listing = Listing(folder, wanted, list(tables))
    # Every kiosk has a folder named after the site.
    listing.name = (
        listing.name or (f"{folder.parent.name}-" if fold(folder.name) in SITES else "") + folder.name
    )
    return listing


def _visible(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.iterdir()) if not is_hidden(path.name)]


def _unwrapped(folder: Path) -> Path:
    """A ZIP often holds one folder, which holds the classes' folders."""
    inside = _visible(folder)
    if len(inside) == 1 and inside[0].is_dir() and any(path.is_dir() for path in _visible(inside[0])):
        return inside[0]
    return folder


def _search(folder: Path, wanted: Wanted, depth: int = 0) -> list[Path]:
    """The folders that are data sets, whatever their site."""
    inside = _visible(folder)
    subfolders = [path for path in inside if path.is_dir()]
    if folder / EXPORT_MARKER in inside:
        return [path for path in subfolders if (path / "labels.csv").exists()]
    if depth and fold(folder.name) in SITES and fold(folder.name) != wanted.site:
        return [folder]
    if is_waterloo(folder) or any(_names_photos(path, wanted) for path in _own_tables(folder, subfolders)):
        return [folder]
    if any(label_named(path.name) in wanted.labels for path in subfolders):
        return [folder]
    deeper = {path: _search(path, wanted, depth + 1) for path in subfolders if depth < _MAX_DEPTH}
    parts = [path for path in subfolders if split_named(path.name)]
    if parts and not any(found for path, found in deeper.items() if path not in parts):
        return [folder]
    return [each for found in deeper.values() for each in found]


def _own_tables(folder: Path, subfolders: list[Path]) -> Iterator[Path]:
    for parent in (folder, *subfolders):
        yield from (path for path in _visible(parent) if is_table(path) and home_of(path) == folder)


def _names_photos(path: Path, wanted: Wanted) -> bool:
    with contextlib.suppress(DataError):  # the listing names a table that cannot be read
        if any(wanted.roles(table, layout_of(table))["photo"] for table in tables_at(path, wanted.rate)):
            return True
    return is_label_table(path)


def _account_for_the_rest(folder: Path, data_sets: list[Path], account: Account) -> None:
    for path in () if folder in data_sets else _visible(folder):
        if any(each.is_relative_to(path) for each in data_sets):
            _account_for_the_rest(path, data_sets, account)
        elif not path.is_dir():
            account.leave_out(
                path, Problem.TABLE if is_table(path) else Problem.FILE, f"{path}: in no data set"
            )
        elif any(walk(path)):
            account[Problem.SKIPPED].append(f"{path}: no label table or known class; give it by itself")
