"""Tell systemd that the kiosk is ready, and go on telling it for as long as the kiosk can screen.

Silence makes systemd restart the kiosk, so it is kept for what a restart can cure. A missing camera or a full
disk is not among that: uploads and records still work, and the pages say what is wrong.
"""

import logging
import os
import socket
import threading
from contextlib import closing
from http import HTTPStatus
from http.client import HTTPConnection

from lesionscope.arrays import Rgb
from lesionscope.camera.drawings import draw
from lesionscope.imaging.photo import Photo
from lesionscope.kiosk.kiosk import Kiosk
from lesionscope.sites import SITES

_CHECKS_PER_PERIOD = 4
_UPGRADE_SECONDS = 3600
_PICTURE_SIZE = (320, 240)

_log = logging.getLogger(__name__)


def ask_for_time() -> None:
    """Upgrading a large database can take longer than systemd allows for a start."""
    if "NOTIFY_SOCKET" in os.environ:
        _notify(b"EXTEND_TIMEOUT_USEC=%d" % (_UPGRADE_SECONDS * 10**6))


def start_watchdog(kiosk: Kiosk, screen_port: int, stopping: threading.Event) -> None:
    """Does nothing outside systemd."""
    if "NOTIFY_SOCKET" in os.environ:
        _notify(b"READY=1")
        if period := int(os.environ.get("WATCHDOG_USEC", 0)) / 1e6:
            arguments = (kiosk, screen_port, stopping, period / _CHECKS_PER_PERIOD)
            threading.Thread(target=_feed_until, args=arguments, name="watchdog", daemon=True).start()


def _feed_until(kiosk: Kiosk, screen_port: int, stopping: threading.Event, interval: float) -> None:
    pictures = {site: draw(site, 1, _PICTURE_SIZE).rgb for site in SITES}
    while not stopping.wait(interval):
        try:
            _check(kiosk, screen_port, pictures)
        except Exception:
            _log.exception("The kiosk cannot screen")
        else:
            _notify(b"WATCHDOG=1")


def _check(kiosk: Kiosk, screen_port: int, pictures: dict[str, Rgb]) -> None:
    """Raises, or never returns, when the kiosk cannot screen."""
    if kiosk.feed.stuck:
        raise TimeoutError("the camera's driver does not return")
    for site, picture in pictures.items():
        kiosk.screeners[site].screen(Photo(picture))
    with closing(HTTPConnection("127.0.0.1", screen_port)) as screen:
        screen.request("HEAD", "/")
        reply = screen.getresponse()
        reply.read()
    if reply.status == HTTPStatus.INTERNAL_SERVER_ERROR:
        raise RuntimeError("the start page fails")


def _notify(message: bytes) -> None:
    address = os.environ["NOTIFY_SOCKET"]
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.sendto(message, "\0" + address[1:] if address.startswith("@") else address)
