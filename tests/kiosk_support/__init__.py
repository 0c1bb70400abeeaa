"""Stand-ins and helpers shared by the kiosk's tests."""

import os
import time

import pytest


def missing(what):
    """A user's machine may lack a test tool; CI may not."""
    if os.environ.get("CI"):
        pytest.fail(f"CI needs {what}")
    pytest.skip(f"needs {what}")


def wait_until(condition):
    """For what another thread does. The limit only ends a test that has failed."""
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
