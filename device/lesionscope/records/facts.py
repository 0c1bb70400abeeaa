"""What a report counts of one visit. It names nobody."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from lesionscope.causes import Cause
from lesionscope.records.record import Summary
from lesionscope.records.visit import StoredVisit
from lesionscope.screening.decision import VisitOutcome
from lesionscope.sites import SITES


class ModelFacts(Struct, frozen=True, array_like=True):
    """What one model made of the person's photos, in the views that it is validated on."""

    site: str
    model: str
    photos: int
    retakes: int
    flagged: bool
    unfamiliar: bool
    confirmed: bool | None  # whether a flagged spot's diagnosis needs care; None without one
    missed: bool | None  # None unless the person was cleared, drawn for review and judged


class Facts(Struct, frozen=True, array_like=True):
    sites: str  # joined by +
    age: str
    sex: str
    outcome: VisitOutcome  # as screened
    referred_later: bool  # by a diagnosis or a reviewer
    status: Literal["", "waiting", "missed", "declined", "closed", "attended", "treated"]
    days_to_attend: int | None
    diagnoses: tuple[tuple[str, str], ...]  # each with its site
    practice: bool
    models: tuple[ModelFacts, ...]


def need_care(records: Sequence[Summary]) -> list[Summary]:
    """Those whose confirmed diagnosis needs care."""
    return [record for record in records if SITES[record.site].needs_care(record.diagnosis)]


def model_facts(visit: StoredVisit, records: Sequence[Summary], opinion: str) -> tuple[ModelFacts, ...]:
    """A confirmed diagnosis overrules an opinion."""
    screened, found = visit.as_screened, []
    photos = [one for one in records if one.source != "none" and one.view in SITES[one.site].views]
    for site, model in sorted({(photo.site, photo.model) for photo in photos}):
        own = [photo for photo in photos if (photo.site, photo.model) == (site, model)]
        places = {(photo.spot, photo.view) for photo in own}
        grounds = [ground for ground in screened.grounds if (ground.spot, ground.view) in places]
        flagged = {ground.spot for ground in grounds if ground.cause is Cause.HIGH_RISK}
        missed = None
        if visit.sampled and screened.outcome == "no_warning_signs":
            missed = _needs_care(records, {photo.spot for photo in own})
            missed = {"refer": True, "no_visit": False}.get(opinion) if missed is None else missed
        retakes = sum(photo.outcome == "retake" for photo in own)
        unfamiliar = any(ground.cause is Cause.UNFAMILIAR for ground in grounds)
        confirmed = _needs_care(records, flagged)
        found.append(ModelFacts(site, model, len(own), retakes, bool(flagged), unfamiliar, confirmed, missed))
    return tuple(found)


def _needs_care(records: Sequence[Summary], spots: set[int | None]) -> bool | None:
    diagnosed = [record for record in records if record.spot in spots and record.diagnosis]
    return bool(need_care(diagnosed)) if diagnosed else None
