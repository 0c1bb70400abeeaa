"""Who viewed, changed, exported or erased what. Entries name records by number and never a person."""

from typing import Any

from lesionscope.records.database import Database, timestamp


class AuditLog:
    def __init__(self, database: Database) -> None:
        self._database = database

    def write(self, who: str, address: str, action: str, subject: str = "") -> None:
        entry = (timestamp(), who, address, action, subject)
        self._database.query("INSERT INTO audit VALUES (NULL, ?, ?, ?, ?, ?)", entry)

    def latest(self, limit: int, before: int | None = None) -> list[dict[str, Any]]:
        sql = "SELECT * FROM audit WHERE id < coalesce(?, 1e18) ORDER BY id DESC LIMIT ?"
        return [dict(row) for row in self._database.query(sql, (before, limit))]
