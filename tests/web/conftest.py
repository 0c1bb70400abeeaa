import pytest

from kiosk_support.clients import Visitor, api_client
from kiosk_support.fixtures import kiosk as kiosk
from lesionscope.web.app import create_app


@pytest.fixture
def screen_app(kiosk):
    return create_app(kiosk)


@pytest.fixture
def network_app(kiosk):
    return create_app(kiosk, network=True, host_names=("kiosk.example",))


@pytest.fixture
def screen(screen_app):
    return Visitor(screen_app)


@pytest.fixture
def supervisor(network_app):
    return Visitor(network_app, "supervisor")


@pytest.fixture
def api(network_app, kiosk):
    return api_client(network_app, kiosk.accounts.add_token("test", "supervisor"))
