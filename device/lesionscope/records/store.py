"""Adding, finding, reviewing and erasing records."""

import json
import sqlite3
from collections.abc import Callable, Iterator
from copy import replace
from dataclasses import fields
from datetime import date
from typing import Any

from lesionscope.records.database import Database, storage_errors
from lesionscope.records.erasures import Erasures
from lesionscope.records.filters import Filters
from lesionscope.records.photos import PhotoFiles
from lesionscope.records.record import Record, Summary, fold, new_uid

_COLUMNS = tuple(column.name for column in fields(Summary))
DETAILS = tuple(detail.name for detail in fields(Record) if detail.name not in _COLUMNS)
_BATCH = 200


class Store:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._photos = PhotoFiles(database.folder)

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

    def add(self, record: Record, jpeg: bytes | None, kiosk_day: int | None = None) -> None:
        """Sets `record.id`, unless it has one. The record and its photo are on disk when this returns."""
        with storage_errors(self._database.folder):
            try:
                if jpeg is not None:
                    self._photos.write_pending(record.uid, jpeg)
                with self._database.transaction():
                    day = self._database.state("kiosk_day") if kiosk_day is None else kiosk_day
                    row = self._row(record) | {"id": record.id or None, "kiosk_day": day}
                    revision = self.revision
                    values = ", ".join(f":{name}" for name in row)
                    insert = f"INSERT INTO records ({', '.join(row)}) VALUES ({values}) RETURNING id"
                    record_id = self._database.query(insert, row)[0][0]
                    self._database.query("INSERT INTO details VALUES (?, ?)", (record_id, _details(record)))
                record.id, record.revision = record_id, revision
            finally:
                self._settle(record.uid)

    def update(self, record_id: int, **changes: Any) -> Record | None:
        """Changes only the named fields, so a visit and a supervisor cannot undo each other's work."""
        with self._database.transaction():
            record = self.get(record_id)
            if record is None or all(getattr(record, name) == value for name, value in changes.items()):
                return record
            row = self._row(record := Record(**vars(record) | changes))
            assignments = ", ".join(f"{name} = :{name}" for name in row if name != "id")
            self._database.query(f"UPDATE records SET {assignments} WHERE id = :id", row)
            self._database.query("UPDATE details SET json = ? WHERE id = ?", (_details(record), record_id))
            record.revision = row["revision"]
            return record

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

    def review(self, record: Record, changes: dict[str, str]) -> None:
        """A referral is of a spot or a mouth, so its status goes to every referred photo of it."""
        with self._database.transaction():
            self.update(record.id, **changes)
            if "referral_status" in changes:
                for other in self.records(Filters(visit=record.visit, outcome="refer")):
                    if other.spot == record.spot:
                        self.update(other.id, referral_status=changes["referral_status"])

    def get(self, record_id: int) -> Record | None:
        rows = self._database.query(
            "SELECT * FROM records JOIN details USING (id) WHERE id = ?", (record_id,)
        )
        return self._record(rows[0]) if rows else None

    def find(self, uid: str) -> Summary | None:
        rows = self._database.query("SELECT * FROM records WHERE uid = ?", (uid,))
        return Summary(**_columns(rows[0])) if rows else None

    def has(self, uid: str) -> bool:
        return self.find(uid) is not None

    def photo(self, record: Summary) -> bytes | None:
        with storage_errors(self._database.folder):
            return self._photos.read(record.uid)

    def summaries(self, filters: Filters, limit: int) -> list[Summary]:
        """Newest first."""
        return [Summary(**_columns(row)) for row in self._select("records", filters, limit)]

    def records(self, filters: Filters) -> Iterator[Record]:
        """Newest first, a batch at a time, so that a long export holds neither memory nor the database."""
        while rows := self._select("records CROSS JOIN details USING (id)", filters, _BATCH):
            yield from map(self._record, rows)
            filters = replace(filters, before=rows[-1]["id"])

    def counts(self, day: date) -> dict[str, int]:
        """People are visits. One with any referral counts as referred, and as nothing else."""
        row = self._database.query(
            """
            SELECT count(*) AS people, total(photos) AS photos, total(referred) AS referred,
                   total(urgent) AS urgent, total(cleared AND NOT referred) AS no_warning_signs,
                   total(retakes) AS retakes, total(practice) AS practice
            FROM (SELECT total(source != 'none') AS photos, max(outcome = 'refer') AS referred,
                         max(urgent) AS urgent, max(outcome = 'no_warning_signs' AND finished) AS cleared,
                         total(outcome = 'retake') AS retakes, max(source = 'practice') AS practice
                  FROM records INDEXED BY records_by_time
                  WHERE taken_at >= :day AND taken_at < :day || 'U' GROUP BY visit)
            """,
            {"day": day.isoformat()},
        )[0]
        return {name: int(count) for name, count in dict(row).items()}

    def of_person(self, record: Summary) -> list[Summary]:
        """Without a code, all that is known of a person is the one visit."""
        same = Filters(person=record.person_code) if fold(record.person_code) else Filters(visit=record.visit)
        return self.summaries(same, limit=-1)

    def expired(self, before_kiosk_day: int, before_date: date) -> list[Summary]:
        sql = f"SELECT * FROM records WHERE kiosk_day < ? AND taken_at < ? ORDER BY id LIMIT {_BATCH}"
        rows = self._database.query(sql, (before_kiosk_day, before_date.isoformat()))
        return [Summary(**_columns(row)) for row in rows]

    def erase(
        self, records: list[Summary], whole_person: bool = False, log: Callable[[], None] = lambda: None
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
        sql = f"SELECT * FROM {tables} WHERE {condition} ORDER BY records.id DESC LIMIT :limit"
        return self._database.query(sql, values | {"limit": limit})

    def _settle(self, uid: str) -> None:
        self._photos.settle(uid, keep=self.has(uid))

    def _note_erased(self, uids: set[str]) -> None:
        revision = self._next_revision()
        for uid in uids:
            self._database.query("REPLACE INTO erasures VALUES (?, ?)", (uid, revision))

    def _record(self, row: sqlite3.Row) -> Record:
        try:
            return read_record(row)
        except (ValueError, TypeError) as error:
            raise self._database.found_damaged(f"record {row['id']} cannot be read") from error

    def _next_revision(self) -> int:
        revision = self.revision + 1
        self._database.set_state("revision", revision)
        return revision

    def _row(self, record: Record) -> dict[str, Any]:
        if record.outcome == "refer" and not record.referral_status:
            record.referral_status = "waiting"
        return {name: getattr(record, name) for name in _COLUMNS} | {
            "revision": self._next_revision(),
            "person_key": fold(record.person_code),
            "search_text": fold(f"{record.person_code}\n{record.note}"),
        }


def _details(record: Record) -> str:
    return json.dumps({name: getattr(record, name) for name in DETAILS}, separators=(",", ":"))


def _columns(row: sqlite3.Row) -> dict[str, Any]:
    return {name: row[name] for name in _COLUMNS} | {name: bool(row[name]) for name in ("urgent", "finished")}


def read_record(row: sqlite3.Row) -> Record:
    """From a row of `records` joined with `details`."""
    return Record(**_columns(row), **json.loads(row["json"]))
