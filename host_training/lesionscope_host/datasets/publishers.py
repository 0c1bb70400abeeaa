"""What the public data sets mean by their tables, and the proof by which each is known."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from lesionscope_host.datasets.samples import DataError, fold, plain_name
from lesionscope_host.datasets.tables import Header, Table, read_tables

PH2_TABLE = "ph2_dataset.txt"
ISIC_ID = re.compile(r"isic_\d+\w*(\.\w+)?", re.IGNORECASE)
ISIC_2017_COLUMNS = {"image_id", "melanoma", "seborrheic_keratosis"}  # a row with no mark is a nevus
# Which site's photos each of ISIC's image types are. The others are no photos of one spot.
IMAGE_TYPES = {
    **{
        "dermoscopic": "dermoscopy",
        "clinical": "skin",
        "clinical:_close_up": "skin",
        "tbp_tile:_close_up": "skin",
    },
    **dict.fromkeys(
        ("clinical:_overview", "tbp_tile:_overview", "rcm:_macroscopic", "rcm:_tile", "rcm:_mosaic"), ""
    ),
}
_ISIC_NAMES = {
    "melanoma": "Melanoma, NOS|Melanoma in situ|Melanoma Invasive|Melanoma metastasis"
    "|Malignant melanocytic proliferations (Melanoma)",
    "squamous_cell_carcinoma": "Squamous cell carcinoma, NOS|Squamous cell carcinoma, Invasive"
    "|Squamous cell carcinoma in situ|Keratoacanthoma",
    "actinic_keratosis": "Solar or actinic keratosis",
    "benign_keratosis": "Solar lentigo|Lichen planus like keratosis|Lichenoid keratosis",
    "vascular_lesion": "Benign soft tissue proliferations - Vascular",
    "other_benign": "Benign|Lentigo NOS|Lentigo simplex|Cafe-au-lait macule",
    "other_malignant": "Malignant",
    "indeterminate": "Atypical melanocytic proliferation|AIMP|Indeterminate/benign|Indeterminate/malignant",
}
_MILK_CODES = {"sccka": "squamous_cell_carcinoma", "mal_oth": "other_malignant"}
_MILK_CODES |= {"ben_oth": "other_benign", "inf": "other_benign"}
_PH2_LABELS = {"0": "nevus", "1": "nevus", "2": "melanoma", "": ""}
_ISIC_2016_ROW = re.compile(r"isic_\d+\|((benign|malignant)|[01]([.,]0+)?)\|*")


class Layout(NamedTuple):
    name: str = ""  # of the data set; empty where the folder names it
    title: str = ""
    proofs: tuple[str, ...] = ()  # columns that, all together, only this publisher's tables have
    labels: Mapping[str, str] = {}  # its own words for diagnoses
    columns: Mapping[str, str] = {}  # a role for columns that could mean anything elsewhere


ISIC = Layout(
    "isic",
    "ISIC",
    ("isic_id", "image_name benign_malignant"),
    {plain_name(name): label for label, names in _ISIC_NAMES.items() for name in names.split("|")},
    {"hierarchy": r"(diagnosis|iddx)[123]"},
)
ROBOFLOW = Layout(title="Roboflow")
WATERLOO = Layout("waterloo", "Waterloo")
_LAYOUTS = (
    Layout("ham10000", "HAM10000", ("lesion_id image_id dx",)),
    Layout("pad_ufes_20", "PAD-UFES-20", ("img_id diagnostic",)),
    Layout("ph2", "PH2", ("ph2_name",), columns={"photo": "ph2name"}),
    Layout(
        "milk10k",
        "MILK10k",
        ("lesion_id sccka ben_oth mal_oth inf", "lesion_id isic_id skin_tone_class"),
        _MILK_CODES,
        {"region": "site"},
    ),
    ISIC,
)


def layout_of(table: Table) -> Layout:
    """The layout that the header proves, or else a plain one."""
    if fold(table.path.name) == "_classes.csv":
        return ROBOFLOW
    header = set(table.header)
    return next(
        (each for each in _LAYOUTS for proof in each.proofs if set(proof.split()) <= header), Layout()
    )


def tables_at(path: Path, rate: Callable[[Header], int]) -> list[Table]:
    """As `read_tables`, but PH2's table and ISIC 2016's, which have no usable header, are given one."""
    if fold(path.name) == PH2_TABLE:
        return [Table(path, str(path), ("ph2_name", "diagnosis"), lambda: _ph2_rows(path))]
    is_2016 = bool(re.search("2016.*ground_?truth", fold(path.name)))
    tables = read_tables(
        path, lambda row: rate(row) + (is_2016 and bool(_ISIC_2016_ROW.fullmatch("|".join(row))))
    )
    # Only in 2016 was every malignant lesion a melanoma, and under any other name a 1 could mean anything.
    if (row := _ISIC_2016_ROW.fullmatch("|".join(tables[0].header))) and (is_2016 or row[2]):
        tables[0] = replace(tables[0], header=("isic_id", "malignant_2016" if is_2016 else "malignant"))
    return tables


def _ph2_rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    """The table is ruled with `||` and is in Latin-1. Its header and legend have no IMD number."""
    for number, line in enumerate(path.read_text(encoding="latin-1").splitlines(), start=1):
        cells = [cell.strip() for cell in line.strip().removeprefix("||").split("||")]
        if re.fullmatch(r"imd\d+", fold(cells[0])):
            if len(cells) < 3 or cells[2] not in _PH2_LABELS:
                raise DataError(f"{path}, line {number}: the third column's diagnosis must be 0, 1 or 2")
            yield number, [cells[0], _PH2_LABELS[cells[2]]]


def is_waterloo(folder: Path) -> bool:
    inside = {(plain_name(path.parent.name), fold(path.name)) for path in folder.glob("*[aA]/[dD]*")}
    return any(("notmelanoma", source) in inside for source in ("dermis", "dermquest"))


def family_of(photo: Path, layout: Layout) -> str:
    """The group that a photo's path from its folder proves, if any."""
    if layout is WATERLOO and (case := re.match(r"[^\W\d]*\d+|.*", photo.stem)):
        return "_".join([*photo.parent.parts, case[0]])  # LMM2, LMM2_2 and LMM2a show one lesion
    if source := re.fullmatch(r"(.+)\.rf\.[0-9a-f]+", photo.stem):
        return source[1]  # Roboflow's augmented copies of one photo
    return photo.stem if layout.name else ""
