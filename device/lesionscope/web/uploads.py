"""Photos and bundles sent by a browser or a program."""

import io
from collections.abc import Callable
from typing import IO, Any, TypeVar

from flask import Request, abort, current_app, g, request

from lesionscope.errors import PhotoError
from lesionscope.imaging.photo import Photo, decode_photo
from lesionscope.web.entrance import entrance

MAX_UPLOAD_BYTES = 64_000_000
MAX_FORM_BYTES = 64_000
_QUEUE_SECONDS = 10
_View = TypeVar("_View", bound=Callable[..., Any])


class InMemoryRequest(Request):
    """Werkzeug spools uploads to disk, where a photo taken without consent to storage must never be."""

    def _get_file_stream(self, *args: Any, **kwargs: Any) -> IO[bytes]:
        return io.BytesIO()


def takes_an_upload(view: _View) -> _View:
    vars(view)["takes_an_upload"] = True
    return view


def admit_upload() -> None:
    """Runs after the access check and before the body is read."""
    if getattr(current_app.view_functions.get(request.endpoint or ""), "takes_an_upload", False):
        request.max_content_length = MAX_UPLOAD_BYTES
        if not entrance.upload_places.acquire(timeout=_QUEUE_SECONDS):
            abort(503)
        g.holds_upload_place = True


def release_upload(error: BaseException | None) -> None:
    if g.pop("holds_upload_place", False):
        entrance.upload_places.release()


def uploaded_photo() -> Photo:
    file = request.files.get("photo")
    if file is None:
        raise PhotoError("no file was sent in the field 'photo'")
    return decode_photo(file.read(), (file.filename or "photo")[:80])
