"""What a restore says that it did."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Line:
    """Pages translate `words`."""

    words: str
    value: object = None

    def __str__(self) -> str:
        return self.words if self.value is None else f"{self.words}: {self.value}"
