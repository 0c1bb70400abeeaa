"""Whether the camera gives new pictures."""

import json
import time
from contextlib import closing
from http.client import HTTPConnection, HTTPException

from lesionscope.camera.choice import REAL_KINDS
from lesionscope.camera.feed import Feed
from lesionscope.camera.protocol import CameraError
from lesionscope.causes import N_
from lesionscope.doctor.finding import Finding
from lesionscope.records.settings import Calibration, Settings

_TOPIC = N_("Camera")
_WAIT_SECONDS = 5


def check_camera(feed: Feed, settings: Settings) -> Finding:
    camera, deadline = feed.camera, time.monotonic() + _WAIT_SECONDS
    sizes: list[tuple[int, ...]] = []
    while len(sizes) < 2:  # a camera that has frozen still gives one picture
        try:
            sizes.append(feed.look(1, lambda rgb: rgb.shape[:2]))
        except CameraError as error:
            if time.monotonic() > deadline:
                advice = N_(
                    "Switch the kiosk off, press both ends of the camera's cable in, and switch it on."
                )
                return Finding(_TOPIC, "problem", str(error), advice)
    height, width = sizes[-1]
    detail = ", ".join(filter(None, (camera.kind, camera.name, f"{width}×{height}")))
    if camera.kind not in REAL_KINDS:
        advice = N_("These are not live pictures. Attach a camera and restart the kiosk.")
        return Finding(_TOPIC, "warning", detail, advice)
    if settings.calibrations.get(camera.kind, Calibration()).colour is None:
        return Finding(_TOPIC, "warning", detail, N_("Lock the colour under Set-up, White card."))
    return Finding(_TOPIC, "ok", detail)


def ask_about_camera(screen_port: int) -> Finding:
    """A camera has one user at a time, so a kiosk that is running does the check."""
    try:
        with closing(HTTPConnection("127.0.0.1", screen_port, timeout=3 * _WAIT_SECONDS)) as kiosk:
            kiosk.request("GET", "/camera/check")
            return Finding(**json.load(kiosk.getresponse()))
    except (OSError, HTTPException, ValueError, TypeError):
        detail = f"a running kiosk holds it, and does not answer on port {screen_port}"
        return Finding(_TOPIC, "problem", detail, "Name its port with --screen-port, or restart it.")
