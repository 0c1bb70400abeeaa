"""Which records a list or an export is about."""

from datetime import date
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from lesionscope.records.record import REFERRAL_STATUSES, fold
from lesionscope.shapes import plain
from lesionscope.sites import SITES

_CONDITIONS = {
    "q": "instr(search_text, :q)",
    "person": "person_key = :person",
    "visit": "visit = :visit",
    "site": "site = :site",
    "region": "region = :region",
    "outcome": "outcome = :outcome",
    "referral_status": "referral_status = :referral_status",
    "confirmed": "(diagnosis != '') = :confirmed",
    # The plus signs keep SQLite scanning by id, instead of sorting a wide range from the index.
    "since": "+taken_at >= :since",
    "until": "+taken_at < :until || 'U'",  # the time follows a T
    "before": "id < :before",
    "changed_after": "+revision > :changed_after",
}
_Text = Annotated[str, Meta(max_length=200)]
_Number = Annotated[int, Meta(ge=0, le=2**63 - 1)]


class Filters(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A misspelt filter is refused, since it must not quietly widen an export."""

    q: _Text | None = None
    person: _Text | None = None
    visit: _Text | None = None
    site: Literal[*SITES] | None = None  # type: ignore[valid-type]
    region: _Text | None = None
    outcome: Literal["refer", "no_warning_signs", "retake"] | None = None
    referral_status: Literal[REFERRAL_STATUSES] | None = None  # type: ignore[valid-type]
    confirmed: bool | None = None
    since: date | None = None
    until: date | None = None
    before: _Number | None = None
    changed_after: _Number | None = None

    def sql(self) -> tuple[str, dict[str, Any]]:
        values = plain(self)
        values |= {name: fold(values[name]) for name in ("q", "person") if name in values}
        return " AND ".join(_CONDITIONS[name] for name in values) or "1", values
