"""The supervisor's pages for people, API tokens and the audit log."""

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from lesionscope.records.accounts import AccountError, Kind
from lesionscope.web import words
from lesionscope.web.access import Right, audit, needs
from lesionscope.web.entrance import kiosk
from lesionscope.web.forms import one_of, requested_filters, with_detail
from lesionscope.web.translation import gettext as _

blueprint = Blueprint("accounts", __name__, url_prefix="/setup")
_LOG_PAGE = 100


@blueprint.route("/<any(users, tokens):kind>", methods=["GET", "POST"])
@needs(Right.MANAGE)
def manage(kind: Kind) -> ResponseReturnValue:
    token, status = None, 200
    if request.method == "POST":
        try:
            token = _change(kind)
        except AccountError as error:
            flash(with_detail(_(words.ACCOUNT_PROBLEM), error), "problem")
            status = 400
        else:
            flash(_("Saved."))
            if token is None:  # a new token is shown in this reply only, and never put in a cookie
                return redirect(url_for("accounts.manage", kind=kind), 303)
    return render_template("setup/accounts.html", kind=kind, token=token), status


@blueprint.get("/log")
@needs(Right.MANAGE)
def log() -> ResponseReturnValue:
    entries = kiosk.audit.latest(_LOG_PAGE, requested_filters().before)
    older = entries[-1]["id"] if len(entries) == _LOG_PAGE else None
    return render_template("setup/log.html", entries=entries, older=older)


def _change(kind: Kind) -> str | None:
    token, name = None, request.form.get("remove") or request.form.get("name", "")
    if "remove" in request.form:
        kiosk.accounts.remove(kind, name)
    elif kind == "tokens":
        token = kiosk.accounts.add_token(name, one_of("role", words.ROLES))
    else:
        kiosk.accounts.add_user(name, one_of("role", words.ROLES), request.form.get("password", ""))
    audit("removed_account" if "remove" in request.form else "added_account", f"{kind}: {name}")
    return token
