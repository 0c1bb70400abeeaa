"""Things held in memory for as long as they are in use: visits and sign-ins."""

import threading
import time
from collections.abc import Callable


class Expiring[T]:
    """Timed by the monotonic clock. When full, the entry that was used longest ago goes."""

    def __init__(self, idle_seconds: Callable[[], float], capacity: int) -> None:
        self._idle_seconds, self._capacity = idle_seconds, capacity
        self._entries: dict[str, tuple[T, float]] = {}
        self._lock = threading.Lock()

    def put(self, key: str, value: T) -> None:
        with self._lock:
            self._entries[key] = (value, time.monotonic())
            if len(self._entries) > self._capacity:
                del self._entries[min(self._entries, key=lambda other: self._entries[other][1])]

    def get(self, key: str, renew: bool = True) -> T | None:
        self.drop()
        with self._lock:
            if key not in self._entries:
                return None
            value = self._entries[key][0]
            if renew:
                self._entries[key] = (value, time.monotonic())
            return value

    def values(self) -> list[T]:
        """The one used longest ago first. This does not count as use."""
        self.drop()
        with self._lock:
            return [value for value, _ in sorted(self._entries.values(), key=lambda entry: entry[1])]

    def remove(self, key: str) -> None:
        with self._lock:
            self._entries.pop(key, None)

    def drop(self, also: Callable[[T], bool] = lambda value: False) -> None:
        """Drop what has expired, and whatever `also` picks."""
        oldest = time.monotonic() - self._idle_seconds()
        with self._lock:
            self._entries = {
                key: (value, used)
                for key, (value, used) in self._entries.items()
                if used > oldest and not also(value)
            }
