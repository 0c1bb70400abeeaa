"""A specialist's look at the photos: the queue of cases, and the opinions on them."""

from dataclasses import dataclass
from datetime import date
from itertools import islice
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from lesionscope.records.database import Database
from lesionscope.records.filters import Filters
from lesionscope.records.personal_text import MAX_NOTE, one_line
from lesionscope.records.record import UID, Record, new_uid
from lesionscope.records.referral import OPINIONS, Event
from lesionscope.records.standing import Standing
from lesionscope.records.store import Store
from lesionscope.records.visit_tables import VisitTables

_MOST_EARLIER = 8  # photos in one case
type Taken = Literal["added", "repeated", "erased", "changed", "not_closable"]


class Opinion(Struct, frozen=True):
    """What a reviewer says of a case. `basis` is the case's, as they saw it."""

    visit: str
    basis: str
    opinion: Literal[OPINIONS]  # type: ignore[valid-type]
    note: str = ""
    day: date | None = None  # if it was given on another day than it arrives
    uid: Annotated[str, Meta(pattern=rf"^{UID}\Z")] = field(default_factory=new_uid)


@dataclass(frozen=True)
class Case:
    """A visit with its records, oldest first, and the person's earlier photos of the same regions."""

    standing: Standing
    records: list[Record]
    earlier: list[Record]

    @property
    def photos(self) -> list[Record]:
        return [record for record in (*self.records, *self.earlier) if record.has_photo]


class Reviews:
    def __init__(self, database: Database, store: Store) -> None:
        self._database, self._store, self._visits = database, store, VisitTables(database.query)

    def waiting(self) -> int:
        return int(self._database.query("SELECT count(*) FROM standings WHERE queued IS NOT NULL")[0][0])

    def queue(self, limit: int, skip: int = 0) -> list[str]:
        """The visits that wait: urgent ones first, and then the oldest."""
        sql = "SELECT visit FROM standings WHERE queued IS NOT NULL ORDER BY queued, number LIMIT ? OFFSET ?"
        return [visit for (visit,) in self._database.query(sql, (limit, skip))]

    def case(self, visit: str) -> Case | None:
        """None unless it is in the queue or has been reviewed: a reviewer sees nobody else."""
        standing = self._store.standing(visit)
        queued = self._database.query("SELECT 1 FROM standings WHERE visit = ? AND queued >= 0", (visit,))
        if standing is None or not (queued or standing.review):
            return None
        first, places = standing.records[0], _places(standing)
        before = self._store.records(Filters(person=first.person_code, before=first.id))
        earlier = (one for one in before if one.has_photo and (one.site, one.region) in places)
        records = list(self._store.records(Filters(visit=visit)))[::-1]
        return Case(standing, records, list(islice(earlier, _MOST_EARLIER if first.person_code else 0)))

    def take(self, given: Opinion, who: str) -> Taken:
        """Stores an opinion, or says why not. One that asks for a visit is never refused as out of date."""
        note = one_line("note", given.note, MAX_NOTE)
        with self._database.transaction():
            standing = self._store.standing(given.visit)
            if standing is None:
                return "erased"
            if any(event.uid == given.uid for event in standing.events):
                return "repeated"
            if given.opinion != "refer" and given.basis != standing.basis:
                return "changed"
            if given.opinion == "no_visit" and not standing.may_be_closed:
                return "not_closable"
            self._add(standing, given.opinion, who, given.day, given.uid, note)
            # This visit brought the photo that was asked for, so the opinion answers that one too.
            asking = self._store.standing(self._visits.asked_for_photo(given.visit) or "")
            answers_it = asking and _places(asking) <= _places(standing)
            if asking and answers_it and (given.opinion == "refer" or asking.may_be_closed):
                self._add(asking, given.opinion, who, given.day, new_uid(), "")
        return "added"

    def _add(self, standing: Standing, opinion: str, who: str, day: date | None, uid: str, note: str) -> None:
        visit, on = standing.visit.uid, str(day or "")
        event = Event(visit, "reviewed", who, "", None, opinion, uid=uid, day=on, basis=standing.basis)
        self._store.add_event(event, note)


def _places(standing: Standing) -> set[tuple[str, str]]:
    return {(record.site, record.region) for record in standing.records}
