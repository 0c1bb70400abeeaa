"""A visit's referral: dated, signed events that are only ever added to, and the status that follows."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from lesionscope.records.record import CLOSED, Summary, new_uid
from lesionscope.records.timestamps import timestamp

# The event that leads to each status. Any other kind of event changes none.
EVENT_OF_STATUS = {
    "waiting": "reopened",
    "missed": "missed",
    "declined": "declined",
    "attended": "attended",
    "treated": "treated",
    "": "withdrawn",
}
_BY_PROGRESS = ("waiting", "missed", "declined", CLOSED, "attended", "treated", "")
NOT_SEEN = ("waiting", "missed", "declined")
CONTACT_RESULTS = ("reached", "no_answer", "wrong_number")
OPINIONS = ("refer", "another_photo", "no_visit")  # a reviewer's, the gravest first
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
    day: str = ""  # when it happened, if that was stated
    basis: str = ""  # of an opinion: its visit's when the reviewer looked

    @property
    def happened_on(self) -> str:
        return self.day or self.at[:10]


def opinion_of(events: Iterable[Event], basis: str) -> Event | None:
    """The one that counts: the gravest of each reviewer's last. Only a referral outlasts what was seen."""
    last = {event.who: event for event in events if event.kind == "reviewed"}
    standing = (event for event in last.values() if event.basis == basis or event.detail == "refer")
    return min(standing, key=lambda event: OPINIONS.index(event.detail), default=None)


def status_of(
    record: Summary, events: Iterable[Event], recalled: int | None = None, closing: Event | None = None
) -> str:
    """From its visit's events, oldest first. A referred record that none has reached is waiting.

    `recalled` is the position of the event from which a diagnosis or a reviewer asks for a visit, and
    `closing` is an opinion against one.
    """
    status, referred = "", record.outcome == "refer"
    for position, event in enumerate(events):
        referred |= position == recalled
        reaches = event.record == record.uid or ((referred or status) and event.spot in (None, record.spot))
        if reaches and event.kind in _STATUS_AFTER:
            status = _STATUS_AFTER[event.kind]
        elif event == closing and referred and status in ("", *NOT_SEEN):
            status = CLOSED
    return status or ("waiting" if referred or recalled is not None else "")


def least_advanced(statuses: Iterable[str]) -> str:
    """A visit's status, from those of its records: it waits as long as any of them does."""
    return min(statuses, key=_BY_PROGRESS.index, default="")
