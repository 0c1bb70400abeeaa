"""Stopping the real server. make passes a signal on, and people press Ctrl+C twice, so several come."""

import os
import signal

import pytest

from kiosk_support.kiosks import real_serve


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_burst_of_signals_stops_the_server(tmp_path, stop):
    with real_serve(tmp_path, "--camera", "practice") as served:
        try:
            for _ in range(100_000):
                os.kill(served.process.pid, stop)
            assert served.process.wait(60) in (0, -stop)
        finally:
            served.process.kill()
