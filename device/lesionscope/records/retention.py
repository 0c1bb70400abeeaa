"""Which records are past their time, without trusting the clock, which most Pis lose when switched off.

The kiosk counts its own days, and each record notes that count. A record goes only when the count says that
it is old and its date does not say otherwise. `kiosk/clock.py` decides which days count.
"""

from dataclasses import dataclass
from datetime import date, timedelta

from lesionscope.records.database import Database
from lesionscope.records.record import Summary, read_summary
from lesionscope.records.standing import STAGES

_BATCH = 200
# A date in the future was given by a wrong clock, so the count alone decides.
_EXPIRED = f"""
    (taken_at < :oldest OR taken_at >= :future)
    AND kiosk_day + :days * (id > :last_record) < :kiosk_day + :days - :keep_days
    AND NOT EXISTS (
        SELECT 1 FROM visits JOIN standings ON standings.visit = visits.uid
        WHERE visits.id = visit_id AND NOT practice AND stage < {STAGES.index("done")}
    )
"""


@dataclass(frozen=True)
class Gap:
    """Days that passed uncounted after the record `last_record`. Later records may be of any of them."""

    days: int = 0
    last_record: int = 0


def count_day(database: Database, today: date, at_most: int = 0) -> None:
    """Adds the days since the date last seen, as far as they are known to have passed."""
    if (last := database.state("last_date")) == today.isoformat():
        return
    with database.transaction():
        days = min(at_most, (today - date.fromisoformat(last)).days) if last else 0
        database.set_state("kiosk_day", database.state("kiosk_day") + max(0, days))
        database.set_state("last_date", today.isoformat())


def count_gap(database: Database, gap: Gap) -> None:
    """Makes the records from before the gap older. Those made since keep their age."""
    if gap.days:
        with database.transaction():
            database.set_state("kiosk_day", database.state("kiosk_day") + gap.days)
            sql = "UPDATE records SET kiosk_day = kiosk_day + ? WHERE id > ?"
            database.query(sql, (gap.days, gap.last_record))


def expired(database: Database, keep_days: int, today: date) -> list[Summary]:
    """The next batch of records that are past their time. Those of an open referral never are."""
    sql = f"SELECT * FROM records WHERE {_EXPIRED} LIMIT {_BATCH}"
    return [*map(read_summary, database.query(sql, _values(database, keep_days, today, Gap())))]


def count_expired(database: Database, keep_days: int, today: date, gap: Gap) -> int:
    """How many records would go on that day, once the gap is counted."""
    sql = f"SELECT count(*) FROM records WHERE {_EXPIRED}"
    return int(database.query(sql, _values(database, keep_days, today, gap))[0][0])


def _values(database: Database, keep_days: int, today: date, gap: Gap) -> dict[str, int | str]:
    return vars(gap) | {
        "oldest": (today - timedelta(keep_days)).isoformat(),
        "future": (today + timedelta(2)).isoformat(),
        "kiosk_day": database.state("kiosk_day"),
        "keep_days": keep_days,
    }
