"""The visits in progress: finding them, storing each step, and carrying on after a restart."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from msgspec import json

from lesionscope.kiosk.expiring import Expiring
from lesionscope.kiosk.progress import Progress
from lesionscope.kiosk.visit import Entrance, Visit
from lesionscope.records.audit import AuditLog
from lesionscope.records.database import Database, StorageError
from lesionscope.records.encryption.vault import LockedError
from lesionscope.records.record import new_uid
from lesionscope.records.store import Store
from lesionscope.records.tallies import count_declined

NETWORK_IDLE_SECONDS = 30 * 60
# For each entrance, so that nothing from the network can push out what is on the screen.
MAX_HELD_PHOTO_BYTES = 12_000_000
MAX_HELD_RECORDS = 300
_MOST_UNSAVED = 20
_UNKEPT = "unkept"  # in place of a visit's id: all that is stored is that the screen was in use

_log = logging.getLogger(__name__)


class OpenVisits:
    def __init__(
        self, database: Database, store: Store, audit: AuditLog, screen_idle_seconds: Callable[[], float]
    ) -> None:
        self._database, self._store, self._audit = database, store, audit
        self._screen_idle_seconds = screen_idle_seconds
        self._at: dict[Entrance, Expiring[Visit]] = {
            "screen": Expiring(screen_idle_seconds, capacity=8),
            "network": Expiring(lambda: NETWORK_IDLE_SECONDS, capacity=50),
            "api": Expiring(lambda: NETWORK_IDLE_SECONDS, capacity=100),
        }
        # The screen's visits that a restart cut off, each with the time of its last step.
        self._cut_off = Expiring[tuple[Visit, float]](lambda: NETWORK_IDLE_SECONDS, capacity=8)
        self._unsaved = Expiring[Visit](lambda: float("inf"), _MOST_UNSAVED)  # tried again even once ended
        self._lost_one, self._run = threading.Event(), new_uid()
        self.save_failed = False  # until a record is stored again

    def begin(self, visit: Visit) -> None:
        self._at[visit.entrance].put(visit.id, visit)
        if visit.entrance == "screen":
            self._cut_off.drop(lambda _: True)
            self._lost_one.clear()

    def find(self, entrance: Entrance, uid: str) -> Visit | None:
        """Finding a visit counts as using it."""
        return self._at[entrance].get(uid)

    def end(self, entrance: Entrance, uid: str) -> None:
        self._at[entrance].remove(uid)
        with suppress(StorageError):  # the next round tries again
            self._forget_ended()

    def drop(self, unwanted: Callable[[Visit], bool]) -> None:
        """Ends the visits that are being erased."""
        for visit in filter(unwanted, [*self._live(), *self._unsaved.values()]):
            visit.erased = True
        for visits in (*self._at.values(), self._unsaved):
            visits.drop(lambda visit: visit.erased)
        self._cut_off.drop(lambda pair: pair[0].erased)

    def save(self, visit: Visit) -> bool:
        """Makes what is stored agree with the visit and its consent. False if the disk refused."""
        try:
            is_saved = self._keep(visit) if visit.keep else self._keep_nothing(visit)
            self._unsaved.remove(visit.id)
        except StorageError as error:
            if not self._unsaved.get(visit.id):
                _log.error("A record could not be saved: %s", error)
            self.save_failed, is_saved = True, False
            # A program that was told "not saved" may send its photo again, but nothing stale may stay.
            if visit.entrance != "api" or any(record.id for record in visit.records):
                self._unsaved.put(visit.id, visit)
        self._bound_memory(visit)
        return is_saved

    def withdraw_consent(self, visit: Visit) -> None:
        """The visit goes on from memory, and the next `save` erases what was stored of it."""
        visit.keep, visit.to_ask, visit.contact = False, [], {}
        for shot in visit.shots[::-1]:
            if sum(len(other.jpeg or b"") for other in visit.shots) > MAX_HELD_PHOTO_BYTES:
                break
            with suppress(StorageError, LockedError):
                shot.jpeg = shot.jpeg or self._store.photo(shot.record)

    def resume_all(self) -> None:
        """At start-up, takes back the visits that were open."""
        for uid, text in self._database.query("SELECT visit, json FROM open_visits ORDER BY rowid"):
            visit = None
            with suppress(ValueError, LookupError):  # such as one from another release
                progress = json.decode(text, type=Progress)
                visit = progress.resumed(uid, self._store)
            if visit and visit.entrance == "screen":
                self._cut_off.put(uid, (visit, time.monotonic() - progress.seconds_ago))
            elif visit:
                self.begin(visit)
            elif uid == _UNKEPT:
                self._lost_one.set()

    def resume_at_screen(self, uid: str = "", signed_in: bool = False) -> Visit | None:
        """The named visit that a restart cut off, or else the last one.

        Once the screen would have cleared itself, someone else may stand there, so it takes a sign-in.
        """
        waiting = self._cut_off.values()
        visit, last_step = next(
            (pair for pair in waiting if pair[0].id == uid), waiting[-1] if waiting and not uid else (None, 0)
        )
        if visit is None or not (signed_in or time.monotonic() - last_step < self._screen_idle_seconds()):
            return None
        self._cut_off.remove(visit.id)
        self._at["screen"].put(visit.id, visit)
        return visit

    @property
    def has_cut_off(self) -> bool:
        return bool(self._cut_off.values())

    def take_loss(self) -> bool:
        """True once, if a restart cut off a visit at the screen that had no consent to storage."""
        was_lost = self._lost_one.is_set()
        self._lost_one.clear()
        return was_lost

    def catch_up(self) -> None:
        """Stores what the disk refused before, and forgets the visits that have ended."""
        for visit in self._unsaved.values():
            with visit.lock:
                self.save(visit)
        self._forget_ended()

    def _keep(self, visit: Visit) -> bool:
        def note_progress() -> None:
            self._note(visit.id, json.encode(Progress.of(visit)).decode())
            if visit.contact:  # second, since the note is what erases it if the visit ends without a record
                with self._database.transaction():
                    self._store.personal_text.put(visit.id, visit.contact)

        # If a record was lost to damage, its number may be another person's by now.
        if visit.erased or not all(self._store.has(record.uid) for record in visit.records if record.id):
            kept = [record for record in visit.records if not record.id or self._store.has(record.uid)]
            if kept and not visit.erased:
                self._store.save_visit(visit.stored, kept, _held_photos(visit))
            return False
        if not visit.records:
            with suppress(StorageError):
                note_progress()
            return True
        self._store.save_visit(visit.stored, visit.records, _held_photos(visit), note_progress)
        self.save_failed, visit.contact = False, {}
        # Until someone signs in, the kiosk cannot read back what it has stored.
        if visit.entrance == "api" or not self._database.vault.is_locked:
            for shot in visit.shots:
                shot.jpeg = shot.jpeg if shot.record.photo_missing else None
        return True

    def _keep_nothing(self, visit: Visit) -> bool:
        if stored := [record for record in visit.records if record.id]:
            numbers = " ".join(str(record.id) for record in stored)
            log = partial(
                self._audit.write_in_transaction, visit.operator or "(screen)", "", "erased", numbers
            )
            self._store.erase(stored, log=log)
            for record in stored:
                record.id = 0
        with suppress(StorageError):
            self._forget_ended()
            is_real = visit.records and all(record.source != "practice" for record in visit.records)
            if is_real and not visit.tallied:
                count_declined(self._database, self._run)
                visit.tallied = True
            if visit.entrance == "screen" and self._at["screen"].get(visit.id, renew=False):
                self._note(_UNKEPT, "")
        return True

    def _note(self, uid: str, text: str) -> None:
        if not self._database.query("SELECT 1 FROM open_visits WHERE visit = ? AND json = ?", (uid, text)):
            with self._database.transaction():
                self._database.query("REPLACE INTO open_visits VALUES (?, ?)", (uid, text))

    def _live(self) -> list[Visit]:
        at_entrances = (visit for visits in self._at.values() for visit in visits.values())
        return [*at_entrances, *(visit for visit, _ in self._cut_off.values())]

    def _forget_ended(self) -> None:
        noted = {uid for (uid,) in self._database.query("SELECT visit FROM open_visits")}
        live = {
            visit.id if visit.keep else _UNKEPT
            for visit in self._live()
            if visit.keep or visit.entrance == "screen"
        }
        if ended := noted - live:
            with self._database.transaction():
                for uid in ended:
                    self._database.query("DELETE FROM open_visits WHERE visit = ?", (uid,))
                    if not self._store.visit(uid):
                        self._database.query("DELETE FROM personal_text WHERE visit = ?", (uid,))
            # A visit with no record left has nothing else to erase it, and it may have had a person code.
            if any(uid != _UNKEPT and not self._store.visit(uid) for uid in ended):
                self._database.scrub()

    def _bound_memory(self, current: Visit) -> None:
        """The photos of the visits idle longest go first. A decision never depends on a photo being held."""
        visits = self._at[current.entrance]
        others = [*self._unsaved.values(), *visits.values()][::-1]
        newest_first = {one.id: one for one in (current, *others) if one.entrance == current.entrance}
        held_bytes = held_records = 0
        for visit in newest_first.values():
            for shot in visit.shots[::-1]:
                is_first, held_bytes = not held_bytes, held_bytes + len(shot.jpeg or b"")
                if held_bytes > MAX_HELD_PHOTO_BYTES and not is_first:
                    shot.jpeg = None
            held_records += len(visit.shots)
            if held_records > MAX_HELD_RECORDS:
                visits.remove(visit.id)


def _held_photos(visit: Visit) -> dict[str, bytes]:
    unstored = (shot for shot in visit.shots if not shot.record.id or shot.record.photo_missing)
    return {shot.record.uid: shot.jpeg for shot in unstored if shot.jpeg}
