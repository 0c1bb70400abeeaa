"""Which records a list or an export is about."""

from copy import replace
from datetime import date
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from lesionscope.records.record import CLOSED, REFERRAL_STATUSES, fold, searchable
from lesionscope.screening.decision import VisitOutcome
from lesionscope.shapes import plain
from lesionscope.sites import SITES

_CONDITIONS = {
    "q": "instr(iif(instr(search_text, char(2)), opened(search_text), search_text), :q)",
    "person": "person_key = :person",
    "visit": "records.visit = :visit",
    "spot_uid": "spot_uid = :spot_uid",
    "site": "site = :site",
    "region": "region = :region",
    "outcome": "outcome = :outcome",
    "referral_status": "referral_status = :referral_status",
    "confirmed": "(diagnosis != '') = :confirmed",
    # The plus signs keep SQLite scanning by id, instead of sorting a wide range from the index.
    "since": "+taken_at >= :since",
    "until": "+taken_at < :until || 'U'",  # the time follows a T
    "before": "records.id < :before",
    "changed_after": "+revision > :changed_after",
}
_OF_THE_VISIT = {"visit_outcome": "visits.outcome = :visit_outcome", "urgent": "visits.urgent = :urgent"}
_Text = Annotated[str, Meta(max_length=200)]
_Number = Annotated[int, Meta(ge=0, le=2**63 - 1)]


class Filters(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A misspelt filter is refused, since it must not quietly widen an export."""

    q: _Text | None = None
    person: _Text | None = None
    visit: _Text | None = None
    spot_uid: _Text | None = None
    visit_outcome: VisitOutcome | None = None
    urgent: bool | None = None  # of the visit
    site: Literal[*SITES] | None = None  # type: ignore[valid-type]
    region: _Text | None = None
    outcome: Literal["refer", "no_warning_signs", "retake"] | None = None
    referral_status: Literal[*REFERRAL_STATUSES, CLOSED] | None = None  # type: ignore[valid-type]
    confirmed: bool | None = None
    since: date | None = None
    until: date | None = None
    before: _Number | None = None
    changed_after: _Number | None = None

    def sql(self) -> tuple[str, dict[str, Any]]:
        """A condition on `records`, and its values."""
        of_record, of_visit, values = self._conditions()
        if of_visit:
            of_record.append(
                f"EXISTS (SELECT 1 FROM visits WHERE id = visit_id AND {' AND '.join(of_visit)})"
            )
        return " AND ".join(of_record) or "1", values

    def visit_queries(self) -> tuple[list[str], dict[str, Any]]:
        """Each gives a JSON array of visits' numbers, and a visit matches if all do. `before` is left out."""
        of_record, of_visit, values = replace(self, before=None)._conditions()
        queries = []
        if of_record:
            queries.append(f"SELECT json_group_array(visit_id) FROM records WHERE {' AND '.join(of_record)}")
        if of_visit:
            queries.append(f"SELECT json_group_array(id) FROM visits WHERE {' AND '.join(of_visit)}")
        return queries, values

    def _conditions(self) -> tuple[list[str], list[str], dict[str, Any]]:
        values = plain(self)
        values |= {
            name: form(values[name]) for name, form in (("q", searchable), ("person", fold)) if name in values
        }
        of_record, of_visit = (
            [table[name] for name in values if name in table] for table in (_CONDITIONS, _OF_THE_VISIT)
        )
        return of_record, of_visit, values
