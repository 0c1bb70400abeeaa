"""Read data sets that must be complete, without opening their photos."""

from collections.abc import Iterable
from pathlib import Path

from lesionscope_host.datasets.account import Problem
from lesionscope_host.datasets.columns import Wanted
from lesionscope_host.datasets.listing import Listing
from lesionscope_host.datasets.samples import SPLITS, DataError, Sample

__all__ = ["SPLITS", "DataError", "Sample", "read_datasets"]


def read_datasets(folders: Iterable[Path]) -> list[Sample]:
    """The rows of each folder's labels.csv. Any missing file or label is an error; `load` is lenient."""
    unique = dict.fromkeys(folder.resolve() for folder in folders)
    if len({folder.name for folder in unique}) < len(unique):
        raise DataError("two data folders have the same name; rename one, since results are kept by name")
    samples: list[Sample] = []
    for folder in unique:
        listing = Listing(folder, Wanted(), [folder / "labels.csv"])
        listing.name = folder.name
        listing.read()
        faults = listing.account[Problem.MISSING] + listing.account[Problem.BAD_MASK]
        faults += [f"{photo} has no label" for photo in listing.account[Problem.UNLABELLED]]
        if faults or not listing.samples:
            raise DataError(faults[0] if faults else f"{folder}: lists no photos")
        samples += listing.samples
    return samples
