"""Saving a set-up page's form: only what was edited, and nothing that erases before a second yes."""

import hashlib
from typing import Any

from flask import abort, flash, make_response, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from lesionscope.shapes import ShapeError
from lesionscope.web.access import audit
from lesionscope.web.entrance import kiosk
from lesionscope.web.entries import entry
from lesionscope.web.explaining import with_cause
from lesionscope.web.translation import gettext as _


def mark_of(value: object) -> str:
    """Stands for a setting's value in a form, which sends it back as `was_NAME`."""
    return hashlib.sha256(repr(value).encode()).hexdigest()[:12]


def shown_mark(name: str) -> str:
    """An entry that is offered again was still made against the settings that it first showed."""
    return entry().get(f"was_{name}") or mark_of(getattr(kiosk.settings, name))


def edited_settings(template: str, **sent: Any) -> dict[str, Any]:
    """Those that differ from what the form showed. Ends the request if one is wrong, or was changed twice."""
    stored = kiosk.settings
    try:
        wanted = stored.changed(**sent)
    except ShapeError as error:
        flash(with_cause(_("Nothing was saved. Check the values."), error), "problem")
        abort(make_response(render_template(template), 400))
    was = {name: shown_mark(name) for name in sent}
    edited = {
        name: value
        for name in sent
        if (value := getattr(wanted, name)) != getattr(stored, name) and mark_of(value) != was[name]
    }
    if any(was[name] != mark_of(getattr(stored, name)) for name in edited):
        flash(_("Nothing was saved: someone else has changed the same setting. Here is theirs."), "problem")
        abort(redirect(request.path, 303))
    return edited


def ask_first(question: str, action: str, count: int = 1, back: str = "") -> None:
    """Ends the request with the question, unless the form has agreed to at least this count."""
    if count > request.form.get("sure", 0, type=int):
        page = render_template(
            "setup/question.html", question=question, action=action, count=count, back=back
        )
        abort(make_response(page))


def saved(**where: str) -> ResponseReturnValue:
    audit("changed_settings", request.path)
    flash(_("Saved."))
    return redirect(url_for(request.endpoint or "", **where), 303)  # type: ignore[arg-type]
