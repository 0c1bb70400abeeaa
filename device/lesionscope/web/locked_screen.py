"""An installed kiosk's own browser opens and saves no file, and must never show a print dialogue."""

import io
from typing import IO

from flask import Response, abort, make_response, redirect, render_template, request, url_for
from werkzeug.http import parse_options_header

from lesionscope.kiosk import stick
from lesionscope.kiosk.system import HelperError
from lesionscope.web.access import actor
from lesionscope.web.entrance import entrance, kiosk
from lesionscope.web.explaining import device_problem
from lesionscope.web.forms import one_of
from lesionscope.web.uploads import MAX_UPLOAD_BYTES


def is_locked_screen() -> bool:
    return kiosk.system is not None and not entrance.network


def can_print() -> bool:
    return not is_locked_screen() or kiosk.printing.is_ready(kiosk.settings.printer)


def download_to_stick(response: Response) -> Response:
    """Whatever a page would download there is written to the USB stick."""
    disposition, about = parse_options_header(response.headers.get("Content-Disposition"))
    if disposition != "attachment" or not (kiosk.stick and is_locked_screen()):
        return response
    if request.method == "HEAD" or request.path.startswith("/api/"):
        return response
    try:
        kiosk.stick.start(
            "export", actor().name, lambda root: stick.save(root, about["filename"], response.iter_encoded())
        )
    except HelperError as error:
        return show_device_problem(error)
    return make_response(redirect(url_for("stick.task"), 303))


def show_device_problem(error: HelperError) -> Response:
    return make_response(render_template("error.html", message=device_problem(error)), 409)


def sent_file(field: str, suffix: str, back: str) -> tuple[IO[bytes], str]:
    """A file and its name: uploaded, or from the stick. Ends the request with a list until one is chosen."""
    if "stick" not in request.form or not kiosk.stick:
        file = request.files[field]
        return file.stream, (file.filename or field)[:80]
    with kiosk.stick.opened() as root:
        names = stick.files_on(root, suffix)
        if "file" not in request.form:
            abort(make_response(render_template("setup/choose_file.html", names=names, back=back)))
        with (root / (name := one_of("file", names))).open("rb") as source:
            return io.BytesIO(source.read(MAX_UPLOAD_BYTES + 1)), name[-80:]
