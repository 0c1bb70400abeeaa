"""Limits on guessing passwords and the set-up code."""

import threading

from lesionscope.web.rates import RateLimit


class Attempts:
    def __init__(self) -> None:
        self._per_address = RateLimit(30, 60)
        self._per_name_and_address = RateLimit(5, 5 * 60)
        self._per_name = RateLimit(100, 60 * 60)  # more than one address can spend, so it locks nobody out
        self.one_at_a_time = threading.Lock()  # a password hash takes 32 MB on purpose

    def allow(self, name: str, address: str) -> bool:
        """Counts the attempt before it is checked, so that parallel guesses count too."""
        return (
            self._per_address.allow(address)
            and self._per_name_and_address.allow((name, address))
            and self._per_name.allow(name)
        )

    def succeeded(self, name: str, address: str) -> None:
        self._per_name_and_address.forget((name, address))
        self._per_name.forget(name)
