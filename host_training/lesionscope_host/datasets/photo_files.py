"""The files under a folder, what their names say, and finding the one that a table means."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote

from lesionscope.imaging.formats import CAMERA_RAW, MAX_MEGAPIXELS, SUFFIXES, format_at
from lesionscope_host.datasets.publishers import PH2_TABLE
from lesionscope_host.datasets.samples import DataError, fold, plain_name, split_named
from lesionscope_host.datasets.tables import WORKBOOKS

MAX_FILES = 1_000_000
_TABLE_SUFFIXES = (".csv", ".tsv", ".tab", *WORKBOOKS)
_TABLE_FOLDERS = re.compile(r".*ground_?truth.*|meta(data)?|labels|annotations")
_NOT_CLASSES = ("images", "image", "img", "imgs", "photos", "pictures", "dcim")
# Label Studio names a photo by its address there, and gives an upload a prefix of eight digits.
_LABEL_STUDIO = re.compile(r".*/data/(upload/\d+/|local-files/\?d=)(.+)")
_MASK_ENDING = re.compile(r"_(mask|segmentation|contour|lesion)$")
_MASK_FOLDERS = ("mask", "masks")
_PUBLISHERS_EXTRAS = re.compile(r"_superpixels$|^imd\d+_r\d+_label\d+$")  # ISIC 2017's and PH2's


def is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name == "__MACOSX"


def is_table(path: Path) -> bool:
    name = fold(path.name)
    return name.endswith(_TABLE_SUFFIXES) or name in (PH2_TABLE, "ham10000_metadata", "labels.txt")


def is_label_table(path: Path) -> bool:
    """Whether its name says that it holds the folder's labels, so that no other table does."""
    return fold(path.name) in (PH2_TABLE, *(f"labels{suffix}" for suffix in _TABLE_SUFFIXES))


def home_of(table: Path) -> Path:
    """The folder of a table's photos. ISIC's ZIPs unpack the table into a folder of its own beside them."""
    is_apart = _TABLE_FOLDERS.fullmatch(fold(table.parent.name)) and not _holds_photos(table.parent)
    return table.parents[1] if is_apart else table.parent


def _holds_photos(folder: Path) -> bool:
    return any(fold(path.suffix) in SUFFIXES for path in walk(folder))


def walk(folder: Path) -> Iterator[Path]:
    """Each visible file, in order. Links are followed, but never in a circle."""
    seen, count = set(), 0
    for parent, folders, files in os.walk(folder, followlinks=True, onerror=_refuse):
        seen.add(os.path.realpath(parent))
        folders[:] = [
            n for n in sorted(folders) if not is_hidden(n) and str(Path(parent, n).resolve()) not in seen
        ]
        if (count := count + len(files)) > MAX_FILES:
            raise DataError(f"{folder}: holds over the limit of {MAX_FILES:,} files")
        yield from (Path(parent, name) for name in sorted(files) if not is_hidden(name))


def _refuse(error: OSError) -> None:
    raise DataError(f"{error.filename}: {str(error.strerror).lower()}") from error


def _identity(name: str) -> str:
    """What a photo's and its mask's names share. Publishers add these endings to some photos."""
    stem, _, suffix = fold(name).rpartition(".")
    stem = stem if f".{suffix}" in SUFFIXES else fold(name)
    return stem.removesuffix("_orig").removesuffix("_downsampled")


class PhotoFiles:
    """Every file under a folder. A photo is known by its name or by its first bytes."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.all = folder, list(walk(folder))
        self.tables = list(filter(is_table, self.all))
        self._pictures: dict[str, list[Path]] = defaultdict(list)
        for path in self.all:
            if fold(path.suffix) in SUFFIXES or format_at(path) in (*MAX_MEGAPIXELS, CAMERA_RAW):
                self._pictures[_identity(path.name)].append(path)
        # By their photo's identity. `arm_lesion.jpg` is a photo, unless there is an `arm.jpg`.
        self._masks: dict[str, list[Path]] = defaultdict(list)
        for identity, paths in self._pictures.items():
            subject = _MASK_ENDING.sub("", identity)
            by_name = subject != identity and (subject in self._pictures or "_segmentation" in identity)
            for path in paths:
                if by_name or any(fold(name) in _MASK_FOLDERS for name in self._folders(path)):
                    self._masks[subject].append(path)
        pictures = self._pictures.items()
        self.photos = sorted(path for name, paths in pictures for path in paths if self._is_photo(name, path))

    def inside(self, path: Path) -> Path:
        """Its path from the folder, unless it lies elsewhere."""
        depth = len(self.folder.parts)
        return Path(*path.parts[depth:]) if path.parts[:depth] == self.folder.parts else path

    def _folders(self, path: Path) -> tuple[str, ...]:
        return () if (inside := self.inside(path)).is_absolute() else inside.parts[:-1]

    def split_of(self, photo: Path) -> str:
        return next(filter(None, map(split_named, self._folders(photo))), "")

    def class_of(self, photo: Path) -> list[str]:
        """The folder that would be its class, or "", and then the folders within that."""
        folders = self._folders(photo)
        return [
            name for name in folders if plain_name(name) not in _NOT_CLASSES and not split_named(name)
        ] or [""]

    def _is_photo(self, identity: str, path: Path) -> bool:
        masks = self._masks.get(_MASK_ENDING.sub("", identity), ())
        return path not in masks and not _PUBLISHERS_EXTRAS.search(identity)

    def mask_of(self, photo: Path) -> Path | None:
        """Where names repeat, a photo and a mask belong together if they share the most folder names."""
        identity = _identity(photo.name)
        mask = _nearest(photo, self._masks.get(identity, ()))
        namesakes = (path for path in self._pictures.get(identity, ()) if self._is_photo(identity, path))
        return mask if mask and _nearest(mask, namesakes) == photo else None

    def find(self, typed: str, home: Path, *, mask: bool = False) -> list[Path]:
        """Allows for backslashes, letter case, a missing extension or folder, and another computer's root."""
        if os.path.isfile(exact := os.path.normpath(home / typed.replace("\\", "/"))):  # noqa: PTH113 (never raises)
            return [Path(exact)]
        if address := _LABEL_STUDIO.fullmatch(typed):
            name = unquote(address[2])
            return self.find(name, home, mask=mask) or self.find(
                re.sub("^[0-9a-f]{8}-", "", name), home, mask=mask
            )
        wanted = PureWindowsPath(fold(typed))
        identity = _identity(wanted.name)
        return [
            path
            for path in self._pictures.get(identity, ())
            if wanted.name in (fold(path.name), fold(path.stem), identity)
            and self._is_photo(identity, path) != mask
            and _folders_agree(wanted, path, home)
        ]


def _folders_agree(wanted: PureWindowsPath, path: Path, home: Path) -> bool:
    """`benign/1.jpg` must never be taken for `malignant/1.jpg`."""
    typed, actual = wanted.parent.parts, tuple(map(fold, path.parent.parts))
    if path.parts[: len(home.parts)] != home.parts:
        return False
    return _ends_with(typed, actual[len(home.parts) :]) if wanted.anchor else _ends_with(actual, typed)


def _nearest(path: Path, others: Iterable[Path]) -> Path | None:
    """None if there is a tie."""
    shared = Counter({other: len(set(other.parent.parts) & set(path.parent.parts)) for other in others})
    best = shared.most_common(2)
    return best[0][0] if best and (len(best) == 1 or best[0][1] > best[1][1]) else None


def _ends_with(whole: tuple[str, ...], end: tuple[str, ...]) -> bool:
    return not end or whole[-len(end) :] == end
