"""One screened photo, as it is kept."""

import secrets
import unicodedata
from dataclasses import dataclass, field
from typing import Any

from lesionscope.records.database import timestamp
from lesionscope.sites import SITES

REFERRAL_STATUSES = ("waiting", "attended", "treated", "missed", "declined")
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
    """The form in which person codes are compared and text is searched."""
    return unicodedata.normalize("NFKC", text).casefold().strip()


@dataclass
class Summary:
    """What a list shows and filters on; each field is a column."""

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

    @property
    def has_photo(self) -> bool:
        return self.source != "none"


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
