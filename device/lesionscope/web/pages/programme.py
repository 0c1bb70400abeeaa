"""The programme's report, and its set-up page."""

from datetime import date

from flask import Blueprint, flash, render_template, request
from flask.typing import ResponseReturnValue

from lesionscope.records.settings import INTAKE_FIELDS
from lesionscope.records.tallies import tallies
from lesionscope.reports.counts import Report
from lesionscope.shapes import ShapeError, parse_form
from lesionscope.sites import SITES
from lesionscope.web.access import Right, needs
from lesionscope.web.entrance import kiosk
from lesionscope.web.explaining import with_cause
from lesionscope.web.forms import Days, filled
from lesionscope.web.settings_forms import saved
from lesionscope.web.translation import gettext as _

blueprint = Blueprint("programme", __name__)


@blueprint.get("/report")
@needs(Right.READ)
def report() -> ResponseReturnValue:
    """By default of this month and the twelve before it."""
    days, counted = parse_form(Days, filled(request.args)), Report()
    until = days.until or date.today()
    since = days.since or date(max(until.year - 1, 1), until.month, 1)
    counted.add(kiosk.settings.clinic_name, tallies(kiosk.database, since, until))
    return render_template("report/page.html", report=counted, since=since, until=until)


@blueprint.route("/setup/programme", methods=["GET", "POST"])
@needs(Right.MANAGE)
def setup() -> ResponseReturnValue:
    """Only what was edited changes, so a form that was left open undoes nothing."""
    further = [view for site in SITES.values() for view in site.further_views]
    if request.method != "POST":
        return render_template("setup/programme.html", further=further)
    form, changes = request.form, dict[str, object]()
    for name, choices in (("intake", INTAKE_FIELDS), ("further_views", further)):
        ticked, was = set(form.getlist(name)), set(form.get(f"was_{name}", "").split())
        chosen = (set(getattr(kiosk.settings, name)) | (ticked - was)) - (was - ticked)
        changes[name] = [choice for choice in choices if choice in chosen]
    if form.get("review_percent") != form.get("was_review_percent"):
        changes["review_percent"] = form.get("review_percent")
    try:
        kiosk.change_settings(**changes)
    except ShapeError as error:
        flash(with_cause(_("Nothing was saved. Check the values."), error), "problem")
        return render_template("setup/programme.html", further=further), 400
    return saved()
