"""Signing in and out, claiming a new kiosk, and clearing an idle screen."""

import re
import secrets

from flask import Blueprint, flash, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from lesionscope.causes import N_
from lesionscope.records.accounts import Account, AccountError
from lesionscope.records.record import fold
from lesionscope.web import access, words
from lesionscope.web.access import Right, needs
from lesionscope.web.entrance import entrance, kiosk
from lesionscope.web.explaining import with_cause
from lesionscope.web.forms import one_of
from lesionscope.web.translation import gettext as _
from lesionscope.web.translation import language_codes

blueprint = Blueprint("sign_in", __name__)


@blueprint.route("/sign-in", methods=["GET", "POST"])
@needs(Right.SIGN_IN)
def form() -> ResponseReturnValue:
    if request.method != "POST":
        return _page()
    claiming = "code" in request.form
    who = "" if claiming else fold(request.form.get("name", ""))[:40], request.remote_addr or ""
    if not entrance.attempts.allow(*who):
        return _page(_("Too many tries. Wait five minutes and try again.")), 429
    with entrance.attempts.one_at_a_time:
        try:
            user = _claim() if claiming else _check_password()
        except AccountError as error:
            return _page(with_cause(_(words.ACCOUNT_PROBLEM), error)), 400
    if user is None:
        return _page(_("That is not the set-up code.") if claiming else _("Wrong name or password.")), 401
    entrance.attempts.succeeded(*who)
    access.sign_in(user)
    wanted = request.args.get("next", "")
    is_ours = re.fullmatch(r"/(?!/)[\w/.?&=%+*~-]*", wanted)
    home = url_for("visit.home") if user.role == "operator" else access.home_url()
    if user.role == "supervisor" and not kiosk.clock.believed:
        home = url_for("clock.index")
    return redirect(wanted if is_ours else home, 303)


@blueprint.post("/sign-out")
@needs(Right.ENTER)
def sign_out() -> ResponseReturnValue:
    if entrance.network:
        access.clear_session()
    else:  # the person in front of the screen is still being screened
        entrance.sign_ins.remove(session.pop("sign_in", ""))
    return redirect(url_for("visit.home"), 303)


@blueprint.post("/idle")
@needs(Right.ENTER)
def idle() -> ResponseReturnValue:
    access.clear_session()
    return redirect(url_for("visit.home"), 303)


@blueprint.post("/still-here")
@needs(Right.ENTER)
def still_here() -> ResponseReturnValue:
    """The access check has renewed the sign-in; this renews the visit."""
    kiosk.visits.find(entrance.name, session.get("visit", ""))
    return "", 204


@blueprint.post("/language")
@needs(Right.ENTER)
def choose_language() -> ResponseReturnValue:
    session["language"] = one_of("language", language_codes())
    return redirect(url_for("visit.home"), 303)


@blueprint.route("/password", methods=["GET", "POST"])
@needs(Right.OWN_ACCOUNT)
def password() -> ResponseReturnValue:
    """One's own. It ends the person's other sign-ins."""
    if request.method != "POST":
        return render_template("password.html")
    who = access.actor().name, request.remote_addr or ""
    if not entrance.attempts.allow(*who):
        return render_template(
            "password.html", problem=_("Too many tries. Wait five minutes and try again.")
        ), 429
    with entrance.attempts.one_at_a_time:
        if not kiosk.accounts.check_password(who[0], request.form.get("old_password", "")):
            return render_template("password.html", problem=_("That is not your present password.")), 401
        entrance.attempts.succeeded(*who)
        try:
            set_typed_password(who[0])
        except AccountError as error:
            return render_template("password.html", problem=with_cause(_(words.ACCOUNT_PROBLEM), error)), 400
    flash(_("The password is changed."))
    return redirect(access.home_url(), 303)


def set_typed_password(name: str) -> None:
    """From a form that has it twice. Whoever changes their own stays signed in here."""
    if request.form.get("password") != request.form.get("password_again"):
        raise AccountError(N_("the two passwords differ"))
    kiosk.accounts.set_password(name, request.form.get("password", ""))
    access.audit("changed_password", f"users: {name}")
    if (user := kiosk.accounts.find("users", name)) and user.name == access.actor().name:
        access.sign_in(user)


def _page(problem: str = "") -> str:
    return render_template("sign_in.html", unclaimed=not kiosk.accounts.has_supervisor(), problem=problem)


def _check_password() -> Account | None:
    name = request.form.get("name", "")
    user = kiosk.accounts.check_password(name, request.form.get("password", ""))
    if user is None:
        # Only a real name is logged: people do type their password into the name field.
        known = kiosk.accounts.find("users", name)
        kiosk.audit.write(known.name if known else "?", request.remote_addr or "", "sign_in_failed")
    return user


def _claim() -> Account | None:
    given, expected = (re.sub(r"[^0-9]", "", code) for code in (request.form["code"], kiosk.setup_code))
    with kiosk.database.transaction():
        if kiosk.accounts.has_supervisor() or not secrets.compare_digest(given, expected):
            return None
        return kiosk.accounts.add_user(
            request.form.get("name", ""), "supervisor", request.form.get("password", "")
        )
