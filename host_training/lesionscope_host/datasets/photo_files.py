"""The pictures under a folder, and finding the one that a table means."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path, PureWindowsPath

from lesionscope.imaging.photo import SUFFIXES
from lesionscope_host.datasets.samples import DataError, fold

MAX_FILES = 1_000_000
_MASK_ENDING = re.compile(r"_(mask|segmentation|contour|lesion)$")
_MASK_FOLDERS = ("mask", "masks")
_PUBLISHERS_EXTRAS = re.compile(r"_superpixels$|^imd\d+_r\d+_label\d+$")  # ISIC 2017's and PH2's


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def walk(folder: Path) -> Iterator[tuple[Path, list[str]]]:
    """Each visible folder and its files' names, in order. Links are followed, but never in a circle."""
    seen, count = set(), 0
    for parent, folders, files in os.walk(folder, followlinks=True, onerror=_refuse):
        seen.add(os.path.realpath(parent))
        folders[:] = [
            n for n in sorted(folders) if not is_hidden(n) and str(Path(parent, n).resolve()) not in seen
        ]
        if (count := count + len(files)) > MAX_FILES:
            raise DataError(f"{folder}: holds over the limit of {MAX_FILES:,} files")
        yield Path(parent), sorted(name for name in files if not is_hidden(name))


def _refuse(error: OSError) -> None:
    raise DataError(f"{error.filename}: {str(error.strerror).lower()}") from error


def _identity(name: str) -> str:
    """What a photo's and its mask's names share. Publishers add these endings to some photos."""
    stem, _, suffix = fold(name).rpartition(".")
    stem = stem if f".{suffix}" in SUFFIXES else fold(name)
    return stem.removesuffix("_orig").removesuffix("_downsampled")


class PhotoFiles:
    """The folder is searched only when a path does not lead straight to its file."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @cached_property
    def _pictures(self) -> dict[str, list[Path]]:
        pictures = defaultdict(list)
        for parent, names in walk(self.folder):
            for path in map(parent.joinpath, names):
                if path.suffix.casefold() in SUFFIXES:
                    pictures[_identity(path.name)].append(path)
        return dict(pictures)

    @cached_property
    def _masks(self) -> dict[str, list[Path]]:
        """By their photo's identity. `arm_lesion.jpg` is a photo, unless there is an `arm.jpg`."""
        masks = defaultdict(list)
        for identity, paths in self._pictures.items():
            subject = _MASK_ENDING.sub("", identity)
            for path in paths:
                folders = path.parts[len(self.folder.parts) : -1]
                by_name = subject != identity and (subject in self._pictures or "_segmentation" in identity)
                if by_name or any(fold(name) in _MASK_FOLDERS for name in folders):
                    masks[subject].append(path)
        return dict(masks)

    def _is_photo(self, identity: str, path: Path) -> bool:
        masks = self._masks.get(_MASK_ENDING.sub("", identity), ())
        return path not in masks and not _PUBLISHERS_EXTRAS.search(identity)

    def photos(self) -> list[Path]:
        pictures = self._pictures.items()
        return sorted(
            path for identity, paths in pictures for path in paths if self._is_photo(identity, path)
        )

    def mask_of(self, photo: Path) -> Path | None:
        """Where names repeat, a photo and a mask belong together if they share the most folder names."""
        identity = _identity(photo.name)
        mask = _nearest(photo, self._masks.get(identity, ()))
        namesakes = (path for path in self._pictures[identity] if self._is_photo(identity, path))
        return mask if mask and _nearest(mask, namesakes) == photo else None

    def by_id(self, identifier: str) -> Path | None:
        """A publisher's ids are unique, so a second file of that name is a copy."""
        identity = _identity(identifier)
        return next(
            (path for path in self._pictures.get(identity, ()) if self._is_photo(identity, path)), None
        )

    def find(self, typed: str, place: str, *, mask: bool = False) -> Path | None:
        """Allows for backslashes, letter case, a missing extension or folder, and another computer's root."""
        if os.path.isfile(exact := self.folder / typed.replace("\\", "/")):  # noqa: PTH113 (never raises)
            return exact
        wanted = PureWindowsPath(fold(typed))
        identity = _identity(wanted.name)
        matches = [
            path
            for path in self._pictures.get(identity, ())
            if wanted.name in (fold(path.name), fold(path.stem))
            and self._is_photo(identity, path) != mask
            and self._folders_agree(wanted, path)
        ]
        if len(matches) > 1:
            first, second = (path.relative_to(self.folder) for path in matches[:2])
            raise DataError(
                f"{place}: {typed} could be {first} or {second}; give its path from {self.folder}"
            )
        return matches[0] if matches else None

    def _folders_agree(self, wanted: PureWindowsPath, path: Path) -> bool:
        """`benign/1.jpg` must never be taken for `malignant/1.jpg`."""
        typed, actual = wanted.parent.parts, tuple(map(fold, path.parent.parts))
        if wanted.anchor:
            return _ends_with(typed, actual[len(self.folder.parts) :])
        return _ends_with(actual, typed)


def _nearest(path: Path, others: Iterable[Path]) -> Path | None:
    """None if there is a tie."""
    shared = Counter({other: len(set(other.parent.parts) & set(path.parent.parts)) for other in others})
    best = shared.most_common(2)
    return best[0][0] if best and (len(best) == 1 or best[0][1] > best[1][1]) else None


def _ends_with(whole: tuple[str, ...], end: tuple[str, ...]) -> bool:
    return not end or whole[-len(end) :] == end
