"""Photos and bundles sent by a browser or a program."""

import io
import threading
from collections.abc import Callable
from contextlib import closing
from typing import IO, Any

from cheroot.errors import MaxSizeExceeded
from cheroot.server import ChunkedRFile
from flask import Request, abort, current_app, g, request

from lesionscope.errors import PhotoError
from lesionscope.imaging.photo import decode_photo
from lesionscope.kiosk.visit import Spot, Visit
from lesionscope.web.access import actor
from lesionscope.web.entrance import entrance, kiosk

MAX_UPLOAD_BYTES = 64_000_000
MAX_FORM_BYTES = 64_000
_QUEUE_SECONDS = 10
_decoding = threading.Lock()  # a small file can decode to hundreds of megabytes


class InMemoryRequest(Request):
    """Werkzeug spools uploads to disk, where a photo taken without consent to storage must never be."""

    def _get_file_stream(self, *args: Any, **kwargs: Any) -> IO[bytes]:
        return io.BytesIO()


def takes_an_upload[View: Callable[..., Any]](view: View) -> View:
    vars(view)["takes_an_upload"] = True
    return view


def admit_upload() -> None:
    """Runs after the access check and before the body is read."""
    if getattr(current_app.view_functions.get(request.endpoint or ""), "takes_an_upload", False):
        count_against_rate()
        request.max_content_length = MAX_UPLOAD_BYTES
        if not entrance.upload_places.acquire(timeout=_QUEUE_SECONDS):
            abort(503)
        g.holds_upload_place = True
    if isinstance(stream := request.environ["wsgi.input"], ChunkedRFile):
        request.stream = _gathered(stream, request.max_content_length)


def _gathered(chunks: Any, limit: int | None) -> IO[bytes]:
    """A body that did not state its length. Werkzeug would cut it off at the limit without a word."""
    body, chunks.maxlen = io.BytesIO(), limit  # a chunk that would pass it is refused unread
    try:
        # Each read copies the rest of the chunk, so a large one is taken in one piece.
        while piece := chunks.read(max(1 << 16, len(chunks.buffer))):
            body.write(piece)
    except (MaxSizeExceeded, OSError, ValueError) as error:
        abort(413 if "Too Large" in str(error) else 400)
    body.seek(0)
    return body


def count_against_rate() -> None:
    if not entrance.upload_rate.allow(actor().name):
        abort(429)


def release_upload(error: BaseException | None) -> None:
    if g.pop("holds_upload_place", False):
        entrance.upload_places.release()


def screen_upload(visit: Visit, spot: Spot, view: str) -> None:
    file = request.files.get("photo")
    if file is None:
        raise PhotoError("no file was sent in the field 'photo'")
    with _decoding:
        with closing(file):  # or the form's copy would stay in memory too
            data = file.read()
        photo = decode_photo(data, (file.filename or "photo")[:80])
        del data
        kiosk.steps.screen(visit, spot, view, photo, "upload")
