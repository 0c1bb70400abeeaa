"""Records as rows of a labels.csv, for the ZIP export and for a host that pulls them."""

import hashlib

from lesionscope.records.record import Record, Summary, fold

_ABOUT_THE_PERSON = ("child", "dark_skin", "age", "fitzpatrick", "sex")
LABEL_COLUMNS = ("image", "label", "group", "region", *_ABOUT_THE_PERSON)


def image_path(record: Summary) -> str:
    """Within the folder of its site."""
    return f"images/{record.uid}.jpg"


def person_of(record: Summary) -> str:
    return fold(record.person_code) or record.visit


def label_row(record: Record) -> dict[str, str]:
    """A person's photos share a group, so that they stay on one side of a split."""
    return {
        "image": image_path(record),
        "label": record.diagnosis,
        "group": "p" + hashlib.sha256(person_of(record).encode()).hexdigest()[:16],
        "region": record.region,
    } | {name: record.answers.get(name, "").replace("unknown", "") for name in _ABOUT_THE_PERSON}
