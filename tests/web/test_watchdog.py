"""The test is systemd: it listens on the socket that NOTIFY_SOCKET names."""

import select
import socket
import threading
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from kiosk_support import wait_until
from kiosk_support.kiosks import staged_kiosk
from kiosk_support.stand_ins import StagedCamera
from lesionscope.camera import feed
from lesionscope.kiosk import watchdog
from lesionscope.web.app import create_app
from lesionscope.web.server import serving


@pytest.fixture
def watched(tmp_path, monkeypatch):
    with ExitStack() as stack:
        systemd = stack.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
        systemd.bind("")  # an abstract name of the kernel's choosing
        systemd.settimeout(20)
        monkeypatch.setenv("NOTIFY_SOCKET", "@" + systemd.getsockname()[1:].decode())
        monkeypatch.setenv("WATCHDOG_USEC", "200000")

        def watched(camera):
            kiosk = stack.enter_context(staged_kiosk(tmp_path, camera))
            server, stopping = stack.enter_context(ExitStack()), threading.Event()
            watchdog.start_watchdog(
                kiosk, server.enter_context(serving(create_app(kiosk), "127.0.0.1", 0)), stopping
            )
            stack.callback(stopping.set)
            assert systemd.recv(64) == b"READY=1"
            return SimpleNamespace(kiosk=kiosk, server=server, systemd=systemd)

        yield watched


def is_fed(rig, caplog):
    """Whether checks end in a message or in a complaint. The first to end may have begun before this call."""

    def messages():
        while select.select([rig.systemd], [], [], 0)[0]:
            yield rig.systemd.recv(64)

    def two_have_ended():
        heard.extend(messages())
        return heard.count(b"WATCHDOG=1") >= 2 or caplog.text.count("cannot screen") >= 2

    heard = list(messages())
    heard.clear()
    caplog.clear()
    wait_until(two_have_ended)
    return len(heard) >= 2


def test_a_missing_camera_is_no_reason_to_restart(watched, caplog):
    rig = watched(camera := StagedCamera())
    assert is_fed(rig, caplog)
    camera.unplugged = True
    assert rig.kiosk.feed.preview(1, 0, seconds=0.2) is None
    wait_until(lambda: rig.kiosk.feed.problem)
    assert is_fed(rig, caplog)


@pytest.mark.parametrize("has_worked", [True, False])
def test_a_driver_that_never_returns_costs_one_restart_and_no_more(watched, caplog, monkeypatch, has_worked):
    released, camera = threading.Event(), StagedCamera()
    if not has_worked:
        camera.open = released.wait
    rig = watched(camera)
    if has_worked:
        rig.kiosk.feed.capture()
        camera.open = released.wait
        rig.kiosk.feed.preview(1, 0, seconds=0)
    monkeypatch.setattr(feed, "_STUCK_SECONDS", 0)
    assert is_fed(rig, caplog) != has_worked
    released.set()


def test_it_starves_while_a_model_fails(watched, caplog):
    rig = watched(StagedCamera())
    screener = rig.kiosk.screeners["tongue"]
    screener.screen = lambda photo: 1 / 0
    assert not is_fed(rig, caplog)
    del screener.screen
    assert is_fed(rig, caplog)


def test_it_starves_when_the_screens_server_is_gone(watched, caplog):
    rig = watched(StagedCamera())
    rig.server.close()
    assert not is_fed(rig, caplog)
