"""Adding, finding, reviewing and erasing records, each change together with what it means for their visit."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from copy import replace
from datetime import date
from typing import Any

from lesionscope.records.database import Database, storage_errors
from lesionscope.records.erasures import Erasures
from lesionscope.records.filters import Filters
from lesionscope.records.personal_text import PersonalText
from lesionscope.records.photos import PhotoFiles
from lesionscope.records.record import (
    COLUMNS,
    DETAILS,
    Record,
    Summary,
    fold,
    new_uid,
    read_record,
    read_summary,
    search_text,
)
from lesionscope.records.referral import EVENT_OF_STATUS, Event
from lesionscope.records.standing import Standing
from lesionscope.records.tallies import tally_file
from lesionscope.records.visit import StoredVisit
from lesionscope.records.visit_tables import VisitTables

_BATCH = 200
# What a visit in progress may change in a record. The rest is fixed, or the supervisor's.
_DECIDED = (
    *("outcome", "urgent", "finished", "result", "answers", "not_screened", "referred_by_worker"),
    "photo_missing",
)
_DECISION = """
    (SELECT json_extract(json, '$.decision.outcome', '$.decision.grounds') FROM visit_details
     WHERE visit_details.visit = records.visit AND json_valid(json)) AS decision
"""


class Store:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._photos = PhotoFiles(database.vault)
        self._visits = VisitTables(database.query)
        self.personal_text = PersonalText(database)

    def settle_photos(self) -> None:
        """Finish what a power cut interrupted. Call it before anything else writes."""
        with storage_errors(self._database.folder):
            self._photos.settle_all(self.has)

    def agree_on_erasures(self) -> list[Summary]:
        """Whatever the database or the list beside it says was erased, is. Returns what had to go."""
        with storage_errors(folder := self._database.folder):
            known, listed = set(self.erased_after(-1)), Erasures.of(folder)
            (Erasures(listed.cards or {new_uid()}, known) - listed).append_to(folder)
        unknown = listed.uids - known
        present = [summary for uid in unknown if (summary := self.find(uid))]
        self.erase(present)
        if unknown := unknown - {summary.uid for summary in present}:
            with self._database.transaction():
                self._note_erased(unknown)
        return present

    @property
    def revision(self) -> int:
        """Grows whenever any record is added, changed or erased."""
        return int(self._database.state("revision"))

    def save_visit(
        self,
        visit: StoredVisit,
        records: Sequence[Record],
        jpegs: Mapping[str, bytes],
        also: Callable[[], None] = lambda: None,
    ) -> None:
        """Stores a visit in progress in one transaction, with `also`. `jpegs` are its unstored photos by uid.

        A photo that the disk refuses is left out, and its record says so. New records get their numbers.
        """
        with self._adding_photos(jpegs):
            written = set()
            for uid, jpeg in jpegs.items():
                with suppress(OSError):
                    self._photos.write_pending(uid, jpeg)
                    written.add(uid)
            with self._database.transaction():
                for record in records:
                    awaited = record.photo_missing if record.id else record.source != "none"
                    now = replace(record, photo_missing=awaited and record.uid not in written)
                    if record.id:
                        self.update(record.id, **{name: getattr(now, name) for name in _DECIDED})
                    else:
                        self._insert(now)
                self._put_visit(visit)
                also()
                stored = [(record, self.find(record.uid)) for record in records]
            for record, summary in stored:
                vars(record).update(vars(summary))

    def add(
        self,
        record: Record,
        jpeg: bytes | None,
        kiosk_day: int | None = None,
        visit: StoredVisit | None = None,
        events: Iterable[Event] = (),
    ) -> None:
        """For a record from elsewhere, such as a backup. It keeps its number if it has one.

        Without `visit`, its visit is worked out from the records. All is on disk when this returns.
        """
        with self._adding_photos([record.uid]):
            if jpeg is not None:
                self._photos.write_pending(record.uid, jpeg)
            with self._database.transaction():
                self._insert(record, kiosk_day)
                self.adopt_visit(visit or self._visits.inferred(record.visit), events)
                stored = self.find(record.uid)
            vars(record).update(vars(stored))

    def adopt_visit(self, visit: StoredVisit, events: Iterable[Event]) -> None:
        """Takes a visit from elsewhere. A decision and events that were made here stay."""
        with self._database.transaction():
            if not self._visits.events(visit.uid):
                for event in events:
                    self._visits.add_event(event)
            here = self.visit(visit.uid)
            # Ours was worked out from what damage left, which may still be newer than theirs.
            is_better = here is None or (
                here.inferred and (visit.decision.outcome == "refer" or here.decision.outcome != "refer")
            )
            self._put_visit(visit if is_better or here is None else here, from_elsewhere=True)

    def update(self, record_id: int, **changes: Any) -> None:
        """Changes only the named fields, so a visit and a supervisor cannot undo each other's work."""
        with self._database.transaction():
            record = self.get(record_id, sealed="note" not in changes or self._database.vault.is_locked)
            if record is None or all(getattr(record, name) == value for name, value in changes.items()):
                return
            row = self._row(record := self._sealed(replace(record, **changes)))
            assignments = ", ".join(f"{name} = :{name}" for name in row if name != "id")
            self._database.query(f"UPDATE records SET {assignments} WHERE id = :id", row)
            self._database.query("UPDATE details SET json = ? WHERE id = ?", (_details(record), record_id))

    def put_photo(self, uid: str, jpeg: bytes) -> None:
        """For a record that has lost its photo."""
        try:
            self._photos.write_pending(uid, jpeg)
        finally:
            self._settle(uid)

    def renumber(self, numbers: list[int], step: int) -> None:
        """Never while a kiosk runs, whose open pages would then act on other people's records."""
        with self._database.transaction():
            self._database.query("PRAGMA defer_foreign_keys = ON")
            for number in numbers:
                change = (number + step, self._next_revision(), number)
                self._database.query("UPDATE records SET id = ?, revision = ? WHERE id = ?", change)
                self._database.query("UPDATE details SET id = ? WHERE id = ?", (number + step, number))
            self._visits.renumber(
                {record.visit for number in numbers if (record := self.get(number + step, sealed=True))}
            )

    def review(self, record: Record, changes: Mapping[str, str], who: str, whole_visit: bool = False) -> None:
        """A new status or diagnosis becomes an event. The status is of the record's spot, or of its visit."""
        with self._database.transaction():
            if not self.has(record.uid):
                return
            self.update(
                record.id, **{name: changes[name] for name in ("diagnosis", "note") if name in changes}
            )
            if changes.get("diagnosis", record.diagnosis) != record.diagnosis:
                diagnosed = Event(
                    record.visit, "diagnosed", who, record.uid, record.spot, changes["diagnosis"]
                )
                self._visits.add_event(diagnosed)
            status = changes.get("referral_status")
            if status is not None and (whole_visit or status != record.referral_status):
                spot = None if whole_visit else record.spot
                self._visits.add_event(Event(record.visit, EVENT_OF_STATUS[status], who, record.uid, spot))
            if changed := self._visits.refresh(record.visit):
                self._touch(changed)

    def add_event(self, event: Event, note: str = "") -> None:
        """Adds to a visit's referral. Nothing happens if the visit has been erased."""
        with self._database.transaction():
            if self.visit(event.visit):
                self._visits.add_event(event)
                self.personal_text.put(event.visit, {event.uid: note} if note else {})
                self._touch(self._visits.refresh(event.visit))

    def move_spot(self, visit: str, number: int, spot_uid: str) -> None:
        """Says which of the person's spots one of a visit is. With "" it is a new one."""
        with self._database.transaction():
            if moved := [one.id for one in self.summaries(Filters(visit=visit), -1) if one.spot == number]:
                self._touch(moved)
                self._visits.move_spot(visit, number, spot_uid)

    def visit(self, uid: str) -> StoredVisit | None:
        try:
            return self._visits.get(uid)
        except ValueError as error:
            raise self._database.found_damaged("a visit cannot be read") from error

    def standing(self, visit: str) -> Standing | None:
        try:
            return self._visits.standing(visit)
        except ValueError as error:
            raise self._database.found_damaged("a visit cannot be read") from error

    def tally_file(self, since: date, until: date) -> Iterator[bytes]:
        """The anonymous counts of these days, as an export holds them."""
        return tally_file(self._database, since, until)

    def events(self, visit: str) -> list[Event]:
        """Those of a visit's referral, oldest first."""
        return self._visits.events(visit)

    def get(self, record_id: int, sealed: bool = False) -> Record | None:
        """With `sealed`, its note is as it is stored, which needs no key."""
        sql = f"SELECT *, {_DECISION} FROM records JOIN details USING (id) WHERE id = ?"
        rows = self._database.query(sql, (record_id,))
        record = self._read(read_record, rows[0]) if rows else None
        return self._opened(record) if record and not sealed else record

    def find(self, uid: str) -> Summary | None:
        rows = self._database.query(f"SELECT *, {_DECISION} FROM records WHERE uid = ?", (uid,))
        return self._read(read_summary, rows[0]) if rows else None

    def has(self, uid: str) -> bool:
        return bool(self._database.query("SELECT 1 FROM records WHERE uid = ?", (uid,)))

    def photo(self, record: Summary) -> bytes | None:
        with storage_errors(self._database.folder):
            return self._photos.read(record.uid)

    def summaries(self, filters: Filters, limit: int) -> list[Summary]:
        """Newest first."""
        return [self._read(read_summary, row) for row in self._select("records", filters, limit)]

    def records(self, filters: Filters) -> Iterator[Record]:
        """Newest first, a batch at a time, so that a long export holds neither memory nor the database."""
        while rows := self._select("records CROSS JOIN details USING (id)", filters, _BATCH):
            yield from (self._opened(self._read(read_record, row)) for row in rows)
            filters = replace(filters, before=rows[-1]["id"])

    def of_person(self, record: Summary) -> list[Summary]:
        """Without a code, all that is known of a person is the one visit."""
        same = Filters(person=record.person_code) if fold(record.person_code) else Filters(visit=record.visit)
        return self.summaries(same, limit=-1)

    def erase(
        self, records: Sequence[Summary], whole_person: bool = False, log: Callable[[], None] = lambda: None
    ) -> None:
        """Leaves only each record's random uid, by which copies elsewhere can follow suit."""
        if not (uids := {record.uid for record in records}):
            return
        with storage_errors(self._database.folder):
            try:
                with self._database.transaction():
                    for uid in uids:
                        self._photos.make_pending(uid)
                        self._database.query("DELETE FROM records WHERE uid = ?", (uid,))
                    for visit in {record.visit for record in records}:
                        if changed := self._visits.prune(visit):
                            self._touch(changed)
                    self._note_erased(uids)
                    log()
                    # Before the commit, so that no erasure is ever missing from the list.
                    Erasures(set(), uids, uids if whole_person else set()).append_to(self._database.folder)
            finally:
                for uid in uids:
                    self._settle(uid)
            for uid in uids:
                self._photos.delete_set_aside(uid)
        self._database.scrub()

    def was_erased(self, uid: str) -> bool:
        return bool(self._database.query("SELECT 1 FROM erasures WHERE uid = ?", (uid,)))

    def erased_after(self, revision: int) -> list[str]:
        return [
            row[0] for row in self._database.query("SELECT uid FROM erasures WHERE revision > ?", (revision,))
        ]

    def _select(self, tables: str, filters: Filters, limit: int) -> list[sqlite3.Row]:
        condition, values = filters.sql()
        sql = f"SELECT *, {_DECISION} FROM {tables} WHERE {condition} ORDER BY records.id DESC LIMIT :limit"
        return self._database.query(sql, values | {"limit": limit})

    def _sealed(self, record: Record) -> Record:
        return replace(record, note=self._database.vault.seal_text(record.note))

    def _opened(self, record: Record) -> Record:
        record.note = self._database.vault.open_text(record.note)
        return record

    def _settle(self, uid: str) -> None:
        self._photos.settle(uid, keep=self.has(uid))

    def _note_erased(self, uids: set[str]) -> None:
        revision = self._next_revision()
        for uid in uids:
            self._database.query("REPLACE INTO erasures VALUES (?, ?)", (uid, revision))

    def _read[T: Summary](self, read: Callable[[sqlite3.Row], T], row: sqlite3.Row) -> T:
        try:
            record = read(row)
            record.visit_outcome, record.grounds = json.loads(row["decision"] or '["incomplete", []]')
        except (ValueError, TypeError) as error:
            raise self._database.found_damaged(f"record {row['id']} cannot be read") from error
        return record

    @contextmanager
    def _adding_photos(self, uids: Iterable[str]) -> Iterator[None]:
        with storage_errors(self._database.folder):
            try:
                yield
            finally:
                for uid in uids:
                    self._settle(uid)

    def _insert(self, record: Record, kiosk_day: int | None = None) -> None:
        day = self._database.state("kiosk_day") if kiosk_day is None else kiosk_day
        row = self._row(record := self._sealed(record)) | {"id": record.id or None, "kiosk_day": day}
        values = ", ".join(f":{name}" for name in row)
        insert = f"INSERT INTO records ({', '.join(row)}) VALUES ({values}) RETURNING id"
        record_id = self._database.query(insert, row)[0][0]
        self._database.query("INSERT INTO details VALUES (?, ?)", (record_id, _details(record)))

    def _put_visit(self, visit: StoredVisit, from_elsewhere: bool = False) -> None:
        """Every record shows its visit's outcome and grounds, so a change of those is a change of each."""
        before, now = self.visit(visit.uid), visit.decision
        self._visits.put(visit)
        if from_elsewhere:
            self._visits.explain_statuses(visit.uid)
        changed = self._visits.refresh(visit.uid)
        if before and (before.decision.outcome, before.decision.grounds) != (now.outcome, now.grounds):
            changed = [
                row[0] for row in self._database.query("SELECT id FROM records WHERE visit = ?", (visit.uid,))
            ]
        if changed or before != visit:
            self._touch(changed)

    def _touch(self, numbers: list[int]) -> None:
        revision = self._next_revision()
        for number in numbers:
            self._database.query("UPDATE records SET revision = ? WHERE id = ?", (revision, number))

    def _next_revision(self) -> int:
        revision = self.revision + 1
        self._database.set_state("revision", revision)
        return revision

    def _row(self, record: Record) -> dict[str, Any]:
        return {name: getattr(record, name) for name in COLUMNS} | {
            "revision": self._next_revision(),
            "person_key": fold(record.person_code),
            "search_text": search_text(record.person_code, record.note),
        }


def _details(record: Record) -> str:
    return json.dumps({name: getattr(record, name) for name in DETAILS}, separators=(",", ":"))
