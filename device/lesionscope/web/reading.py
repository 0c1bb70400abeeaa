"""A visit's stored decision, arranged for a reader. Nothing here decides anything."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from lesionscope.causes import REASONS
from lesionscope.records.record import Record, Summary
from lesionscope.records.visit import StoredVisit
from lesionscope.screening.decision import Ground, SpotDecision, VisitDecision
from lesionscope.screening.second_opinion import OPINIONS
from lesionscope.sites import SITES
from lesionscope.web import words

_REASONS = {str(cause): sentence for cause, sentence in REASONS.items()}


@dataclass(frozen=True)
class SpotReport:
    """One spot or mouth, with its records oldest first. Some may have been erased."""

    decision: SpotDecision
    grounds: list[Ground]
    records: list[Record]

    @property
    def shown(self) -> dict[str, Record | None]:
        """The photo that stands for each view: of a referred spot the riskiest, and otherwise the last."""
        shown = {}
        asked = {*self.decision.missing_views, *(record.view for record in self.records)}
        for view in SITES[self.decision.site].views_with(asked):
            photos = [record for record in self.records if record.view == view and record.source != "none"]
            riskiest = _riskiest(photos) if self.decision.outcome == "refer" else None
            shown[view] = riskiest or (photos[-1] if photos else None)
        return shown

    @property
    def measured(self) -> Record | None:
        return _riskiest([record for record in self.shown.values() if record])

    @property
    def advice(self) -> str:
        """Why the last photo of a missing view was no use, to be translated."""
        last = (record for view in self.decision.missing_views if (record := self.shown[view]))
        return next((reason(record) for record in last if record.outcome == "retake"), "")

    def second_opinion(self, referred: bool) -> dict[str, Any] | None:
        """The gravest of its photos'. Someone who is referred sees none that might keep them at home."""
        given = [second for record in self.records if (second := record.result.get("second_opinion"))]
        shown = ["refer"] if referred else OPINIONS
        return next((second for opinion in shown for second in given if second["opinion"] == opinion), None)

    def unknown(self, visit: StoredVisit) -> list[str]:
        """Its own questions that were answered "don't know"."""
        answers = self.records[-1].answers if self.records else {}
        return [name for name, answer in answers.items() if answer == "unknown" and name not in visit.intake]


@dataclass(frozen=True)
class Change:
    name: str
    value: float
    difference: float | None  # from the comparable photo before


def spot_reports(decision: VisitDecision, records: Sequence[Record]) -> dict[int, SpotReport]:
    """By number, the gravest first."""
    return {
        spot.number: SpotReport(
            spot,
            decision.grounds_of(spot.number),
            [record for record in records if record.spot == spot.number],
        )
        for spot in decision.spots
    }


def tone(decision: VisitDecision) -> str:
    """The visit's colour and headline."""
    return "urgent" if decision.urgent else decision.outcome


def photo_tone(record: Summary) -> str:
    """A photo is green only if its whole visit is."""
    if record.outcome == "no_warning_signs" != record.visit_outcome:
        return "not_flagged"
    return "urgent" if record.urgent else record.outcome


def reason(record: Record) -> str:
    """Of one photo, to be translated. The stored sentence serves for a cause this release does not know."""
    if record.referred_by_worker and record.result["outcome"] != "refer":
        return words.REFERRED_BY_WORKER
    if record.result["outcome"] == "no_warning_signs" != record.visit_outcome:
        return record.reason
    return _REASONS.get(record.result["cause"]) or record.reason


def headline_reason(decision: VisitDecision, site: str) -> str:
    """For the person, to be translated: the gravest ground, or when someone who is cleared should return."""
    if not decision.grounds:
        return REASONS[SITES[site].cleared] if decision.outcome == "no_warning_signs" else ""
    cause = decision.grounds[0].cause
    return REASONS[cause] if cause else words.REFERRED_BY_WORKER


def is_worth_showing(record: Record) -> bool:
    """A further view may have no risk and still be what a clinician should see."""
    return record.was_assessed or (
        record.view in SITES[record.site].further_views and record.outcome == "refer"
    )


def plain_measurements(record: Record) -> list[tuple[str, str]]:
    """Each one's name and its level in words, both to be translated."""
    levels = record.result.get("measurement_levels") or {}
    return [
        (title, words.LEVELS[name][levels[name]])
        for name, title in words.MEASUREMENTS.items()
        if name in levels
    ]


def follow_up(records: Sequence[Record]) -> list[tuple[Record, list[Change]]]:
    """One spot's photos, oldest first in. Out, view by view and the newest first, each with its changes.

    A photo is compared with the last of the same view in an earlier visit.
    """
    assessed = [record for record in reversed(records) if record.was_assessed]
    assessed.sort(key=lambda record: [*SITES[record.site].all_views, record.view].index(record.view))
    columns = []
    for position, record in enumerate(assessed):
        comparable = (other for other in assessed[position:] if _comparable(record, other))
        before = next(map(_values, comparable), {})
        changes = [
            Change(name, value, value - before[name] if name in before else None)
            for name, value in _values(record).items()
        ]
        columns.append((record, changes))
    return columns


def _comparable(one: Record, other: Record) -> bool:
    both_real_or_drawn = (one.source == "practice") == (other.source == "practice")
    return (
        one.visit != other.visit and (one.site, one.view) == (other.site, other.view) and both_real_or_drawn
    )


def _values(record: Record) -> dict[str, float]:
    measured = record.result["measurements"]
    diameter = {} if record.diameter_mm is None else {"diameter_mm": record.diameter_mm}
    return {name: measured[name] for name in words.MEASUREMENTS if name in measured} | diameter


def _riskiest(records: list[Record]) -> Record | None:
    return max(
        (record for record in records if record.was_assessed),
        key=lambda record: record.result["risk"],
        default=None,
    )
