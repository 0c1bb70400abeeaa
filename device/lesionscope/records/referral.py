"""A visit's referral: dated, signed events that are only ever added to, and the status that follows."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from lesionscope.records.record import Summary, new_uid
from lesionscope.records.timestamps import timestamp

# The event that leads to each status, the least advanced first. Any other kind of event changes none.
EVENT_OF_STATUS = {
    "waiting": "reopened",
    "missed": "missed",
    "declined": "declined",
    "attended": "attended",
    "treated": "treated",
    "": "withdrawn",
}
_STATUS_AFTER = {kind: status for status, kind in EVENT_OF_STATUS.items()}
ONLY_ITS_RECORD = 0  # as an event's spot


@dataclass(frozen=True)
class Event:
    """Each field is a column. `at` and `who` are empty for what was entered before events were kept."""

    visit: str
    kind: str
    who: str
    record: str = ""  # the uid of the record on which it was entered
    spot: int | None = None  # None for the whole visit
    detail: str = ""  # such as the diagnosis
    at: str = field(default_factory=timestamp)
    uid: str = field(default_factory=new_uid)


def status_of(record: Summary, events: Iterable[Event]) -> str:
    """From its visit's events, oldest first. A referred record that none has reached is waiting."""
    status, referred = "", record.outcome == "refer"
    for event in events:
        reaches = event.record == record.uid or ((referred or status) and event.spot in (None, record.spot))
        if reaches and event.kind in _STATUS_AFTER:
            status = _STATUS_AFTER[event.kind]
    return status or ("waiting" if referred else "")


def least_advanced(statuses: Iterable[str]) -> str:
    """A visit's status, from those of its records: it waits as long as any of them does."""
    return min(statuses, key=list(EVENT_OF_STATUS).index, default="")
