"""Getting referred people to care: the list of them, and what is entered about each."""

from collections.abc import Mapping
from datetime import date
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from lesionscope.records.database import Database
from lesionscope.records.personal_text import MAX_NOTE, one_line
from lesionscope.records.record import CLOSED, UID, near_key, new_uid
from lesionscope.records.referral import CONTACT_RESULTS, NOT_SEEN, Event
from lesionscope.records.standing import STAGES, Standing
from lesionscope.records.store import Store
from lesionscope.shapes import ShapeError

# The statuses that each kind of entry applies to, so that a late entry takes no progress back.
_APPLIES_TO = {
    "attended": (*NOT_SEEN, CLOSED),
    "missed": NOT_SEEN,
    "declined": NOT_SEEN,
    "treated": (*NOT_SEEN, CLOSED, "attended"),
    "reopened": ("missed", "declined", CLOSED, "attended", "treated"),
}


class Entry(Struct, frozen=True):
    """A contact attempt's result, or a new status. A form that is sent twice has one uid."""

    what: Literal[*CONTACT_RESULTS, *_APPLIES_TO]  # type: ignore[valid-type]
    day: date | None = None
    note: str = ""
    uid: Annotated[str, Meta(pattern=rf"^{UID}\Z")] = field(default_factory=new_uid)


def possible_entries(standing: Standing) -> list[str]:
    """The changes of status that this referral can take."""
    return [kind for kind, statuses in _APPLIES_TO.items() if standing.status in statuses]


class FollowUp:
    def __init__(self, database: Database, store: Store) -> None:
        self._database, self._store = database, store

    def people(self, stage: str, limit: int, skip: int = 0, code: str = "") -> tuple[list[Standing], int]:
        """Each person's most pressing referral, the gravest and most overdue first, and how many there are.

        `code` is part of a person code.
        """
        values = {"stage": STAGES.index(stage), "q": near_key(code), "limit": limit, "skip": skip}
        where = "FROM people WHERE stage = :stage" + (" AND instr(near_key, :q)" if values["q"] else "")
        sql = f"SELECT visit {where} ORDER BY gravity, due, id LIMIT :limit OFFSET :skip"
        found = (self._store.standing(visit) for (visit,) in self._database.query(sql, values))
        return list(filter(None, found)), self._database.query(f"SELECT count(*) {where}", values)[0][0]

    def visits_of_person(self, visit: str) -> list[Standing]:
        """All the visits of this visit's person, newest first."""
        sql = (
            "SELECT uid FROM visits WHERE person = (SELECT person FROM visits WHERE uid = ?) ORDER BY id DESC"
        )
        return list(
            filter(None, (self._store.standing(uid) for (uid,) in self._database.query(sql, (visit,))))
        )

    def enter(self, entry: Entry, visit: str, who: str) -> bool:
        """Adds a contact attempt or a change of status. False if the referral is past that.

        One journey to the clinic answers all of the person's referrals that were open on that day.
        """
        kind, detail = ("contacted", entry.what) if entry.what in CONTACT_RESULTS else (entry.what, "")
        day, note = entry.day or date.today(), one_line("note", entry.note, MAX_NOTE)
        with self._database.transaction():
            others = self.visits_of_person(visit)
            this = next((one for one in others if one.visit.uid == visit), None)
            if this is None:
                return False
            if any(event.uid == entry.uid for event in this.events):
                return True
            if day != date.today() and not date.fromisoformat(this.day) <= day < date.today():
                raise ShapeError("day", f"expected a day from the visit, on {this.day}, to today")
            if kind != "contacted" and kind not in possible_entries(this):
                return False
            changes = [(this, kind, entry.uid, note)]
            if kind in ("attended", "treated"):
                waiting = (one for one in others if one.stage and one.status in NOT_SEEN and one is not this)
                changes += [(one, "attended", new_uid(), "") for one in waiting if one.referred_on <= day]
            for one, what, uid, text in changes:
                event = Event(one.visit.uid, what, who, one.gravest.uid, None, detail, uid=uid, day=str(day))
                self._store.add_event(event, text)
        return True

    def correct_contact(self, visit: str, contact: Mapping[str, str]) -> None:
        """Replaces what the person gave at any visit. An empty text removes it."""
        with self._database.transaction():
            for one in self.visits_of_person(visit):
                self._store.personal_text.put(one.visit.uid, contact)
        self._database.scrub()
