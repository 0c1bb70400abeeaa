"""Where a visit stands now: all that follows from its screening, its diagnoses and its events."""

from collections.abc import Sequence
from datetime import date, timedelta
from functools import cached_property

from msgspec.structs import replace

from lesionscope.records.facts import Facts, model_facts, need_care
from lesionscope.records.record import CLOSED, Summary
from lesionscope.records.referral import NOT_SEEN, Event, least_advanced, opinion_of, status_of
from lesionscope.records.visit import StoredVisit
from lesionscope.screening.answers import age_band
from lesionscope.screening.decision import GROUND_KINDS, with_findings
from lesionscope.sites import SITES

# Of a referral, the most pressing first: to be brought to care; to be told that no visit is needed;
# seen, but without a diagnosis; nothing left to do.
STAGES = ("due", "to_tell", "seen", "done")
DAYS_TO_ATTEND = 14  # as the slip says; an urgent referral is due on its day


class Standing:
    """Pure. `records` and `events` are the visit's, oldest first."""

    def __init__(self, visit: StoredVisit, records: Sequence[Summary], events: Sequence[Event]) -> None:
        self.records, self.events, self.basis = records, events, visit.basis
        self.review = opinion_of(events, self.basis)
        self.opinion = self.review.detail if self.review else ""
        screened, self._ill = visit.as_screened, need_care(records)
        ill_spots = {record.spot for record in self._ill}
        self.decision = with_findings(screened, ill_spots, self.opinion == "refer")
        changed = self.decision != screened
        self.visit = replace(visit, decision=self.decision, screened=screened if changed else None)
        closing = self.review if self.opinion == "no_visit" and self.may_be_closed else None
        self.statuses = {one.id: status_of(one, events, self._recalled(one.spot), closing) for one in records}
        waits = "waiting" if self.decision.outcome == "refer" else ""
        self.status = least_advanced(self.statuses.values()) or waits

    @property
    def may_be_closed(self) -> bool:
        """By a reviewer, whose opinion outweighs neither an urgent sign nor a confirmed diagnosis."""
        return not (self.decision.urgent or self._ill)

    @property
    def has_cancer(self) -> bool:
        return any(record.diagnosis in SITES[record.site].cancers for record in self._ill)

    @property
    def day(self) -> str:
        return self.records[0].taken_at[:10]

    @property
    def gravest(self) -> Summary:
        return self.visit.gravest(self.records)

    @cached_property
    def stage(self) -> str | None:
        """One of STAGES, or None for someone who was never asked to come."""
        if self.decision.outcome != "refer" and self.opinion != "another_photo":
            return None
        diagnosed = any(record.diagnosis for record in self.records)
        if self.status in ("waiting", "missed") or (self.has_cancer and self.status != "treated"):
            return "due"
        if self.status == CLOSED and self.review:
            since = self.events[self.events.index(self.review) :]
            return "done" if any(one.detail == "reached" for one in since) else "to_tell"
        return "seen" if self.status == "attended" and not diagnosed else "done"

    @property
    def gravity(self) -> int:
        """0 is the gravest."""
        ranks = [ground.rank for ground in self.decision.grounds]
        if self.has_cancer:
            ranks.append(GROUND_KINDS.index("diagnosis"))
        elif self.opinion == "refer":
            ranks.append(GROUND_KINDS.index("reviewer"))
        return min(ranks, default=len(GROUND_KINDS))

    @cached_property
    def referred_on(self) -> date:
        """The day of the visit, or of the finding that called back someone who was not referred at it."""
        days = []
        if self.visit.as_screened.outcome != "refer":
            ill = {(record.uid, record.diagnosis) for record in self._ill}
            days = [
                event.happened_on
                for event in self.events
                if (event.record, event.detail) in ill
                or (event == self.review and self.opinion != "no_visit")
            ]
        return date.fromisoformat(max(self.day, min(days, default="")))

    @property
    def due(self) -> date:
        return self.referred_on + timedelta(0 if self.decision.urgent else DAYS_TO_ATTEND)

    def awaits_review(self, photo_was_asked_for: bool) -> bool:
        """`photo_was_asked_for`: at the person's visit before this one."""
        if self.review or not any(record.has_photo for record in self.records):
            return False
        if any(record.diagnosis for record in self.records):
            return False
        if self.decision.outcome == "refer":
            return self.status in NOT_SEEN
        return photo_was_asked_for or (self.visit.sampled and self.decision.outcome == "no_warning_signs")

    @property
    def facts(self) -> Facts:
        visit, records = self.visit, self.records
        referred = self.decision.outcome == "refer"
        return Facts(
            "+".join(site for site in SITES if any(spot.site == site for spot in self.decision.spots)),
            age_band(visit.intake),
            visit.intake.get("sex", "unknown"),
            visit.as_screened.outcome,
            referred and visit.as_screened.outcome != "refer",
            self.status if referred else "",  # type: ignore[arg-type]
            self._days_to_attend() if referred and self.status in ("attended", "treated") else None,
            tuple(sorted({(record.site, record.diagnosis) for record in records if record.diagnosis})),
            any(record.source == "practice" for record in records),
            model_facts(visit, records, self.opinion),
        )

    def _recalled(self, spot: int) -> int | None:
        """What was done before a spot's diagnosis was done for the other spots."""
        if self.opinion in ("refer", "another_photo") and self.visit.as_screened.outcome != "refer":
            return 0
        ill = {(record.uid, record.diagnosis) for record in self._ill if record.spot == spot}
        # A diagnosis from before events were kept calls the visit back, but leaves its records as they were.
        events = enumerate(self.events)
        return next((place for place, one in events if one.at and (one.record, one.detail) in ill), None)

    def _days_to_attend(self) -> int | None:
        """To the first attendance that was not taken back."""
        day = ""
        for event in self.events:
            if event.kind in ("reopened", "withdrawn", "missed", "declined"):
                day = ""
            elif event.kind == "attended":
                day = day or event.happened_on
        return max(0, (date.fromisoformat(day) - self.referred_on).days) if day else None
