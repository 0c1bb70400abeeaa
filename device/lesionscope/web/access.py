"""Who is asking, and whether they may. A route that does not say what it needs is closed to everyone."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, cast

from flask import abort, current_app, flash, g, redirect, request, session, url_for
from werkzeug import Response

from lesionscope.records.accounts import Account
from lesionscope.web.entrance import entrance, kiosk
from lesionscope.web.entries import keep_entry
from lesionscope.web.translation import gettext as _

_SIGN_IN_ASSETS = ("base.css", "icon.svg")


class Right(Enum):
    SIGN_IN = auto()
    ENTER = auto()  # what everyone who is let in shares, such as the style sheets
    WATCH = auto()
    OWN_ACCOUNT = auto()
    SCREEN = auto()
    READ = auto()
    FOLLOW_UP = auto()  # includes phone numbers and villages
    REVIEW = auto()
    MANAGE = auto()


_STAFF = {Right.SIGN_IN, Right.ENTER, Right.OWN_ACCOUNT}
_RIGHTS = {
    "stranger": {Right.SIGN_IN},
    "screen": {Right.SIGN_IN, Right.ENTER, Right.WATCH, Right.SCREEN},
    "viewer": _STAFF | {Right.WATCH, Right.READ},
    "reviewer": _STAFF | {Right.REVIEW},
    "operator": _STAFF | {Right.WATCH, Right.READ, Right.SCREEN, Right.FOLLOW_UP},
    "supervisor": set(Right),
}


@dataclass(frozen=True)
class Actor:
    role: str
    name: str = ""  # empty unless signed in

    def may(self, right: Right) -> bool:
        return right in _RIGHTS[self.role]


def needs[View: Callable[..., Any]](
    right: Right, background: bool = False, renews: bool = True
) -> Callable[[View], View]:
    """`background` marks what a page asks for by itself, which does not show that anyone is there.

    On the network such a request still renews the sign-in, unless `renews` is false.
    """

    def mark(view: View) -> View:
        vars(view).update(right=right, background=background, renews=renews)
        return view

    return mark


def actor() -> Actor:
    return cast(Actor, g.get("actor") or Actor("stranger"))


def home_url() -> str:
    """Where someone who is signed in begins, unless it is to screen."""
    return url_for("records.index" if actor().may(Right.READ) else "review.queue")


def is_api() -> bool:
    return request.path.startswith("/api/")


def check_access() -> Response | None:
    view = current_app.view_functions.get(request.endpoint or "")
    background = getattr(view, "background", False)
    # A supervisor's laptop may follow the list untouched; the kiosk's screen stands in public.
    renew = (entrance.network or not background) and getattr(view, "renews", True)
    g.actor = _token_holder() if is_api() else _browser_user(renew)
    if request.endpoint == "static":
        is_public = (request.view_args or {})["filename"] in _SIGN_IN_ASSETS
        right = Right.SIGN_IN if is_public else Right.ENTER
    else:  # an unknown address looks to a stranger like any other
        right = getattr(view, "right", None) if view else Right.ENTER  # type: ignore[assignment]
    if actor().may(right):
        return None
    if actor().name:
        abort(403)
    if is_api() or background:
        abort(401)
    return_to = request.full_path.rstrip("?") if request.method == "GET" and request.path != "/" else None
    if request.method == "POST" and getattr(view, "offers_entry_again", False) and keep_entry():
        return_to = request.path
        flash(
            _("Your sign-in had ended, so nothing was saved. Sign in, and your entry is offered again."),
            "problem",
        )
    elif request.method == "POST" and "sign_in" in session:
        flash(_("Your sign-in had ended, so nothing was done."), "problem")
    return redirect(url_for("sign_in.form", next=return_to))


def sign_in(user: Account) -> None:
    entrance.sign_ins.remove(session.get("sign_in", ""))
    session["sign_in"] = secrets.token_urlsafe()
    entrance.sign_ins.put(session["sign_in"], user)
    g.actor = Actor(user.role, user.name)
    audit("signed_in")
    kiosk.encrypting.start()


def clear_session() -> None:
    """Ends the sign-in and the visit on the server, so that a copy of the cookie is worth nothing."""
    entrance.sign_ins.remove(session.pop("sign_in", ""))
    entrance.entries.remove(session.pop("entry", ""))
    end_visit()


def end_visit() -> None:
    """The next person gets neither this one's language nor, at the kiosk's screen, the worker's sign-in."""
    kiosk.visits.end(entrance.name, session.pop("visit", ""))
    session.pop("language", None)
    if not entrance.network:
        entrance.sign_ins.remove(session.pop("sign_in", ""))
        g.actor = Actor("screen")


def still_admitted() -> Callable[[], bool]:
    """A check for a response that outlives its request."""
    key, sign_ins, accounts = session.get("sign_in", ""), entrance.sign_ins, kiosk.accounts
    if not entrance.network:
        return lambda: True
    return lambda: (user := sign_ins.get(key)) is not None and accounts.find("users", user.name) == user


def audit(action: str, subject: object = "") -> None:
    kiosk.audit.write(*who_and_where(), action, str(subject))


def who_and_where() -> tuple[str, str]:
    return actor().name or "(screen)", request.remote_addr or ""


def _browser_user(renew: bool) -> Actor:
    user = entrance.sign_ins.get(session.get("sign_in", ""), renew)
    if user and kiosk.accounts.find("users", user.name) == user:
        return Actor(user.role, user.name)
    return Actor("stranger" if entrance.network else "screen")


def _token_holder() -> Actor:
    """The API ignores cookies, so no other site can call it through a signed-in browser."""
    given = request.authorization
    holder = kiosk.accounts.check_token(given.token or "") if given and given.type == "bearer" else None
    return Actor(holder.role, f"token:{holder.name}") if holder else Actor("stranger")
