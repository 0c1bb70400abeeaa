import pytest

from kiosk_support.field import Field
from kiosk_support.fixtures import kiosk as kiosk


@pytest.fixture
def field(tmp_path):
    return Field(tmp_path)
