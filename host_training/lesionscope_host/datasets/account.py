"""The account of what was not used, and why."""

from collections import defaultdict
from enum import StrEnum
from pathlib import Path


class Problem(StrEnum):
    MISSING = "Missing photos, left out"
    UNREADABLE = "Unreadable photos, left out"
    UNLABELLED = "Photos with no label, left out"
    OTHER_SITE = "Photos of another site, left out"
    COPY = "Second files of one photo, left out"
    CROSSES_SPLITS = "Photos whose group or near-duplicate is in a later split, left out"
    BAD_MASK = "Missing or unusable masks; their photos are kept"
    FULL_MASK = "Masks that cover their photo's whole edge, kept; check them"
    DUPLICATE = "Near-duplicates, kept to one split"
    CONFLICT = "Near-duplicates whose labels differ; check them"
    VALUE = "Values not understood, taken as not known"
    ROW = "Rows not used"
    TABLE = "Tables not read"
    FILE = "Other files not used"
    SKIPPED = "Folders not read"


class Account(defaultdict[Problem, list[str]]):
    """The notes on each kind of problem. A file is left out once, for the first reason."""

    def __init__(self) -> None:
        super().__init__(list)
        self.left_out: set[Path] = set()

    def leave_out(self, path: Path, problem: Problem, note: str) -> None:
        if path not in self.left_out:
            self.left_out.add(path)
            self[problem].append(note)
