"""Reading visits: the list, the counts, and who else has nearly the same code."""

import json
from bisect import bisect_left
from dataclasses import dataclass
from datetime import date

from lesionscope.records.database import Database
from lesionscope.records.filters import Filters
from lesionscope.records.record import Summary, fold, near_key, read_summary
from lesionscope.records.visit import StoredVisit
from lesionscope.records.visit_tables import read_visit


@dataclass(frozen=True)
class VisitRow:
    """A visit with the summaries of its records, oldest first."""

    number: int
    visit: StoredVisit
    referral_status: str
    records: list[Summary]

    @property
    def gravest(self) -> Summary:
        return self.visit.gravest(self.records)


class Listing:
    def __init__(self, database: Database) -> None:
        self._database = database

    def visits(self, filters: Filters, limit: int) -> tuple[list[VisitRow], int]:
        """The newest visits in which a record matches, and how many do in all, whatever `before` is."""
        numbers, total = self._numbers(filters, limit)
        return [row for number in numbers if (row := self._row("id", number))], total

    def visit(self, uid: str) -> VisitRow | None:
        return self._row("uid", uid)

    def counts(self, since: date, until: date) -> dict[str, int]:
        """Of the visits that began on these days, both included. Each has exactly one outcome."""
        [row] = self._database.query(
            """
            SELECT count(*) AS people, total(photos) AS photos, total(outcome = 'refer') AS referred,
                   total(urgent) AS urgent, total(outcome = 'incomplete') AS incomplete,
                   total(outcome = 'no_warning_signs') AS no_warning_signs,
                   total(retakes) AS retakes, total(practice) AS practice
            FROM visits WHERE started_at >= ? AND started_at < ? || 'U'
            """,
            (since.isoformat(), until.isoformat()),
        )
        return {name: int(count) for name, count in dict(row).items()}

    def near_matches(self, code: str) -> list[tuple[str, int]]:
        """Other people's codes that differ only in accents, spaces or signs, each with one of its records."""
        sql = """
            SELECT code, (SELECT max(id) FROM records WHERE person_key = key) FROM people
            WHERE near_key = ? AND near_key != '' AND key != ? ORDER BY code
        """
        return [(other, number) for other, number in self._database.query(sql, (near_key(code), fold(code)))]

    def _numbers(self, filters: Filters, limit: int) -> tuple[list[int], int]:
        query, (queries, values) = self._database.query, filters.visit_queries()
        if not queries:
            sql = "SELECT id FROM visits WHERE id < coalesce(?, 1e18) ORDER BY id DESC LIMIT ?"
            [(total,)] = query("SELECT count(*) FROM visits")
            return [number for (number,) in query(sql, (filters.before, limit))], total
        # As sets in Python, 100,000 numbers take half the time that SQLite's temporary tables do.
        numbers = sorted(set.intersection(*(set(json.loads(query(sql, values)[0][0])) for sql in queries)))
        end = len(numbers) if filters.before is None else bisect_left(numbers, filters.before)
        return numbers[:end][-limit:][::-1], len(numbers)

    def _row(self, column: str, value: int | str) -> VisitRow | None:
        sql = f"SELECT * FROM visits JOIN visit_details ON visit = uid WHERE {column} = ?"
        for row in self._database.query(sql, (value,)):
            try:
                visit = read_visit(row["json"])
            except ValueError as error:
                raise self._database.found_damaged(f"visit {row['id']} cannot be read") from error
            records = self._database.query("SELECT * FROM records WHERE visit = ? ORDER BY id", (visit.uid,))
            if records:  # unless it was erased a moment ago
                return VisitRow(row["id"], visit, row["referral_status"], [*map(read_summary, records)])
        return None
