"""Stand-ins and helpers shared by the kiosk's tests."""

import os

import pytest


def missing(what):
    """A user's machine may lack a test tool; CI may not."""
    if os.environ.get("CI"):
        pytest.fail(f"CI needs {what}")
    pytest.skip(f"needs {what}")
