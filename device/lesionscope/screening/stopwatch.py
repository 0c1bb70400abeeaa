"""Time the stages of one screening."""

import time


class Stopwatch:
    def __init__(self) -> None:
        self.laps_ms: dict[str, float] = {}
        self._last = time.perf_counter()

    def lap(self, stage: str) -> None:
        """Add the time since the last lap to `stage`."""
        now = time.perf_counter()
        self.laps_ms[stage] = round(self.laps_ms.get(stage, 0) + 1000 * (now - self._last), 3)
        self._last = now
