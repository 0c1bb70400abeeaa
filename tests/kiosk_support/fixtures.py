"""Fixtures that several folders' conftest.py take in."""

import pytest

from kiosk_support.kiosks import add_staff, staged_kiosk


@pytest.fixture
def kiosk(tmp_path):
    with staged_kiosk(tmp_path / "data") as kiosk:
        add_staff(kiosk)
        yield kiosk
