"""Whether the date can be believed, setting it, and counting the days for retention.

The clock is believed once a network or a supervisor has set it, until it jumps or the kiosk is switched off.
A clock with a battery carries that over three weeks off. While it is doubted, only running time is counted.
"""

import threading
import time
from contextlib import suppress
from datetime import date, datetime
from pathlib import Path

from lesionscope.doctor.machine import EARLIEST, is_set_from_network
from lesionscope.kiosk.progress import boot_id
from lesionscope.kiosk.system import System
from lesionscope.records import retention
from lesionscope.records.clock_note import ClockNote, LastSure, read_note, write_note
from lesionscope.records.database import Database, storage_errors
from lesionscope.records.retention import Gap

BATTERY_CLOCK = Path("/sys/class/rtc/rtc0/since_epoch")
_JUMP_SECONDS = 300
_LONGEST_OFF_SECONDS = 21 * 86_400
_NOTE_SECONDS = 60


def uptime() -> float:
    """Unlike `time.monotonic`, it goes on while a laptop sleeps."""
    return time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))


class Clock:
    def __init__(self, database: Database, system: System | None) -> None:
        self._database, self._system = database, system
        self._written = read_note(database.folder)
        believed = self._keeps_time() and datetime.now().astimezone() > EARLIEST
        self._note = self._written or ClockNote(time.time(), uptime(), boot_id(), believed, 0)
        self._is_starting, self._lock = True, threading.RLock()

    @property
    def believed(self) -> bool:
        return self._note.believed

    def catch_up(self) -> None:
        """At start-up: a clock that forgot the time goes on from when it was last noted."""
        is_behind = self._note.seconds > time.time() + _JUMP_SECONDS
        if self._system and is_behind and not (is_set_from_network() or self._keeps_time()):
            self._system.set_clock(datetime.fromtimestamp(self._note.seconds))

    def tick(self) -> None:
        """Notices a jump or a time switched off, and counts the days that have passed."""
        with self._lock:
            before, now = self._note, self._reading(self._note.believed)
            step = now.seconds - before.seconds
            is_steady = now.boot == before.boot and abs(step - (now.uptime - before.uptime)) < _JUMP_SECONDS
            now.last_sure, was_starting = before.last_sure, self._is_starting
            then, today = date.fromtimestamp(before.seconds), date.fromtimestamp(now.seconds)
            if before.believed and not is_steady:
                now.last_sure = LastSure(then, self._database.state("kiosk_day"), before.last_record)
                now.believed = False
            retention.count_day(self._database, today, (today - then).days if is_steady else 0)
            self._note, self._is_starting = now, False
            was_kept = was_starting and before.believed and 0 <= step <= _LONGEST_OFF_SECONDS
            if not now.believed and (is_set_from_network() or (was_kept and self._keeps_time())):
                self._believe()
            self._write(now.uptime - _NOTE_SECONDS)

    def note_time(self) -> None:
        """For when the kiosk stops."""
        with self._lock:
            self.tick()
            self._write(float("inf"))

    def gap_until(self, day: date) -> Gap:
        """What the count of days lacks, if that is today's date. Negative after a date that was too late."""
        if not (sure := self._note.last_sure):
            return Gap()
        seen = self._database.state("kiosk_day") - sure.kiosk_day - sure.counted
        return Gap(max(0, (day - sure.day).days - seen) - sure.counted, sure.last_record)

    def set(self, moment: datetime | None) -> None:
        """With None, a supervisor says that the clock is right as it is."""
        with self._lock:
            self.tick()
            if moment and self._system:
                self._system.set_clock(moment)
            last_sure, self._note = self._note.last_sure, self._reading(False)
            self._note.last_sure = last_sure
            self._believe()

    def _believe(self) -> None:
        today = date.fromtimestamp(self._note.seconds)
        self._write(float("inf"))  # so that a power cut cannot make the gap count twice
        with self._database.transaction():
            retention.count_day(self._database, today)
            retention.count_gap(self._database, gap := self.gap_until(today))
        if self._note.last_sure:
            self._note.last_sure.counted += gap.days
        self._note.believed = True
        self._write(float("inf"))

    def _write(self, unless_since: float) -> None:
        """Spares the card while nothing but the time has changed."""
        old, new = self._written, self._note
        if old and old.uptime > unless_since and _facts(old) == _facts(new):
            return
        with storage_errors(self._database.folder):
            write_note(self._database.folder, new)
        self._written = new

    def _reading(self, believed: bool) -> ClockNote:
        [(last_record,)] = self._database.query("SELECT coalesce(max(id), 0) FROM records")
        return ClockNote(time.time(), uptime(), boot_id(), believed, last_record)

    def _keeps_time(self) -> bool:
        """A computer that is no installed Pi is taken to have a clock with a battery."""
        with suppress(OSError, ValueError):
            if abs(int(BATTERY_CLOCK.read_text()) - time.time()) < _JUMP_SECONDS:
                return True
        return self._system is None


def _facts(note: ClockNote) -> tuple[object, ...]:
    return note.boot, note.believed, note.last_record, note.last_sure
