"""The live preview, its hints and the shutter button."""

import time
from collections.abc import Callable, Iterator

from flask import Blueprint, Response, abort, render_template, request
from flask.typing import ResponseReturnValue

from lesionscope.camera.feed import Feed
from lesionscope.camera.framing import ZOOMS
from lesionscope.camera.protocol import CameraError
from lesionscope.causes import REASONS
from lesionscope.sites import SITES
from lesionscope.web import words
from lesionscope.web.access import Right, audit, needs, still_admitted
from lesionscope.web.entrance import entrance, kiosk
from lesionscope.web.forms import one_of
from lesionscope.web.translation import gettext as _

blueprint = Blueprint("camera", __name__, url_prefix="/camera")
_HINT_SECONDS = 0.35
_SILENT_SECONDS = 3.0
_PART = b"--frame\r\nContent-Type: image/jpeg\r\n\r\n"


@blueprint.get("")
@needs(Right.READ)
def watch() -> ResponseReturnValue:
    return render_template("watch.html")


@blueprint.get("/preview.mjpg")
@needs(Right.WATCH, background=True)
def preview() -> ResponseReturnValue:
    frames = _frames(kiosk.feed, requested_zoom(), still_admitted())
    if entrance.network:
        audit("watched")
    if not entrance.viewer_places.acquire(timeout=0.3):  # a page that just closed may still hold one
        abort(503)
    response = Response(frames, mimetype="multipart/x-mixed-replace; boundary=frame")
    response.call_on_close(entrance.viewer_places.release)
    return response


@blueprint.get("/status")
@needs(Right.WATCH, background=True)
def status() -> ResponseReturnValue:
    """Answers after a moment, or at once when the button is pressed; the page then asks again."""
    accessories = kiosk.feed.accessories
    presses_seen = request.args.get("presses", type=int)
    presses = accessories.presses
    pressed = presses_seen is not None and accessories.wait_for_press(presses_seen, _HINT_SECONDS)
    if pressed:
        # The button is on the kiosk, so it belongs to the kiosk's own screen.
        return {"presses": accessories.presses, "shoot": not entrance.network}
    reply = {"presses": presses if presses_seen is None else min(presses, presses_seen)}
    screener = kiosk.screeners[one_of("site", SITES)] if "site" in request.args else None
    try:
        cause = kiosk.feed.look(requested_zoom(), screener.hint if screener else lambda rgb: None)
    except CameraError:
        return reply | {"state": "down", "hint": _("No picture from the camera. Check its cable.")}
    if screener is None:
        return reply | {"state": "live", "hint": ""}
    if cause is None:
        return reply | {"state": "ready", "hint": _("Ready. Hold still and take the photo.")}
    return reply | {"state": "adjust", "hint": _(words.HINTS.get(cause) or REASONS[cause])}


def requested_zoom() -> int:
    return int(one_of("zoom", [str(zoom) for zoom in ZOOMS])) if "zoom" in request.values else 1


def _frames(feed: Feed, zoom: int, admitted: Callable[[], bool]) -> Iterator[bytes]:
    """Ends when the camera falls silent: only a write would show that the viewer has gone."""
    shown = checked = time.monotonic()
    yield _PART
    while feed.running and (latest := feed.preview(zoom, shown, _SILENT_SECONDS)):
        shown = latest.taken
        if shown - checked > 1:
            if not admitted():
                return
            checked = shown
        yield latest.jpeg + b"\r\n" + _PART  # a browser draws a frame when it sees the next boundary
