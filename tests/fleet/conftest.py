import pytest

from kiosk_support.fleet import FieldKiosk, Host


@pytest.fixture
def host(tmp_path):
    return Host(tmp_path)


@pytest.fixture
def north(tmp_path, host):
    with FieldKiosk(tmp_path / "north") as kiosk:
        host.pair(kiosk)
        yield kiosk


@pytest.fixture
def south(tmp_path, host):
    with FieldKiosk(tmp_path / "south") as kiosk:
        host.pair(kiosk)
        yield kiosk
