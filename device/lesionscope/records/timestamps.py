"""The time, as records and the log hold it."""

from datetime import datetime


def timestamp() -> str:
    """Local time with its offset. It is for people to read: order always comes from a sequence."""
    return datetime.now().astimezone().isoformat(timespec="seconds")
