"""Deleting old records without trusting the clock, which most Pis lose when they are switched off.

The kiosk counts its own days. A record goes only when both that count and the calendar say it is old.
"""

from datetime import date, timedelta

from lesionscope.records.database import Database
from lesionscope.records.record import Summary
from lesionscope.records.store import Store

_LONGEST_BELIEVABLE_GAP_DAYS = 10


def count_day(database: Database, today: date) -> None:
    """A step backwards, or a leap forwards, adds nothing."""
    last = database.state("last_date")
    if last == today.isoformat():
        return
    with database.transaction():
        gap = (today - date.fromisoformat(last)).days if last else 0
        if 0 < gap <= _LONGEST_BELIEVABLE_GAP_DAYS:
            database.set_state("kiosk_day", database.state("kiosk_day") + gap)
        database.set_state("last_date", today.isoformat())


def expired(database: Database, store: Store, keep_days: int, today: date) -> list[Summary]:
    """The next batch of records that are past their time."""
    return store.expired(database.state("kiosk_day") - keep_days, today - timedelta(keep_days))
