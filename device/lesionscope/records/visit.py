"""One visit, as it is kept."""

import hashlib
from collections.abc import Sequence
from itertools import groupby

from msgspec import Struct

from lesionscope.causes import Cause
from lesionscope.records.record import Record, Summary
from lesionscope.screening.answers import ABOUT_THE_PERSON, merged, plain_answers
from lesionscope.screening.assessment import Model
from lesionscope.screening.decision import Evidence, SpotFacts, VisitDecision, decide
from lesionscope.sites import SITES


class Correction(Struct, frozen=True):
    """An answer that was changed. `spot` is None for one about the person."""

    at: str
    who: str
    spot: int | None
    name: str
    was: str
    now: str


class StoredVisit(Struct, frozen=True):
    """Its time, person code and worker are those of its records."""

    uid: str
    decision: VisitDecision
    intake: dict[str, str] = {}
    corrections: tuple[Correction, ...] = ()
    inferred: bool = False  # worked out from its records, after an upgrade or damage
    sampled: bool = False  # drawn for review, should the person be cleared
    screened: VisitDecision | None = None  # where a diagnosis or a reviewer has changed the decision since

    @property
    def as_screened(self) -> VisitDecision:
        return self.screened or self.decision

    @property
    def basis(self) -> str:
        """Changes with each new photo or ground, so that an opinion covers only what its reviewer saw."""
        grounds = sorted(f"{one.kind}:{one.spot}:{one.view}:{one.answer}" for one in self.as_screened.grounds)
        photos = sum(len(spot.photos) for spot in self.as_screened.spots)
        return hashlib.sha256(" ".join([str(photos), *grounds]).encode()).hexdigest()[:16]

    def gravest(self, records: Sequence[Summary]) -> Summary:
        """The record to open first: of the gravest spot, the one that first referred or else the last."""
        order = [spot.number for spot in self.decision.spots]
        return min(
            records,
            key=lambda one: (
                order.index(one.spot) if one.spot in order else len(order),
                (0, one.id) if one.outcome == "refer" else (1, -one.id),
            ),
        )


def inferred_visit(records: Sequence[Record]) -> StoredVisit:
    """For a visit of which only the records are known, oldest first. No referral among them is lost."""
    intake: dict[str, str] = {}
    spots = []
    unvalidated = {
        record.site
        for record in records
        if record.result.get("cause") == Cause.NOT_VALIDATED and record.view in SITES[record.site].views
    }
    for number, group in groupby(sorted(records, key=lambda one: one.spot), key=lambda one: one.spot):
        of_spot = list(group)
        spot = SpotFacts(number, of_spot[0].site, of_spot[0].region, answered=of_spot[-1].finished)
        for record in of_spot:
            given = plain_answers(record.answers)
            intake = merged(intake, {name: given.pop(name) for name in ABOUT_THE_PERSON if name in given})
            spot.answers = merged(spot.answers, given)
            spot.photos.append(_evidence(record, record.site in unvalidated))
            spot.referred_by_worker |= record.referred_by_worker
            if record.outcome == "refer":
                spot.standing = "urgent" if record.urgent else spot.standing or "refer"
        spots.append(spot)
    return StoredVisit(records[0].visit, decide(spots, intake), intake, inferred=True)


def _evidence(record: Record, unvalidated: bool) -> Evidence:
    """A record names only the first cause that applied, so a flag behind a reported sign cannot be seen."""
    groups = SITES[record.site].groups if unvalidated else ()
    model = Model(record.site, record.model, "", {}, (), True, groups)
    if record.outcome == "retake" or not record.was_assessed:
        return Evidence(record.view, model, Cause.NO_PHOTO if record.source == "none" else Cause.BLANK)
    cause = record.result.get("cause")
    return Evidence(
        record.view,
        model,
        flagged=cause == Cause.HIGH_RISK,
        unfamiliar=cause == Cause.UNFAMILIAR,
        second_opinion_refers=(record.result.get("second_opinion") or {}).get("opinion") == "refer",
    )
