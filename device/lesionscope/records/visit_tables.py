"""The tables of people, visits, spots and referrals, kept in step with the records that they belong to.

Everything here runs inside its caller's transaction, on the kiosk's database or on a copy.
"""

import sqlite3
from collections.abc import Callable, Iterable, Sequence
from dataclasses import astuple, fields
from typing import Any

from msgspec import json

from lesionscope.records.record import CLOSED, Record, Summary, fold, near_key, read_summary
from lesionscope.records.referral import EVENT_OF_STATUS, ONLY_ITS_RECORD, Event
from lesionscope.records.standing import STAGES, Standing
from lesionscope.records.visit import StoredVisit, inferred_visit
from lesionscope.sites import SITES

type Query = Callable[[str, Sequence[Any]], list[sqlite3.Row]]
_KEPT_BY_VISIT = ("visit_details", "referral_events", "personal_text")  # no record can give these
_EVENT_COLUMNS = ", ".join(column.name for column in fields(Event))
# No more of the details than a decision needs, since an upgrade reads them all.
_FOR_A_DECISION = """
    SELECT records.*, CASE WHEN json_valid(json) THEN json_extract(
        json, '$.answers', '$.referred_by_worker',
        '$.result.cause', '$.result.risk', '$.result.second_opinion'
    ) END AS facts FROM records LEFT JOIN details USING (id) WHERE visit = ? ORDER BY id
"""


def read_visit(text: str) -> StoredVisit:
    return json.decode(text, type=StoredVisit)


