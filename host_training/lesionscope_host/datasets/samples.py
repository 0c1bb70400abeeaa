"""One labelled photo, and the names that every layout shares."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from lesionscope.errors import LesionscopeError

SPLITS = ("train", "val", "test")
_SPLIT_SPELLINGS = {"training": "train", "valid": "val", "validation": "val", "testing": "test"}


class DataError(LesionscopeError):
    """A data set that cannot be used as it is."""


@dataclass(frozen=True, slots=True)
class Sample:
    dataset: str
    image: Path
    label: str
    group: str
    split: str  # empty where the data set gives none
    mask: Path | None = None
    columns: Mapping[str, str] = field(default_factory=dict, compare=False)  # age, sex and the like
    signature: bytes = field(default=b"", compare=False, repr=False)  # set once the photo has been read

    @property
    def shows_tongue(self) -> bool:
        return self.columns.get("shows_tongue", "") in ("1", "yes")


def fold(text: str) -> str:
    """The same for any letter case, and for accents as Windows or macOS stores them."""
    return unicodedata.normalize("NFKC", text).casefold()


def plain_name(typed: str) -> str:
    """`Basal-cell carcinoma` becomes `basal_cell_carcinoma`."""
    return "_".join(re.sub("[-_]", " ", fold(typed)).split())


def split_named(typed: str) -> str:
    """Empty if the word names no split."""
    name = plain_name(typed)
    return name if name in SPLITS else _SPLIT_SPELLINGS.get(name, "")
