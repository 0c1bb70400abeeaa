"""Find the photos that a command line names, and where each one's mask goes."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from lesionscope.errors import LesionscopeError
from lesionscope.imaging.formats import SUFFIXES, format_at

# What operating systems and file servers leave in folders, besides hidden files.
_LITTER = {
    "$recycle.bin",
    "@eadir",
    "__macosx",
    "desktop.ini",
    "dicomdir",
    "lost+found",
    "system volume information",
    "thumbs.db",
}
# Not TIFF, whose signature a camera's raw files share.
_KNOWN_UNDER_ANY_NAME = ("JPEG", "PNG", "HEIF", "AVIF", "WEBP", "BMP", "DICOM")


@dataclass(frozen=True)
class Task:
    photo: Path  # or a folder that gave no photos, to be reported as an error in its turn
    mask: Path | None


def find_tasks(paths: Sequence[Path], masks: Path | None) -> tuple[list[Task], list[Path]]:
    """A task for each photo, and the other files in folders, which were passed over."""
    tasks: list[Task] = []
    passed_over: list[Path] = []
    for path in paths:
        photos: list[Path] = []
        for found in _walk(path) if path.is_dir() else ():
            (photos if _is_task(found) else passed_over).append(found)
        for photo in photos or [path]:
            inside = photo.relative_to(path).parent if photo != path else Path()
            tasks.append(Task(photo, masks and masks / inside / f"{photo.stem}.png"))
    if masks:
        tasks = _with_safe_masks(tasks, masks.resolve(), paths)
    return tasks, passed_over


def _walk(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Its files, then those of its subfolders, linked or not. A folder that cannot be listed gives itself."""
    if (real := folder.resolve()) in above:
        return
    try:
        with os.scandir(folder) as listing:
            entries = sorted((entry.is_dir(), entry.name) for entry in listing)
    except OSError:
        yield folder
        return
    for is_folder, name in entries:
        if not name.startswith(".") and name.lower() not in _LITTER:
            yield from _walk(folder / name, above | {real}) if is_folder else [folder / name]


def _is_task(path: Path) -> bool:
    if path.suffix.lower() in SUFFIXES or os.path.isdir(path):  # noqa: PTH112 (Path.is_dir may raise)
        return True
    return format_at(path) in _KNOWN_UNDER_ANY_NAME


def _with_safe_masks(tasks: list[Task], masks: Path, paths: Sequence[Path]) -> list[Task]:
    """Leave out an earlier run's masks, and refuse to write a mask over a photo or another photo's mask."""
    written = {task.mask.resolve() for task in tasks if task.mask}
    if any(path.resolve() in masks.parents for path in paths):
        tasks = [task for task in tasks if task.photo.resolve() not in written]
    owners = {task.photo.resolve(): task.photo for task in tasks}
    for task in dict.fromkeys(tasks):
        assert task.mask is not None
        if (mask := task.mask.resolve()) in owners:
            clash = "overwrite" if owners[mask].resolve() == mask else "have the same name as that of"
            raise LesionscopeError(f"the mask of {task.photo} would {clash} {owners[mask]}")
        owners[mask] = task.photo
    return tasks
