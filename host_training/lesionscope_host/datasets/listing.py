"""What one data set lists, and what is wrong with it. Every layout's reader fills one of these."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import lru_cache
from pathlib import Path

from lesionscope_host.datasets.samples import DataError, Sample, fold
from lesionscope_host.datasets.tables import number_in
from lesionscope_host.datasets.taxonomy import label_named

# The columns that are kept, each with the names that publishers give it.
_KEPT_COLUMNS = {
    "age": ("age", "age_approx", "age_approximate"),
    "sex": ("sex", "gender"),
    "fitzpatrick": ("fitzpatrick", "fitspatrick", "skin_type"),
    "region": ("region", "localization", "anatom_site_general", "anatom_site_general_challenge"),
    "child": ("child",),
    "dark_skin": ("dark_skin",),
    "shows_tongue": ("shows_tongue",),
    "isic2016_label": ("isic2016_label",),
}


class Problem(StrEnum):
    MISSING = "Missing photos, left out"
    UNREADABLE = "Unreadable photos, left out"
    UNLABELLED = "Photos with no label, left out"
    BAD_MASK = "Missing or unusable masks; their photos are kept"
    DUPLICATE = "Near-duplicates, kept to one split"
    CONFLICT = "Near-duplicates whose labels differ; check them"
    CROSSES_SPLITS = "Photos whose group or near-duplicate is in a later split, left out"
    SKIPPED = "Folders not read"


Problems = defaultdict[Problem, list[str]]


@dataclass
class Listing:
    name: str
    folder: Path
    layout: str
    samples: dict[Path, Sample] = field(default_factory=dict)
    problems: Problems = field(default_factory=lambda: defaultdict(list))
    unlabelled: set[Path] = field(default_factory=set)

    def add(
        self,
        image: Path,
        label: str,
        group: str,
        split: str = "",
        mask: Path | None = None,
        cells: Mapping[str, str] | None = None,
        place: str = "",
    ) -> None:
        if not (label := label_named(label)):
            self.unlabelled.add(image)
            return
        sample = Sample(self.name, image, label, f"{self.name}/{fold(group)}", split, mask, kept(cells or {}))
        if self.samples.setdefault(image, sample) != sample:
            raise DataError(f"{place}: {image.name} is listed twice, with different values")

    def shown(self, path: Path) -> str:
        return f"{self.name}: {path.relative_to(self.folder) if path.is_relative_to(self.folder) else path}"


def kept(cells: Mapping[str, str]) -> Mapping[str, str]:
    values = (next((cells[n] for n in names if cells.get(n)), "") for names in _KEPT_COLUMNS.values())
    return _shared_columns(tuple(values))


@lru_cache(maxsize=20_000)
def _shared_columns(values: tuple[str, ...]) -> Mapping[str, str]:
    """Photos that agree on every column share one mapping, which keeps a large data set small."""
    columns = {name: value for name, value in zip(_KEPT_COLUMNS, values, strict=True) if value}
    for name in columns.keys() & {"age", "fitzpatrick"}:
        if (number := number_in(columns[name])) is not None:
            columns[name] = f"{number:g}"
    return columns
