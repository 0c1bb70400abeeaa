"""What one check found."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    """Pages translate the topic and the advice. The detail is technical, and stays in English."""

    topic: str
    state: Literal["ok", "warning", "problem", "unknown"]  # unknown: this machine has no such sensor
    detail: str
    advice: str = ""
