"""What a set of records says to a reader. It picks among outcomes already decided, and decides none."""

from dataclasses import dataclass
from itertools import groupby
from typing import Any

from lesionscope.causes import REASONS
from lesionscope.records.record import Record, Summary
from lesionscope.screening.second_opinion import OPINIONS
from lesionscope.web import words
from lesionscope.web.visit import TONGUE_VIEWS

_REASONS = {str(cause): sentence for cause, sentence in REASONS.items()}


@dataclass(frozen=True)
class Finding:
    """One spot or mouth."""

    records: list[Record]
    deciding: Record
    shown: dict[str, Record | None]  # the photo that stands for each view

    @property
    def measured(self) -> Record | None:
        return _riskiest([record for record in self.shown.values() if record])

    def second_opinion(self, referred: bool) -> dict[str, Any] | None:
        """The gravest of its photos'. Someone who is referred sees none that might keep them at home."""
        given = [second for record in self.records if (second := record.result.get("second_opinion"))]
        shown = ["refer"] if referred else OPINIONS
        return next((second for opinion in shown for second in given if second["opinion"] == opinion), None)

    @property
    def first_cause(self) -> Record:
        """What a clinician needs to know, where a retake only points back to it."""
        same = (record for record in self.records if tone(record) == tone(self.deciding))
        return next(same) if self.deciding.outcome == "refer" else self.deciding


@dataclass(frozen=True)
class Change:
    name: str
    value: float
    difference: float | None  # from the comparable photo before


def finding(records: list[Record]) -> Finding:
    """`records` are those of one spot, oldest first."""
    if records[0].site != "tongue":
        # Each photo's outcome took the ones before it into account.
        photos = [record for record in records if record.has_photo]
        worst = _riskiest(photos) if records[-1].outcome == "refer" else None
        return Finding(records, records[-1], {"": worst or (photos[-1] if photos else None)})
    shown = {view: _riskiest([record for record in records if record.view == view]) for view in TONGUE_VIEWS}
    # Of several referrals the first has the cause; the later ones only point back to it.
    referred = [record for record in records if record.outcome == "refer"]
    if referred:
        return Finding(records, max(referred, key=lambda record: record.urgent), shown)
    return Finding(records, max(reversed(records), key=lambda record: record.was_assessed), shown)


def findings(records: list[Record]) -> list[Finding]:
    """Those of a visit, oldest record first in; the most serious first out."""
    by_spot = groupby(sorted(records, key=lambda record: record.spot), key=lambda record: record.spot)
    found = [finding(list(of_spot)) for _, of_spot in by_spot]
    return sorted(found, key=lambda one: (not one.deciding.urgent, one.deciding.outcome != "refer"))


def tone(record: Summary) -> str:
    """A reassuring photo is no result until the questions are answered."""
    if record.outcome == "no_warning_signs" and not record.finished:
        return "unfinished"
    return "urgent" if record.urgent else record.outcome


def headline(record: Record) -> tuple[str, str]:
    """Its tone and its words. A tongue that was not seen from all sides gets no green light."""
    if tone(record) == "no_warning_signs" and record.not_screened:
        return "retake", words.PARTLY_SCREENED
    return tone(record), words.HEADLINES[tone(record)]


def reason(record: Record) -> str:
    """In English, to be translated. The stored sentence serves for a cause this release does not know."""
    if tone(record) == "unfinished":
        return words.NOT_ANSWERED
    if record.referred_by_worker and record.result["outcome"] != "refer":
        return words.REFERRED_BY_WORKER
    return _REASONS.get(record.result["cause"]) or str(record.result["reason"])


def yes_answers(record: Record) -> list[str]:
    return [words.QUESTIONS.get(name, name) for name, answer in record.answers.items() if answer == "yes"]


def plain_measurements(record: Record) -> list[tuple[str, str]]:
    """Each one's name and its level in words, both to be translated."""
    levels = record.result.get("measurement_levels") or {}
    return [
        (title, words.LEVELS[name][levels[name]])
        for name, title in words.MEASUREMENTS.items()
        if name in levels
    ]


def follow_up(records: list[Record]) -> list[tuple[Record, list[Change]]]:
    """Oldest first in, newest first out. Each photo is compared with the last like it of an earlier visit."""
    assessed = [record for record in reversed(records) if record.was_assessed]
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
