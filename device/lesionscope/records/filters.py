"""Which records a list or an export is about."""

from datetime import date
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from lesionscope.records.record import REFERRAL_STATUSES, fold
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
_LARGEST_ID = 2**63 - 1


class Filters(BaseModel):
    # A misspelt filter must not quietly widen an export.
    model_config = ConfigDict(extra="forbid", frozen=True)

    q: str | None = Field(default=None, max_length=200)
    person: str | None = Field(default=None, max_length=200)
    visit: str | None = Field(default=None, max_length=200)
    site: Literal[SITES] | None = None  # type: ignore[valid-type]
    region: str | None = Field(default=None, max_length=200)
    outcome: Literal["refer", "no_warning_signs", "retake"] | None = None
    referral_status: Literal[REFERRAL_STATUSES] | None = None  # type: ignore[valid-type]
    confirmed: bool | None = None
    since: date | None = None
    until: date | None = None
    before: int | None = Field(default=None, ge=0, le=_LARGEST_ID)
    changed_after: int | None = Field(default=None, ge=0, le=_LARGEST_ID)

    def sql(self) -> tuple[str, dict[str, Any]]:
        values = self.model_dump(mode="json", exclude_none=True)
        values |= {name: fold(values[name]) for name in ("q", "person") if name in values}
        return " AND ".join(_CONDITIONS[name] for name in values) or "1", values
