"""The follow-up list, and one person's referral with what is entered about it."""

from dataclasses import dataclass
from datetime import date
from typing import Annotated, Any, Literal

from flask import Blueprint, Response, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from msgspec import Meta, Struct, json

from lesionscope.records.filters import Filters
from lesionscope.records.follow_up import Entry, possible_entries
from lesionscope.records.personal_text import CONTACT, contact_in
from lesionscope.records.record import new_uid
from lesionscope.records.referral import Event
from lesionscope.records.standing import STAGES, Standing
from lesionscope.reports.fhir import fhir_bundle
from lesionscope.shapes import ShapeError, parse_form, plain
from lesionscope.web.access import Right, actor, audit, needs
from lesionscope.web.entrance import kiosk
from lesionscope.web.entries import offers_entry_again
from lesionscope.web.explaining import with_cause
from lesionscope.web.forms import Review, filled
from lesionscope.web.pages.records import photo_url, stored_record
from lesionscope.web.translation import gettext as _

blueprint = Blueprint("follow_up", __name__, url_prefix="/referrals")
_PAGE, _LONG_PAGE = 50, 1000
_SUPERVISORS_ENTRIES = ("treated", "reopened")


class Wish(Struct, forbid_unknown_fields=True):
    """Which part of the list is asked for."""

    stage: Literal[STAGES] = "due"  # type: ignore[valid-type]
    q: Annotated[str, Meta(max_length=200)] = ""
    skip: Annotated[int, Meta(ge=0, le=10**9)] = 0
    long: bool = False


@dataclass(frozen=True)
class Row:
    """One person. `contact` is empty for a role that may not see it."""

    standing: Standing
    contact: dict[str, str]

    @property
    def attempts(self) -> list[Event]:
        return [event for event in self.standing.events if event.kind == "contacted"]

    @property
    def days_overdue(self) -> int:
        return max(0, (date.today() - self.standing.due).days) if self.standing.stage == "due" else 0

    def as_json(self) -> dict[str, Any]:
        standing = self.standing
        return self.contact | {
            "person_code": standing.gravest.person_code,
            "visit": standing.visit.uid,
            "record": standing.gravest.id,
            "stage": standing.stage,
            "referral_status": standing.status,
            "urgent": standing.decision.urgent,
            "grounds": plain(standing.decision.grounds),
            "diagnoses": sorted({record.diagnosis for record in standing.records} - {""}),
            "opinion": standing.opinion,
            "referred_on": str(standing.referred_on),
            "due": str(standing.due),
            "days_overdue": self.days_overdue,
            "attempts": [{"day": one.happened_on, "result": one.detail} for one in self.attempts],
        }


@blueprint.get("")
@needs(Right.READ)
def index() -> ResponseReturnValue:
    wish, rows, total = requested_rows(_PAGE)
    return render_template("follow_up/index.html", wish=wish, rows=rows, total=total, today=date.today())


@blueprint.get("/<visit>")
@needs(Right.FOLLOW_UP)
def show(visit: str) -> ResponseReturnValue:
    standing = _standing(visit)
    audit("viewed", " ".join(str(record.id) for record in standing.records))
    return render_template(
        "follow_up/person.html",
        row=_row(standing),
        records=list(kiosk.store.records(Filters(visit=visit)))[::-1],
        others=[
            one for one in kiosk.follow_up.visits_of_person(visit) if one.stage and one.visit.uid != visit
        ],
        notes=kiosk.store.personal_text.of_visit(visit),
        possible=possible_entries(standing),
        supervisors=_SUPERVISORS_ENTRIES,
        uid=new_uid(),
        today=date.today(),
        photo_url=photo_url,
    )


@blueprint.post("/<visit>")
@needs(Right.FOLLOW_UP)
@offers_entry_again
def enter(visit: str) -> ResponseReturnValue:
    standing = _standing(visit)
    try:
        if "phone" in request.form:
            contact = dict.fromkeys(CONTACT, "") | contact_in(request.form)
            edited = {name: text for name, text in contact.items() if text != request.form.get(f"was_{name}")}
            kiosk.follow_up.correct_contact(visit, edited)
        else:
            entry = parse_form(Entry, filled(request.form))
            if entry.what in _SUPERVISORS_ENTRIES and not actor().may(Right.MANAGE):
                abort(403)
            if not kiosk.follow_up.enter(entry, visit, actor().name):
                flash(_("Not saved: this referral has moved on meanwhile."), "problem")
                return redirect(request.path, 303)
    except ShapeError as error:
        flash(with_cause(_("Nothing was saved. Check the values."), error), "problem")
        return show(visit), 400  # type: ignore[return-value]
    audit("followed_up", standing.gravest.id)
    flash(_("Saved."))
    return redirect(request.path, 303)


@blueprint.post("/<visit>/diagnosis")
@needs(Right.MANAGE)
def diagnose(visit: str) -> ResponseReturnValue:
    """The form says what it showed, so that it never overwrites another's entry."""
    with kiosk.database.transaction():
        record = stored_record(request.form.get("record", 0, type=int) % 10**12)
        if record.visit != visit:
            abort(400)
        changes = Review(diagnosis=request.form["diagnosis"]).changes_for(record)
        if is_current := record.diagnosis in (request.form["was"], changes["diagnosis"]):
            kiosk.store.review(record, changes, actor().name)
    if is_current:
        audit("reviewed", record.id)
        flash(_("Saved."))
    else:
        flash(_("Not saved: this referral has moved on meanwhile."), "problem")
    return redirect(url_for("follow_up.show", visit=visit), 303)


@blueprint.get("/<visit>/fhir")
@needs(Right.READ)
def fhir(visit: str) -> Response:
    row = _row(_standing(visit))
    audit("exported", " ".join(["fhir", *(str(record.id) for record in row.standing.records)]))
    bundle = fhir_bundle(row.standing, row.contact, kiosk.settings.clinic_name)
    return Response(json.encode(bundle), mimetype="application/fhir+json")


def requested_rows(limit: int) -> tuple[Wish, list[Row], int]:
    """What the address asks for, its rows, and how many people are at that stage in all."""
    wish = parse_form(Wish, filled(request.args))
    people, total = kiosk.follow_up.people(wish.stage, _LONG_PAGE if wish.long else limit, wish.skip, wish.q)
    audit("listed")
    return wish, [_row(standing) for standing in people], total


def _standing(visit: str) -> Standing:
    return kiosk.store.standing(visit) or abort(404)


def _row(standing: Standing) -> Row:
    may_call = actor().may(Right.FOLLOW_UP)
    return Row(standing, kiosk.store.personal_text.contact(standing.visit.uid) if may_call else {})
