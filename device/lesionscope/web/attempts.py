"""Limits on guessing passwords and the set-up code."""

import threading

from limits import RateLimitItemPerHour, RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter

_PER_NAME_AND_ADDRESS = RateLimitItemPerMinute(5, 5)
_PER_NAME = RateLimitItemPerHour(100)  # more than one address can spend, so one cannot lock a person out
_PER_ADDRESS = RateLimitItemPerMinute(30)


class Attempts:
    def __init__(self) -> None:
        self._limiter = MovingWindowRateLimiter(MemoryStorage())
        self.one_at_a_time = threading.Lock()  # a password hash takes 32 MB on purpose

    def allow(self, name: str, address: str) -> bool:
        """Counts the attempt before it is checked, so that parallel guesses count too."""
        return (
            self._limiter.hit(_PER_ADDRESS, address)
            and self._limiter.hit(_PER_NAME_AND_ADDRESS, name, address)
            and self._limiter.hit(_PER_NAME, name)
        )

    def succeeded(self, name: str, address: str) -> None:
        self._limiter.clear(_PER_NAME_AND_ADDRESS, name, address)
        self._limiter.clear(_PER_NAME, name)
