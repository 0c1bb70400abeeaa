"""This project's own layout: a folder with labels.csv, the photos it lists, and perhaps their masks."""

from collections.abc import Iterable
from pathlib import Path

from lesionscope_host.datasets.listing import Listing, Problem
from lesionscope_host.datasets.photo_files import PhotoFiles
from lesionscope_host.datasets.samples import SPLITS, DataError, Sample, split_named
from lesionscope_host.datasets.tables import find_header

__all__ = ["SPLITS", "DataError", "Sample", "read_datasets", "read_labels"]

LABELS = "labels.csv"
_IMAGE = ("image", "file", "filename", "file_name", "path", "image_path", "photo")
_LABEL = ("label", "diagnosis", "class")
_GROUP = ("group", "patient_id", "patient", "person_code", "lesion_id")


def read_labels(path: Path, listing: Listing, files: PhotoFiles) -> None:
    table = find_header(path, lambda header: bool(set(header) & set(_IMAGE) and set(header) & set(_LABEL)))
    if table is None:
        raise DataError(f"{path}: no header row names the columns 'image' and 'label'")
    if {"label", "outcome", "risk"} <= set(table.header):
        raise DataError(
            f"{path}: its labels are a model's results, not diagnoses; give the kiosk's ZIP export"
        )
    for row in table.rows():
        if not (typed := row.first(*_IMAGE)):
            raise DataError(f"{row.place}: the image is missing")
        if (image := files.find(typed, row.place)) is None:
            listing.problems[Problem.MISSING].append(f"{row.place}: there is no file {typed}")
            continue
        split = split_named(typed_split := row.first("split"))
        if typed_split and not split:
            raise DataError(f"{row.place}: the split {typed_split!r} is not one of {', '.join(SPLITS)}")
        mask = None
        if (typed_mask := row.first("mask")) and not (mask := files.find(typed_mask, row.place, mask=True)):
            listing.problems[Problem.BAD_MASK].append(f"{row.place}: there is no file {typed_mask}")
        # From the file as found, so that how its path was typed does not move a photo between splits.
        own_group = image.relative_to(files.folder) if image.is_relative_to(files.folder) else image
        group = next(filter(None, map(row.first, _GROUP)), own_group.as_posix())
        listing.add(image, row.first(*_LABEL), group, split, mask, row.cells, row.place)


def read_datasets(folders: Iterable[Path]) -> list[Sample]:
    """For data that must be complete: any missing file or label is an error. `loading.load` is lenient."""
    unique = dict.fromkeys(folder.resolve() for folder in folders)
    if len({folder.name for folder in unique}) < len(unique):
        raise DataError("two data folders have the same name; rename one, since results are kept by name")
    samples: list[Sample] = []
    for folder in unique:
        listing = Listing(folder.name, folder, LABELS)
        read_labels(folder / LABELS, listing, PhotoFiles(folder))
        faults = [fault for faults in listing.problems.values() for fault in faults]
        faults += [f"{listing.shown(image)} has no label" for image in sorted(listing.unlabelled)]
        if faults or not listing.samples:
            raise DataError(faults[0] if faults else f"{folder / LABELS}: lists no photos")
        samples += listing.samples.values()
    return samples
