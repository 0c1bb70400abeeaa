"""A model card as text. Cards are free-form, so this follows whatever shape it is given."""

from collections.abc import Iterator
from typing import Any


def card_text(card: dict[str, Any]) -> str:
    return "\n".join(_lines(card, ""))


def _lines(entries: dict[str, Any], indent: str) -> Iterator[str]:
    for name, value in entries.items():
        title = f"{indent}{name.replace('_', ' ')}:"
        if isinstance(value, list) and any(isinstance(item, dict) for item in value):
            value = {str(number): item for number, item in enumerate(value, 1)}
        if isinstance(value, dict) and value.keys() == {"value", "low", "high", "n"}:
            middle, low, high, count = (_plain(value[key]) for key in ("value", "low", "high", "n"))
            yield f"{title} {middle} ({low} to {high}, n={count})"
        elif isinstance(value, dict):
            yield title
            yield from _lines(value, indent + "  ")
        else:
            yield f"{title} {_plain(value)}"


def _plain(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_plain, value)) or "none"
    return f"{value:.3f}" if isinstance(value, float) else str(value)
