"""A form that was sent after its sign-in had ended, kept in memory to be offered again."""

import secrets
from collections.abc import Callable, Mapping
from typing import Any

from flask import flash, g, request, session
from flask_wtf.csrf import validate_csrf
from wtforms import ValidationError

from lesionscope.web.entrance import entrance
from lesionscope.web.translation import gettext as _


def offers_entry_again[View: Callable[..., Any]](view: View) -> View:
    """For a form whose page has the same address, and fills it from `entry`."""
    vars(view)["offers_entry_again"] = True
    return view


def keep_entry() -> bool:
    """Only a form from one of our own pages is kept, and never a password."""
    try:
        validate_csrf(request.form.get("csrf_token"))
    except ValidationError:
        return False
    fields = {name: value for name, value in request.form.items() if "password" not in name}
    entrance.entries.put(session.setdefault("entry", secrets.token_urlsafe()), (request.path, fields))
    return True


def take_entry() -> None:
    """Runs after the access check, so only for someone who may see the page."""
    if request.method == "GET" and (key := session.get("entry")):
        path, fields = entrance.entries.get(key, renew=False) or ("", {})
        if path == request.path:
            entrance.entries.remove(session.pop("entry"))
            g.entry = fields
            flash(_("This is not saved yet. Check it, and save it again."), "problem")


def entry() -> Mapping[str, str]:
    """What the page's form should show in place of what is stored. Empty if nothing."""
    return g.get("entry") or request.form
