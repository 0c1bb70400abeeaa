"""Phone numbers, villages and the notes on events. No order, count or report depends on them."""

import re
import unicodedata
from collections.abc import Mapping

from lesionscope.records.database import Database
from lesionscope.shapes import ShapeError

CONTACT = ("village", "phone")
MAX_VILLAGE, MAX_PHONE, MAX_NOTE = 60, 30, 500


def one_line(name: str, typed: str, longest: int) -> str:
    """With single spaces. The error does not repeat the text, since errors may be logged."""
    text = " ".join(typed.split())
    if len(text) > longest or any(unicodedata.category(letter) in ("Cc", "Cs") for letter in text):
        raise ShapeError(name, f"expected text of at most {longest} characters")
    return text


def contact_in(fields: Mapping[str, object]) -> dict[str, str]:
    """The village and phone number among the fields, checked. One that is blank is left out."""
    village = one_line("village", str(fields.get("village") or ""), MAX_VILLAGE)
    phone = one_line("phone", str(fields.get("phone") or ""), MAX_PHONE)
    if phone and not re.fullmatch(r"[+( ]*\d[\d ()+./,x–-]+", phone):
        raise ShapeError("phone", "expected a phone number, such as +91 98765 43210")
    return {name: text for name, text in (("village", village), ("phone", phone)) if text}


class PersonalText:
    """Each text belongs to a visit and is erased with it. Its name is one of CONTACT, or an event's uid."""

    def __init__(self, database: Database) -> None:
        self._query, self._vault = database.query, database.vault

    def put(self, visit: str, texts: Mapping[str, str], replace: bool = True) -> None:
        """Inside the caller's transaction."""
        sql = f"INSERT OR {'REPLACE' if replace else 'IGNORE'} INTO personal_text VALUES (?, ?, ?)"
        for name, text in texts.items():
            self._query(sql, (visit, name, self._vault.seal_text(text)))

    def of_visit(self, visit: str) -> dict[str, str]:
        return self._read("SELECT name, text FROM personal_text WHERE visit = ?", visit)

    def contact(self, visit: str) -> dict[str, str]:
        """The last village and phone number that the visit's person gave, at any visit."""
        sql = """
            SELECT name, text FROM visits JOIN personal_text ON visit = uid
            WHERE person = (SELECT person FROM visits WHERE uid = ?) AND name IN ('village', 'phone')
            ORDER BY id
        """
        return dict.fromkeys(CONTACT, "") | self._read(sql, visit)

    def _read(self, sql: str, visit: str) -> dict[str, str]:
        return {row["name"]: self._vault.open_text(row["text"]) for row in self._query(sql, (visit,))}
