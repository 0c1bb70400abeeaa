"""A kiosk's anonymous counts: what a report is made from, on the kiosk or on a host."""

from collections.abc import Iterator
from datetime import date
from typing import Annotated, Literal

from msgspec import Meta, Struct, json

from lesionscope.records.database import Database
from lesionscope.records.erasures import Erasures
from lesionscope.records.facts import Facts
from lesionscope.records.settings import load_settings

MEMBER = "tallies.jsonl"  # in an export


class Origin(Struct, frozen=True):
    """The first line of a file of tallies. `cards` tells whether two files are of one kiosk."""

    format: Literal[1]
    clinic_name: str
    cards: frozenset[str]
    made_on: date
    revision: int
    since: date
    until: date


class Tally(Struct, frozen=True, array_like=True):
    """How many visits of a day, or of a month, had these facts. Without facts, how many declined storage."""

    when: Annotated[str, Meta(pattern=r"^\d{4}-\d\d(-\d\d)?\Z")]
    people: Annotated[int, Meta(ge=1)]
    facts: Facts | None


def count_declined(database: Database, run: str) -> None:
    """Each run of the kiosk has its own rows, so that a restore adds nobody twice."""
    sql = "INSERT INTO declined VALUES (?, ?, 1) ON CONFLICT DO UPDATE SET people = people + 1"
    with database.transaction():
        database.query(sql, (date.today().isoformat(), run))


def tallies(database: Database, since: date, until: date) -> Iterator[Tally]:
    """By month, of the visits that began on these days, both included."""
    return map(json.Decoder(Tally).decode, _lines(database, since, until, len("YYYY-MM")))


def tally_file(database: Database, since: date, until: date) -> Iterator[bytes]:
    """Lines of JSON: the origin, then the tallies by day."""
    name, cards = load_settings(database).clinic_name, frozenset(Erasures.of(database.folder).cards)
    yield json.encode(Origin(1, name, cards, date.today(), database.state("revision"), since, until)) + b"\n"
    yield from (f"{line}\n".encode() for line in _lines(database, since, until, len("YYYY-MM-DD")))


def _lines(database: Database, since: date, until: date, letters: int) -> Iterator[str]:
    """A month at a time, which holds neither memory nor the database."""
    first, last = since.isoformat(), until.isoformat()
    sql = "SELECT substr(day, 1, ?), sum(people), 'null' FROM declined WHERE day BETWEEN ? AND ? GROUP BY 1"
    rows = database.query(sql, (letters, first, last))
    while True:
        yield from (f'["{when}",{people},{facts}]' for when, people, facts in rows)
        [(day,)] = database.query("SELECT min(day) FROM standings WHERE day >= ?", (first,))
        if day is None or day > last:
            return
        first = f"{day[:7]}-32"
        sql = (
            "SELECT substr(day, 1, ?), count(*), facts FROM standings WHERE day BETWEEN ? AND ? GROUP BY 1, 3"
        )
        rows = database.query(sql, (letters, day, min(first, last)))
