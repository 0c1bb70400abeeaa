"""The two ways in to a kiosk: its own screen, and the network. Each is a Flask app with its own state."""

import threading
from typing import Literal, cast

from flask import current_app
from werkzeug.local import LocalProxy

from lesionscope.kiosk.expiring import Expiring
from lesionscope.kiosk.kiosk import Kiosk
from lesionscope.kiosk.open_visits import NETWORK_IDLE_SECONDS
from lesionscope.records.accounts import Account
from lesionscope.web.attempts import Attempts
from lesionscope.web.rates import RateLimit

MAX_VIEWERS = 8
MAX_UPLOADS = 2  # being read at once; each can hold a whole file in memory
MAX_UPLOADS_A_MINUTE = 1200  # for each account, with its captures over the API
THREADS = 3 * MAX_VIEWERS + 8  # a viewer holds one for the stream and often one for hints


class Entrance:
    def __init__(self, kiosk: Kiosk, network: bool, host_names: tuple[str, ...] = ()) -> None:
        self.kiosk, self.network, self.host_names = kiosk, network, host_names
        self.name: Literal["network", "screen"] = "network" if network else "screen"
        idle_seconds = (lambda: NETWORK_IDLE_SECONDS) if network else kiosk.screen_idle_seconds
        self.sign_ins = Expiring[Account](idle_seconds, capacity=200)
        kiosk.sign_ins.append(self.sign_ins)
        self.entries = Expiring[tuple[str, dict[str, str]]](
            idle_seconds, capacity=50
        )  # by path, not yet saved
        self.attempts = Attempts()
        self.viewer_places = threading.BoundedSemaphore(MAX_VIEWERS)
        self.upload_places = threading.BoundedSemaphore(MAX_UPLOADS)
        self.upload_rate = RateLimit(MAX_UPLOADS_A_MINUTE, 60)


def current_entrance() -> Entrance:
    return cast(Entrance, current_app.extensions["lesionscope"])


entrance = cast(Entrance, LocalProxy(current_entrance))
kiosk = cast(Kiosk, LocalProxy(lambda: current_entrance().kiosk))
