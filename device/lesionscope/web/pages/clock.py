"""The supervisor's page for the date and time."""

from datetime import datetime
from typing import Annotated

from flask import Blueprint, abort, flash, render_template, request
from flask.typing import ResponseReturnValue
from msgspec import Meta, Struct

from lesionscope.doctor.machine import EARLIEST
from lesionscope.kiosk.clock import uptime
from lesionscope.shapes import ShapeError, parse_form
from lesionscope.web.access import Right, needs
from lesionscope.web.entrance import kiosk
from lesionscope.web.settings_forms import ask_first, saved
from lesionscope.web.translation import gettext as _

blueprint = Blueprint("clock", __name__, url_prefix="/setup/clock")
_LAST_YEAR = 2099


class _Typed(Struct):
    year: int
    month: int
    day: int
    hour: int
    minute: int


class _FromBrowser(Struct):
    seconds: Annotated[float, Meta(ge=0, le=2**32)]  # by the browser's clock
    uptime: Annotated[float, Meta(ge=0, le=2**32)]  # the kiosk's, at that moment


@blueprint.route("", methods=["GET", "POST"])
@needs(Right.MANAGE)
def index() -> ResponseReturnValue:
    if request.method != "POST":
        return _page()
    try:
        moment = _sent_time()
        meant = (moment or datetime.now()).astimezone()
        if not (meant >= EARLIEST and meant.year <= _LAST_YEAR):
            raise ValueError
    except (ShapeError, ValueError, OverflowError):
        flash(_("Nothing was saved: that cannot be today’s date and time."), "problem")
        return _page(), 400
    count = kiosk.would_erase(kiosk.settings.retention_days, meant.date())
    question = _(
        "Not saved yet. Records that would be past their time on %(date)s, and erased for good: %(count)d"
    )
    ask_first(question % {"date": meant.date(), "count": count}, _("Save and erase them"), count)
    kiosk.clock.set(moment)
    return saved()


def _sent_time() -> datetime | None:
    """None if the clock is said to be right."""
    if "right" in request.form:
        return None
    if not kiosk.system:
        abort(400)
    if "browser" in request.form:
        sent = parse_form(_FromBrowser, request.form.to_dict())
        return datetime.fromtimestamp(sent.seconds + uptime() - sent.uptime)
    typed = parse_form(_Typed, request.form.to_dict())
    return datetime(typed.year, typed.month, typed.day, typed.hour, typed.minute)


def _page() -> str:
    return render_template("setup/clock.html", now=datetime.now().astimezone(), uptime=uptime())
