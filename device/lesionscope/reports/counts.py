"""A programme's counts, added up from one kiosk's tallies after another's."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

from lesionscope.records.facts import Facts
from lesionscope.records.tallies import Tally
from lesionscope.reports.monitoring import Monitor
from lesionscope.sites import SITES

COUNTS = (
    *("screened", "incomplete", "referred", "referred_later", "closed", "attended", "diagnosed", "cancers"),
    *("treated", "declined_storage"),
)


class Cell(NamedTuple):
    """Of people who declined storage, only the kiosk and month are known, and the rest is empty."""

    kiosk: str
    month: str
    site: str = ""
    age: str = ""
    sex: str = ""


@dataclass
class Counts:
    people: Counter[str] = field(default_factory=Counter)  # by the names in COUNTS
    days: Counter[int] = field(default_factory=Counter)  # people, by the days that they took to attend

    def add(self, other: "Counts") -> None:
        self.people.update(other.people)
        self.days.update(other.days)

    @property
    def median_days(self) -> float | None:
        if not (total := self.days.total()):
            return None
        days = sorted(self.days)
        reached = list(zip(days, accumulate(self.days[day] for day in days), strict=True))
        middle = ((total + 1) // 2, total // 2 + 1)
        return sum(next(day for day, people in reached if people >= place) for place in middle) / 2


class Report:
    """It keeps only the totals, so its memory does not grow with the number of visits."""

    def __init__(self) -> None:
        self.total, self.monitor, self.practice = Counts(), Monitor(), 0
        self.by: dict[str, dict[str, Counts]] = {name: defaultdict(Counts) for name in Cell._fields}
        self.diagnoses = Counter[tuple[str, str]]()  # people, by site and diagnosis

    def add(self, kiosk: str, tallies: Iterable[Tally]) -> dict[Cell, Counts]:
        """Returns this kiosk's counts in full detail."""
        alike = Counter[tuple[str, Facts | None]]()
        for tally in tallies:
            alike[tally.when[:7], tally.facts] += tally.people
        cells: dict[Cell, Counts] = defaultdict(Counts)
        for (month, facts), people in alike.items():
            if facts is None:
                cells[Cell(kiosk, month)].people["declined_storage"] += people
            elif facts.practice:
                self.practice += people
            else:
                self._count(cells[Cell(kiosk, month, facts.sites, facts.age, facts.sex)], facts, people)
                self.monitor.add(kiosk, month, facts.models, people)
        self.by["kiosk"].setdefault(kiosk, Counts())
        for cell, counts in cells.items():
            self.total.add(counts)
            for name, value in cell._asdict().items():
                if value or name == "kiosk":
                    self.by[name][value].add(counts)
        return dict(sorted(cells.items()))

    def _count(self, counts: Counts, facts: Facts, people: int) -> None:
        applies = {
            "screened": True,
            "incomplete": facts.outcome == "incomplete" and not facts.referred_later,
            "referred": facts.outcome == "refer" or facts.referred_later,
            "referred_later": facts.referred_later,
            "closed": facts.status == "closed",
            "attended": facts.status in ("attended", "treated"),
            "diagnosed": bool(facts.diagnoses),
            "cancers": any(name in SITES[site].cancers for site, name in facts.diagnoses),
            "treated": facts.status == "treated",
        }
        for name, does in applies.items():
            if does:
                counts.people[name] += people
        if facts.days_to_attend is not None:
            counts.days[facts.days_to_attend] += people
        for diagnosis in facts.diagnoses:
            self.diagnoses[diagnosis] += people
