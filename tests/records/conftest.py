from contextlib import closing

import pytest

from lesionscope.records.database import Database
from lesionscope.records.store import Store


@pytest.fixture
def database(tmp_path):
    with closing(Database(tmp_path / "data")) as database:
        yield database


@pytest.fixture
def store(database):
    return Store(database)