class VisitTables:
    """A visit's number is that of its first record, so that both have one order."""

    def __init__(self, query: Query) -> None:
        self._query = query

    @classmethod
    def on(cls, connection: sqlite3.Connection) -> "VisitTables":
        return cls(lambda sql, values: connection.execute(sql, values).fetchall())

    def get(self, uid: str) -> StoredVisit | None:
        rows = self._query("SELECT json FROM visit_details WHERE visit = ?", (uid,))
        return read_visit(rows[0][0]) if rows else None

    def events(self, uid: str) -> list[Event]:
        """Oldest first."""
        sql = f"SELECT {_EVENT_COLUMNS} FROM referral_events WHERE visit = ? ORDER BY id"
        return [Event(*row) for row in self._query(sql, (uid,))]

    def add_event(self, event: Event) -> None:
        values = ", ".join("?" * len(fields(Event)))
        sql = f"INSERT OR IGNORE INTO referral_events ({_EVENT_COLUMNS}) VALUES ({values})"
        self._query(sql, astuple(event))

    def put(self, visit: StoredVisit) -> None:
        """Stores the decision of a visit whose records are there, and gives it a person and spots.

        `refresh` must follow.
        """
        records = self._summaries(visit.uid)
        first, decision = records[0], visit.decision
        known = self._query("SELECT id, person FROM visits WHERE uid = ?", (visit.uid,))
        number, person = known[0] if known else (first.id, self._person(first.person_code))
        if not known:
            self._query(
                "INSERT INTO visits (id, uid, person, started_at, outcome, urgent) VALUES (?, ?, ?, ?, ?, ?)",
                (number, visit.uid, person, first.taken_at, decision.outcome, decision.urgent),
            )
        self._write(visit)
        spots = {record.spot: record.spot_uid for record in records if record.spot_uid}
        for record in records:
            spot = record.spot_uid or spots.get(record.spot) or self._spot_of(record, person)
            self._query(
                "INSERT OR IGNORE INTO spots VALUES (?, ?, ?, ?)", (spot, person, record.site, record.region)
            )
            self._query(
                "UPDATE records SET visit_id = ?, spot_uid = ? WHERE id = ?", (number, spot, record.id)
            )

    def inferred(self, uid: str) -> StoredVisit:
        """What the visit's records alone say of it."""
        records = []
        for row in self._query(_FOR_A_DECISION, (uid,)):
            answers, by_worker, cause, risk, second = json.decode(row["facts"] or "[null,0,null,null,null]")
            result = {"cause": cause, "risk": risk, "second_opinion": second}
            record = Record(**vars(read_summary(row)), result=result, answers=answers or {})
            record.referred_by_worker = bool(by_worker)
            records.append(record)
        return inferred_visit(records)

    def explain_statuses(self, uid: str) -> None:
        """Adds an undated event for each status and diagnosis that the records have and no event gives."""
        events, records = self.events(uid), self._summaries(uid)
        if not any(record.referral_status or record.diagnosis for record in records):
            return
        statuses = Standing(self._known(uid), records, events).statuses
        for record in records:
            missing = []
            if record.referral_status not in ("", CLOSED, statuses[record.id]):
                missing.append((EVENT_OF_STATUS[record.referral_status], ""))
            if record.diagnosis and not any(
                one.kind == "diagnosed" for one in events if one.record == record.uid
            ):
                missing.append(("diagnosed", record.diagnosis))
            for kind, detail in missing:
                self.add_event(Event(uid, kind, "", record.uid, ONLY_ITS_RECORD, detail, at=""))

    def refresh(self, uid: str) -> list[int]:
        """Brings all that follows from diagnoses and events up to date. Returns the records that changed."""
        visit, records = self._known(uid), self._summaries(uid)
        standing = Standing(visit, records, self.events(uid))
        statuses = standing.statuses
        changed = [record.id for record in records if record.referral_status != statuses[record.id]]
        for number in changed:
            self._query("UPDATE records SET referral_status = ? WHERE id = ?", (statuses[number], number))
        if standing.visit != visit:
            self._write(standing.visit)
            changed = list(statuses)
        [(number, person)] = self._query(
            """
            UPDATE visits SET photos = ?, retakes = ?, practice = ?, referral_status = ?,
                outcome = ?, urgent = ?
            WHERE uid = ? RETURNING id, person
            """,
            (
                sum(record.source != "none" for record in records),
                sum(record.outcome == "retake" for record in records),
                any(record.source == "practice" for record in records),
                standing.status,
                standing.decision.outcome,
                standing.decision.urgent,
                uid,
            ),
        )
        self._file(standing, number)
        self._rank(person)
        return changed

    def standing(self, uid: str) -> Standing | None:
        visit, records = self.get(uid), self._summaries(uid)
        return Standing(visit, records, self.events(uid)) if visit and records else None

    def asked_for_photo(self, uid: str) -> str | None:
        """The person's visit before this one, if its reviewer asked for another photo."""
        sql = """
            SELECT before.uid, opinion FROM visits AS this
            JOIN visits AS before ON before.person = this.person AND before.id < this.id
            JOIN standings ON visit = before.uid WHERE this.uid = ? ORDER BY before.id DESC LIMIT 1
        """
        return next((one for one, opinion in self._query(sql, (uid,)) if opinion == "another_photo"), None)

    def move_spot(self, visit: str, number: int, spot: str) -> None:
        """Makes one spot of a visit the same as another, or with "" a spot of its own again."""
        sql = "UPDATE records SET spot_uid = ? WHERE visit = ? AND spot = ?"
        self._query(sql, (spot, visit, number))
        self.put(self._known(visit))
        self._drop_unused(self._query("SELECT person FROM visits WHERE uid = ?", (visit,))[0][0])

    def renumber(self, visits: Iterable[str]) -> None:
        """After their records have been given new numbers."""
        for uid in visits:
            first = "(SELECT min(id) FROM records WHERE visit = ?)"
            self._query(f"UPDATE visits SET id = {first} WHERE uid = ?", (uid, uid))
            self._query(f"UPDATE records SET visit_id = {first} WHERE visit = ?", (uid, uid))
            self._query(f"UPDATE standings SET number = {first} WHERE visit = ?", (uid, uid))

    def prune(self, uid: str) -> list[int]:
        """After an erasure. A visit goes with its last record, and a person with their last visit.

        Returns the records that stay and have changed.
        """
        people = self._query("SELECT person FROM visits WHERE uid = ?", (uid,))
        self._query("DELETE FROM open_visits WHERE visit = ?", (uid,))
        self._query(
            """
            DELETE FROM referral_events WHERE visit = ? AND kind = 'diagnosed'
            AND record NOT IN (SELECT uid FROM records WHERE visit = ?)
            """,
            (uid, uid),
        )
        changed = []
        if self._summaries(uid):
            changed = self.refresh(uid)
        else:
            self._query("DELETE FROM visits WHERE uid = ?", (uid,))
            for table in ("standings", *_KEPT_BY_VISIT):
                self._query(f"DELETE FROM {table} WHERE visit = ?", (uid,))
        for (person,) in people:
            self._rank(person)
            self._drop_unused(person)
        return changed

    def rebuild(self) -> None:
        """After an upgrade or damage: all but decisions and events is worked out again from the records."""
        for table in ("visits", "standings", "spots", "people", "open_visits"):
            self._query(f"DELETE FROM {table}", ())
        for table in _KEPT_BY_VISIT:
            self._query(f"DELETE FROM {table} WHERE visit NOT IN (SELECT visit FROM records)", ())
        for (uid,) in self._query("SELECT visit FROM records GROUP BY visit ORDER BY min(id)", ()):
            self.put(self._known(uid))
            self.explain_statuses(uid)
            self.refresh(uid)

    def _known(self, uid: str) -> StoredVisit:
        try:
            return self.get(uid) or self.inferred(uid)
        except ValueError:
            return self.inferred(uid)

    def _write(self, visit: StoredVisit) -> None:
        self._query("REPLACE INTO visit_details VALUES (?, ?)", (visit.uid, json.encode(visit).decode()))

    def _file(self, standing: Standing, number: int) -> None:
        uid, stage = standing.visit.uid, standing.stage
        place = (STAGES.index(stage), standing.gravity, str(standing.due)) if stage else (None,) * 3
        queued = standing.awaits_review(self.asked_for_photo(uid) is not None)
        turn = int(not standing.decision.urgent) if queued else None
        self._query(
            "REPLACE INTO standings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (uid, number, standing.day, *place, standing.opinion, turn, json.encode(standing.facts).decode()),
        )

    def _rank(self, person: int) -> None:
        sql = """
            UPDATE people SET (stage, gravity, due, visit) = (
                SELECT stage, gravity, due, visit FROM visits JOIN standings ON visit = uid
                WHERE person = people.id AND stage IS NOT NULL ORDER BY stage, gravity, due, id LIMIT 1
            ) WHERE id = ?
        """
        self._query(sql, (person,))

    def _summaries(self, uid: str) -> list[Summary]:
        return [*map(read_summary, self._query("SELECT * FROM records WHERE visit = ? ORDER BY id", (uid,)))]

    def _person(self, code: str) -> int:
        """Someone without a code is a new person at each visit."""
        key = fold(code) or None
        rows = self._query("SELECT id FROM people WHERE key = ?", (key,)) or self._query(
            "INSERT INTO people (code, key, near_key) VALUES (?, ?, ?) RETURNING id",
            (code, key, near_key(code)),
        )
        return int(rows[0][0])

    def _spot_of(self, record: Summary, person: int) -> str:
        """A person has one mouth. A lesion is new until someone says which earlier one it is."""
        sql = "SELECT uid FROM spots WHERE person = ? AND site = ?"
        known = [] if SITES[record.site].has_spots else self._query(sql, (person, record.site))
        if known:
            return str(known[0][0])
        own = f"{record.visit}.{record.spot}"
        sql = "SELECT 1 FROM records WHERE spot_uid = ? AND visit != ?"
        return f"{own}.{record.revision}" if self._query(sql, (own, record.visit)) else own

    def _drop_unused(self, person: int) -> None:
        unused = "NOT EXISTS (SELECT 1 FROM records WHERE spot_uid = spots.uid)"
        self._query(f"DELETE FROM spots WHERE person = ? AND {unused}", (person,))
        sql = "DELETE FROM people WHERE id = ? AND NOT EXISTS (SELECT 1 FROM visits WHERE person = people.id)"
        self._query(sql, (person,))
