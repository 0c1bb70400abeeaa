"""Builds the Flask app for one entrance."""

import logging
from urllib.parse import urlsplit

from flask import Flask, Response, jsonify, make_response, render_template, request
from flask_wtf import CSRFProtect
from flask_wtf.csrf import CSRFError
from werkzeug.exceptions import HTTPException

from lesionscope.camera.protocol import CameraError
from lesionscope.errors import LesionscopeError
from lesionscope.kiosk.kiosk import Kiosk
from lesionscope.kiosk.system import HelperError
from lesionscope.records.database import StorageError
from lesionscope.records.encryption.vault import LockedError
from lesionscope.sites import SITES
from lesionscope.web import (
    access,
    api,
    entries,
    locked_screen,
    overlay,
    problems,
    reading,
    settings_forms,
    translation,
    uploads,
    words,
)
from lesionscope.web.addresses import LOOPBACK_NAMES, network_addresses, own_names
from lesionscope.web.cookies import UndatedSessions, cookie_key
from lesionscope.web.entrance import Entrance, entrance
from lesionscope.web.explaining import explained
from lesionscope.web.pages import (
    accounts,
    camera,
    clock,
    doctor,
    earlier,
    follow_up,
    models,
    power,
    printer,
    programme,
    records,
    recovery,
    review,
    setup,
    sign_in,
    stick,
    storage,
    visit,
)

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; base-uri 'none'; "
        "form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",  # or any site open on the kiosk could embed its camera
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
# The screen needs no sign-in, so a proxy in front of it would hand the camera to everyone.
_PROXY_HEADERS = ("Forwarded", "Via", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP")

_log = logging.getLogger(__name__)


def create_app(kiosk: Kiosk, network: bool = False, host_names: tuple[str, ...] = ()) -> Flask:
    """Without `network` this is the kiosk's own screen, which must be served on loopback only."""
    app = Flask(__name__)
    app.request_class = uploads.InMemoryRequest
    app.session_interface = UndatedSessions()
    app.extensions["lesionscope"] = Entrance(kiosk, network, host_names)
    app.config.update(
        SECRET_KEY=cookie_key(kiosk.database.folder),
        SESSION_COOKIE_NAME="__Host-lesionscope" if network else "lesionscope",
        SESSION_COOKIE_SECURE=network,
        SESSION_COOKIE_SAMESITE="Lax",
        MAX_CONTENT_LENGTH=uploads.MAX_FORM_BYTES,
        WTF_CSRF_TIME_LIMIT=None,  # the start page may stand open all day
    )

    # In this order, nothing of a stranger's request is read into memory.
    app.before_request(_check_host)
    app.before_request(access.check_access)
    app.before_request(entries.take_entry)
    app.before_request(uploads.admit_upload)
    CSRFProtect(app).exempt(api.blueprint)
    app.teardown_request(uploads.release_upload)
    app.after_request(_add_headers)
    app.after_request(locked_screen.download_to_stick)
    for kind in (HTTPException, LesionscopeError):
        app.register_error_handler(kind, _show_error)
    app.register_error_handler(HelperError, locked_screen.show_device_problem)
    for module in (clock, printer, stick, power, recovery, follow_up, review, programme):
        app.register_blueprint(module.blueprint)
    for module in (visit, camera, records, earlier, setup, accounts, models, storage, doctor, sign_in, api):
        app.register_blueprint(module.blueprint)

    templates = app.jinja_env
    templates.trim_blocks = templates.lstrip_blocks = True
    templates.add_extension("jinja2.ext.i18n")
    templates.install_gettext_callables(translation.gettext, translation.ngettext, newstyle=True)  # type: ignore[attr-defined]
    templates.filters["translated"] = translation.gettext
    templates.filters["in_words"] = lambda name, table: (
        translation.gettext(table[name]) if name in table else name
    )
    templates.globals.update(
        kiosk=kiosk,
        network=network,
        actor=access.actor,
        Right=access.Right,
        words=words,
        sites=SITES,
        entry=entries.entry,
        shown_mark=settings_forms.shown_mark,
        is_locked_screen=locked_screen.is_locked_screen,
        can_print=locked_screen.can_print,
        max_upload_bytes=uploads.MAX_UPLOAD_BYTES,
        notices=lambda: problems.notices(kiosk),
        reading=reading,
        overlay=overlay,
        translation=translation,
    )
    return app


def _check_host() -> Response | None:
    """Another site's name pointed at this machine would otherwise let its scripts read these pages."""
    name = urlsplit(f"//{request.host}").hostname
    if not entrance.network and any(header in request.headers for header in _PROXY_HEADERS):
        return Response("The kiosk's screen takes no proxy. Use serve --lan.\n", 400, mimetype="text/plain")
    if name in LOOPBACK_NAMES:
        return None
    if not entrance.network:
        return Response("This page answers only as 127.0.0.1 or localhost.\n", 400, mimetype="text/plain")
    if name in entrance.host_names or name in own_names() or name in network_addresses():
        return None
    return Response("Unknown host name. Allow it with: serve --host-name NAME\n", 400, mimetype="text/plain")


def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    if request.endpoint != "static":
        response.headers["Cache-Control"] = "no-store"  # no photo stays in a browser's cache
    return response


def _show_error(error: Exception) -> Response:
    if isinstance(error, HTTPException):
        status, detail = error.code or 500, ""
    elif isinstance(error, LockedError):
        status, detail = 423, ""
    elif isinstance(error, StorageError):
        _log.error("%s", error)
        status, detail = 507, ""
    else:
        status, detail = 503 if isinstance(error, CameraError) else 400, str(error)
    message = (
        words.STALE_PAGE if isinstance(error, CSRFError) else words.ERRORS.get(status, words.ERRORS[400])
    )
    if access.is_api():
        response = make_response(jsonify(error=detail or message), status)
        if status == 401:
            response.headers["WWW-Authenticate"] = "Bearer"
    else:
        cause = explained(error) if detail else ""
        response = make_response(render_template("error.html", message=message, cause=cause), status)
    if status in (429, 503):
        response.headers["Retry-After"] = "2"
    return response
