"""The list of erased records, kept apart from the database so that it outlives damage and restores.

It holds only random ids. One line names the card that keeps it; each other line is the uid of a record,
marked if all of that person was to go.
"""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from lesionscope.files import open_private, sync_folder
from lesionscope.records.record import UID

FILE = "erased.txt"


@dataclass
class Erasures:
    cards: set[str] = field(default_factory=set)
    uids: set[str] = field(default_factory=set)
    of_whole_people: set[str] = field(default_factory=set)

    @classmethod
    def parse(cls, data: bytes) -> Self:
        """A line that a power cut tore, or that is damaged, costs only itself."""
        lines = re.findall(rf"\b(card )?({UID})\b( person)?", data.decode(errors="replace"))
        return cls(
            {uid for card, uid, _ in lines if card},
            {uid for card, uid, _ in lines if not card},
            {uid for _, uid, person in lines if person},
        )

    @classmethod
    def of(cls, folder: Path) -> Self:
        path = folder / FILE
        return cls.parse(path.read_bytes()) if path.exists() else cls()

    def __or__(self, other: Self) -> "Erasures":
        return Erasures(*(mine | theirs for mine, theirs in zip(self._parts, other._parts, strict=True)))

    def __sub__(self, other: Self) -> "Erasures":
        return Erasures(*(mine - theirs for mine, theirs in zip(self._parts, other._parts, strict=True)))

    def text(self) -> bytes:
        records = (
            f"{uid} person" if uid in self.of_whole_people else uid
            for uid in self.uids | self.of_whole_people
        )
        return "".join(
            f"{line}\n" for line in (*(f"card {card}" for card in self.cards), *sorted(records))
        ).encode()

    def append_to(self, folder: Path) -> None:
        if text := self.text():
            with open_private(folder / FILE, "ab") as file:
                file.write(b"\n" + text)  # the last line may be torn
                file.flush()
                os.fsync(file.fileno())
            sync_folder(folder)

    @property
    def _parts(self) -> tuple[set[str], ...]:
        return self.cards, self.uids, self.of_whole_people
