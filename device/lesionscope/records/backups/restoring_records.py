"""Merging a backup's records and photos into a kiosk's own."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from tqdm import tqdm

from lesionscope.causes import N_
from lesionscope.records.audit import AuditLog
from lesionscope.records.backups.archive import Member
from lesionscope.records.backups.contents import Contents
from lesionscope.records.backups.report import Line
from lesionscope.records.connections import reserve_numbers
from lesionscope.records.database import Database
from lesionscope.records.encryption.sealing import SEALED_TEXT
from lesionscope.records.erasures import Erasures
from lesionscope.records.photos import PhotoFiles
from lesionscope.records.record import DETAILS, LOST_CAUSE, Record, read_record
from lesionscope.records.referral import Event
from lesionscope.records.room import require_room
from lesionscope.records.store import Store
from lesionscope.records.visit_tables import VisitTables

_LAST_NUMBER = "SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'records'"
_OUTCOMES = {
    "restored": N_("Records restored"),
    "same": N_("Already here"),
    "changed": N_("Changed since the backup, and left as they are here"),
    "mended": N_("Lost details put back"),
    "photo": N_("Lost photos put back"),
    "erased": N_("Erased since the backup, and left out"),
    "no_photo": N_("Restored without a photo, which the backup lacks"),
}


class RecordMerge:
    def __init__(self, backup: Contents, database: Database, erased: Erasures) -> None:
        self._backup, self._database = backup, database
        self._store, self._photos = Store(database), PhotoFiles(database.vault)
        self._visits = VisitTables.on(backup.tables)
        numbers = dict(backup.tables.execute("SELECT uid, id FROM records ORDER BY id"))
        uids = erased.uids | set(self._store.erased_after(-1)) | _others_of(erased.of_whole_people, backup)
        self._erased = Erasures(set(), uids, erased.of_whole_people)
        self._wanted = {uid: number for uid, number in numbers.items() if uid not in uids}
        self._tally = Counter(restored=0, erased=len(numbers) - len(self._wanted))
        # Retention goes by each card's own count of days. A new card's is behind the backup's.
        their_day = backup.value("SELECT value FROM state WHERE name = 'kiosk_day'")
        self._days_behind = max(0, their_day - database.state("kiosk_day"))

    def prepare(self, who: str, before_renumbering: Callable[[int], None]) -> Iterator[Line]:
        """Any refusal comes before the first change."""
        database, log = self._database, AuditLog(self._database)
        with database.transaction():
            here = {row["uid"]: row["id"] for row in database.query("SELECT uid, id FROM records")}
            missing = {uid: number for uid, number in self._wanted.items() if uid not in here}
            require_room(database.folder, sum(self._backup.photo_sizes.get(uid, 0) for uid in missing))
            newer = [
                number
                for uid, number in here.items()
                if uid not in self._wanted and uid not in self._erased.uids
            ]
            last = max(self._backup.value(_LAST_NUMBER), database.query(_LAST_NUMBER)[0][0])
            # Numbers give the order of a person's photos, so those of a new card must follow the backup's.
            moving = newer if newer and min(newer) <= max(missing.values(), default=0) else []
            if moving:
                before_renumbering(len(moving))
            their_revision = self._backup.value("SELECT value FROM state WHERE name = 'revision'")
            database.set_state("revision", max(self._store.revision, their_revision))
            self._store.renumber(moving, last)
            reserve_numbers(database.query, "records", last + max(moving, default=0))
            if moving:
                log.write_in_transaction(who, "", "renumbered", f"+{last}")
        if moving:
            yield Line(
                N_("Records made on this card, which now have higher numbers"), f"{len(moving)} (+{last})"
            )
        (self._erased - Erasures.of(database.folder)).append_to(database.folder)
        if gone := self._store.agree_on_erasures():
            log.write(who, "", "erased", " ".join(str(record.id) for record in gone))
            yield Line(N_("Found here though they had been erased, and erased again"), len(gone))

    def add_photos(self, members: Iterable[Member]) -> None:
        for name, jpeg in tqdm(members, "photos", len(self._backup.photo_sizes), disable=None, leave=False):
            self._merge(name.removeprefix("photos/").removesuffix(".jpg"), jpeg)

    def finish(self) -> Iterator[Line]:
        for uid in list(self._wanted):
            self._merge(uid, None)
        self._merge_programme()
        yield from (
            Line(words, self._tally[name])
            for name, words in _OUTCOMES.items()
            if self._tally[name] or name == "restored"
        )

    def _merge(self, uid: str, jpeg: bytes | None) -> None:
        if self._wanted.pop(uid, None) is None:
            return
        row = self._backup.tables.execute(
            "SELECT * FROM records JOIN details USING (id) WHERE uid = ?", (uid,)
        ).fetchone()
        theirs = read_record(row)
        visit = self._visits.get(theirs.visit) or self._visits.inferred(theirs.visit)
        events = [one for one in self._visits.events(theirs.visit) if not self._is_of_erased_photo(one)]
        with self._photos.settling():
            is_locked = self._database.vault.is_locked
            if (here := self._store.find(uid)) and (ours := self._store.get(here.id, sealed=is_locked)):
                self._tally[(found := self._compare(ours, theirs))] += 1
                if found != "changed" and self._store.visit(visit.uid) != visit:
                    self._store.adopt_visit(visit, events)
                if jpeg and self._is_lost(uid, jpeg):
                    self._store.put_photo(uid, jpeg)
                    self._tally["photo"] += 1
            elif self._store.was_erased(uid):  # by the running kiosk, a moment ago
                self._tally["erased"] += 1
            else:
                number = 0 if self._store.get(theirs.id, sealed=True) else theirs.id
                day = row["kiosk_day"] - self._days_behind
                self._store.add(replace(theirs, id=number), jpeg, day, visit, events)
                self._tally.update(restored=1, no_photo=theirs.has_photo and jpeg is None)

    def _merge_programme(self) -> None:
        """What no record holds: personal text, the tally of those who declined, and files out for review."""
        database, theirs = self._database, self._backup.tables
        for (visit,) in theirs.execute("SELECT DISTINCT visit FROM personal_text"):
            with database.transaction():
                if self._store.visit(visit):
                    texts = theirs.execute("SELECT name, text FROM personal_text WHERE visit = ?", (visit,))
                    self._store.personal_text.put(visit, dict(texts), replace=False)
        with database.transaction():
            for row in theirs.execute("SELECT * FROM declined"):
                larger = "ON CONFLICT DO UPDATE SET people = max(people, excluded.people)"
                database.query(f"INSERT INTO declined VALUES (?, ?, ?) {larger}", tuple(row))
            for uid, reviewer, key in theirs.execute("SELECT * FROM review_files"):
                row = uid, reviewer, database.vault.seal_text(key)
                database.query("INSERT OR IGNORE INTO review_files VALUES (?, ?, ?)", row)

    def _is_lost(self, uid: str, jpeg: bytes) -> bool:
        if self._database.vault.is_locked:
            return not self._photos.is_sound(uid)
        return self._photos.read(uid) != jpeg

    def _is_of_erased_photo(self, event: Event) -> bool:
        return event.kind == "diagnosed" and event.record in self._erased.uids

    def _compare(self, ours: Record, theirs: Record) -> str:
        of_this_card = ("id", "revision", "spot_uid", "visit_outcome", "grounds")
        if theirs.note and SEALED_TEXT.fullmatch(ours.note):  # without the key they cannot be compared
            theirs = replace(theirs, note=ours.note)
        if replace(theirs, **{name: getattr(ours, name) for name in of_this_card}) == ours:
            return "same"
        # Details from before a later answer would give the outcome a wrong reason.
        agree = all(
            getattr(ours, name) == getattr(theirs, name) for name in ("outcome", "urgent", "finished")
        )
        if ours.result["cause"] != LOST_CAUSE or not agree:
            return "changed"
        details = {name: getattr(theirs, name) for name in DETAILS}
        self._store.update(ours.id, **details | {"note": ours.note or theirs.note})
        return "mended"


def _others_of(erased_people: set[str], backup: Contents) -> set[str]:
    """An erasure could not name those of a person's records that the kiosk had lost at the time."""
    sql = """
        SELECT other.uid FROM records AS one, records AS other WHERE one.uid = ?
        AND (other.visit = one.visit OR (one.person_key != '' AND other.person_key = one.person_key))
    """
    return {other for uid in erased_people for (other,) in backup.tables.execute(sql, (uid,))}
