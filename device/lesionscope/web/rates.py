"""Limits on how often something may be tried.

They go by the monotonic clock. The rate-limiting libraries go by the calendar, so setting the clock back
would lock people out until it caught up.
"""

import threading
import time
from collections import Counter, deque
from collections.abc import Hashable


class RateLimit:
    def __init__(self, most: int, seconds: float) -> None:
        self.most, self.seconds = most, seconds
        self._tries: deque[tuple[float, Hashable]] = deque()
        self._counts = Counter[Hashable]()
        self._lock = threading.Lock()

    def allow(self, key: Hashable) -> bool:
        """Counts the try if it is allowed."""
        with self._lock:
            now = time.monotonic()
            while self._tries and self._tries[0][0] <= now - self.seconds:
                _, old = self._tries.popleft()
                self._counts[old] -= 1
                if not self._counts[old]:
                    del self._counts[old]
            if self._counts[key] >= self.most:
                return False
            self._tries.append((now, key))
            self._counts[key] += 1
            return True

    def forget(self, key: Hashable) -> None:
        with self._lock:
            self._tries = deque(one for one in self._tries if one[1] != key)
            del self._counts[key]
