"""The supervisor's pages for people, API tokens and the audit log."""

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from lesionscope.records.accounts import AccountError, Kind
from lesionscope.web import words
from lesionscope.web.access import Right, actor, audit, needs
from lesionscope.web.entrance import entrance, kiosk
from lesionscope.web.entries import offers_entry_again
from lesionscope.web.explaining import with_cause
from lesionscope.web.forms import one_of, requested_filters
from lesionscope.web.pages.sign_in import set_typed_password
from lesionscope.web.translation import gettext as _

blueprint = Blueprint("accounts", __name__, url_prefix="/setup")
_LOG_PAGE = 100


@blueprint.route("/<any(users, tokens):kind>", methods=["GET", "POST"])
@needs(Right.MANAGE)
@offers_entry_again
def manage(kind: Kind) -> ResponseReturnValue:
    token, status = None, 200
    if "remove" in request.form and "sure" not in request.form:
        account = kiosk.accounts.find(kind, request.form["remove"]) or abort(404)
        return render_template("setup/remove.html", kind=kind, account=account)
    if request.method == "POST":
        try:
            token = _change(kind)
        except AccountError as error:
            flash(with_cause(_(words.ACCOUNT_PROBLEM), error), "problem")
            status = 400
        else:
            flash(_("Saved."))
            if token is None:  # a new token is shown in this reply only, and never put in a cookie
                return redirect(url_for("accounts.manage", kind=kind), 303)
    return render_template("setup/accounts.html", kind=kind, token=token), status


@blueprint.route("/users/password", methods=["GET", "POST"])
@needs(Right.MANAGE)
def reset_password() -> ResponseReturnValue:
    """For someone who has forgotten theirs. One's own needs the present one, so it has its own page."""
    user = kiosk.accounts.find("users", request.args.get("name", "")) or abort(404)
    if user.name == actor().name:
        return redirect(url_for("sign_in.password"), 303)
    if request.method != "POST":
        return render_template("password.html", other=user.name)
    try:
        with entrance.attempts.one_at_a_time:
            set_typed_password(user.name)
    except AccountError as error:
        problem = with_cause(_(words.ACCOUNT_PROBLEM), error)
        return render_template("password.html", other=user.name, problem=problem), 400
    flash(_("The password is changed."))
    return redirect(url_for("accounts.manage", kind="users"), 303)


@blueprint.get("/log")
@needs(Right.MANAGE)
def log() -> ResponseReturnValue:
    entries = kiosk.audit.latest(_LOG_PAGE, requested_filters().before)
    older = entries[-1]["id"] if len(entries) == _LOG_PAGE else None
    return render_template("setup/log.html", entries=entries, older=older)


def _change(kind: Kind) -> str | None:
    token, name = None, request.form.get("remove") or request.form.get("name", "")
    if "remove" in request.form:
        leaving = kiosk.accounts.find(kind, name)
        for ended in kiosk.accounts.remove(kind, name):
            audit("removed_account", f"tokens: {ended}")
        if kind == "users" and leaving and leaving.role == "supervisor":
            flash(_("If they know the recovery code, make a new one under Set-up, Encryption."), "problem")
    elif kind == "tokens":
        token = kiosk.accounts.add_token(name, one_of("role", words.ROLES), maker=actor().name)
    else:
        kiosk.accounts.add_user(name, one_of("role", words.ROLES), request.form.get("password", ""))
    audit("removed_account" if "remove" in request.form else "added_account", f"{kind}: {name}")
    return token
