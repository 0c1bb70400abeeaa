from pathlib import Path

import pytest
from hypothesis import settings

from lesionscope.records.encryption import keyring

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

keyring.PASSWORD_COST = 2  # in this process only; a real server uses the real one

SHARED = Path(__file__).parents[2] / "shared"


def _shared(name):
    if not (SHARED / name).is_dir():
        pytest.skip(f"needs the public sample photos in ../shared/{name}")
    return SHARED / name


@pytest.fixture(scope="session")
def shared_data():
    return _shared("data")


@pytest.fixture(scope="session")
def shared_formats():
    return _shared("formats")
