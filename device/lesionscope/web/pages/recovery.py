"""The recovery code: writing it down, replacing it, and using it."""

import secrets

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from lesionscope.records.accounts import AccountError
from lesionscope.web import access, words
from lesionscope.web.access import Right, audit, needs
from lesionscope.web.entrance import entrance, kiosk
from lesionscope.web.explaining import with_cause
from lesionscope.web.pages.sign_in import set_typed_password
from lesionscope.web.settings_forms import ask_first
from lesionscope.web.translation import gettext as _

blueprint = Blueprint("recovery", __name__)


@blueprint.route("/setup/encryption", methods=["GET", "POST"])
@needs(Right.MANAGE)
def index() -> ResponseReturnValue:
    vault = kiosk.database.vault
    if request.method != "POST":
        return render_template("setup/encryption.html", vault=vault)
    if "replace" in request.form:
        ask_first(_("The recovery code that you have now will stop working."), _("Make a new recovery code"))
        vault.replace_code()
        audit("replaced_recovery_code")
    elif "written" in request.form:
        # A page left open may show a code that has been replaced since.
        if vault.code_to_show and secrets.compare_digest(
            request.form["written"].encode(), vault.code_to_show.encode()
        ):
            vault.confirm_code()
            audit("confirmed_recovery_code")
    elif problem := _use_code():
        flash(problem[0], "problem")
    return redirect(request.path, 303)


@blueprint.route("/recover", methods=["GET", "POST"])
@needs(Right.SIGN_IN)
def recover() -> ResponseReturnValue:
    """A new password, for when no supervisor is left to give one."""
    if request.method != "POST":
        return render_template("recover.html")
    if problem := _use_code():
        return render_template("recover.html", problem=problem[0]), problem[1]
    try:
        with entrance.attempts.one_at_a_time:
            set_typed_password(name := request.form.get("name", ""))
    except AccountError as error:
        return render_template("recover.html", problem=with_cause(_(words.ACCOUNT_PROBLEM), error)), 400
    access.sign_in(kiosk.accounts.find("users", name) or abort(404))
    flash(_("The password is changed."))
    return redirect(url_for("visit.home"), 303)


def _use_code() -> tuple[str, int] | None:
    """Unlocks the vault. Returns what went wrong, with its status."""
    who = "(recovery code)", request.remote_addr or ""
    if not entrance.attempts.allow(*who):
        return _("Too many tries. Wait five minutes and try again."), 429
    if not kiosk.database.vault.unlock_with_code(request.form.get("code", "")):
        kiosk.audit.write(*who, "sign_in_failed")
        return _("That is not the recovery code."), 401
    entrance.attempts.succeeded(*who)
    kiosk.accounts.tidy_slots()
    audit("used_recovery_code")
    return None
