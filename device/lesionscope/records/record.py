"""One screened photo, as it is kept."""

import json
import re
import secrets
import sqlite3
import unicodedata
from dataclasses import dataclass, field, fields
from typing import Any

from lesionscope.causes import ONLY_THIS_PHOTO
from lesionscope.records.encryption.sealing import SEALED_TEXT
from lesionscope.records.timestamps import timestamp
from lesionscope.sites import SITES

REFERRAL_STATUSES = ("waiting", "attended", "treated", "missed", "declined")
CLOSED = "closed"  # a status that only a reviewer's opinion gives
DIAGNOSES = {name: tuple(site.diagnoses) for name, site in SITES.items()}
UID = "[0-9a-f]{24}"
LOST_CAUSE = "details_lost"
# What stands in for the details of a record whose summary alone could be read from a damaged database.
LOST_DETAILS: dict[str, Any] = {
    "result": {
        "outcome": None,
        "cause": LOST_CAUSE,
        "reason": "The details of this record were lost when the database was damaged.",
        "risk": None,
        "measurements": {},
    }
}


def new_uid() -> str:
    return secrets.token_hex(12)


def fold(text: str) -> str:
    """The form in which person codes and names are compared."""
    return unicodedata.normalize("NFKC", text).casefold().strip()


def searchable(text: str) -> str:
    """The form in which text is searched: also without accents, and with single spaces."""
    return " ".join(re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", fold(text))).split())


def search_text(person_code: str, stored_note: str) -> str:
    """What a search looks through. A note that is sealed stays so."""
    note = stored_note if SEALED_TEXT.fullmatch(stored_note) else searchable(stored_note)
    return f"{searchable(person_code)}\n{note}"


def near_key(code: str) -> str:
    """What two codes share if they may be one person's, typed in two ways."""
    return "".join(letter for letter in searchable(code) if unicodedata.category(letter)[0] in "LMN")


@dataclass
class Summary:
    """What a list of records shows and filters on."""

    visit: str
    spot: int  # photos of one spot or mouth in a visit share it
    site: str
    region: str
    source: str  # pi, usb, folder, practice, upload, or none for a screening without a photo
    view: str = ""  # of the tongue
    person_code: str = ""
    operator: str = ""
    outcome: str = ""
    urgent: bool = False
    finished: bool = True  # false until the questions are answered, when the outcome may still change
    model: str = ""
    diagnosis: str = ""
    referral_status: str = ""
    taken_at: str = field(default_factory=timestamp)
    uid: str = field(default_factory=new_uid)  # names the photo; unlike `id`, unique across kiosks
    id: int = 0  # the sequence number; 0 while not stored
    revision: int = 0
    spot_uid: str = ""  # names the spot across the person's visits
    photo_missing: bool = False  # there was no room for it
    # These two are read from the visit's decision. Every other field is a column.
    visit_outcome: str = ""
    grounds: list[dict[str, Any]] = field(default_factory=list)

    @property
    def has_photo(self) -> bool:
        return self.source != "none" and not self.photo_missing


@dataclass
class Record(Summary):
    result: dict[str, Any] = field(default_factory=dict)
    answers: dict[str, str] = field(default_factory=dict)
    photo_size: list[int] | None = None
    diameter_mm: float | None = None
    not_screened: list[str] = field(default_factory=list)  # views of the tongue with no usable photo
    referred_by_worker: bool = False
    note: str = ""

    @property
    def was_assessed(self) -> bool:
        """Whether there was a photo good enough to be given a risk."""
        return self.result.get("risk") is not None

    @property
    def reason(self) -> str:
        """In English. Only someone whose whole visit was cleared is told when to come back."""
        only_this = self.result.get("outcome") == "no_warning_signs" != self.visit_outcome
        return ONLY_THIS_PHOTO if only_this else str(self.result.get("reason", ""))


_SUMMARY = tuple(one.name for one in fields(Summary))
COLUMNS = tuple(name for name in _SUMMARY if name not in ("visit_outcome", "grounds"))
DETAILS = tuple(one.name for one in fields(Record) if one.name not in _SUMMARY)


def read_summary(row: sqlite3.Row) -> Summary:
    """From a row of `records` alone, so without its visit's decision."""
    summary = Summary(*(row[name] for name in COLUMNS))
    summary.urgent, summary.finished = bool(summary.urgent), bool(summary.finished)
    summary.photo_missing = bool(summary.photo_missing)
    return summary


def read_record(row: sqlite3.Row) -> Record:
    """From a row of `records` joined with `details`."""
    return Record(**vars(read_summary(row)), **json.loads(row["json"]))
