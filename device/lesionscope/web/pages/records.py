"""The records: counts, list, each record, review, export and erasure."""

from datetime import date
from typing import Any

from flask import Blueprint, Response, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from lesionscope.records.damage import set_aside_copies
from lesionscope.records.export import csv_export, zip_export
from lesionscope.records.filters import Filters
from lesionscope.records.listing import VisitRow
from lesionscope.records.record import DIAGNOSES, Record, Summary
from lesionscope.shapes import parse_form, plain
from lesionscope.web import overlay, words
from lesionscope.web.access import Right, actor, audit, needs, who_and_where
from lesionscope.web.entrance import kiosk
from lesionscope.web.entries import entry, offers_entry_again
from lesionscope.web.forms import Review, filled, one_of, requested_filters
from lesionscope.web.translation import gettext as _

blueprint = Blueprint("records", __name__, url_prefix="/records")
RECORD = "/<int(max=999999999999):record_id>"
_PAGE = 50


@blueprint.get("")
@needs(Right.READ)
def index() -> ResponseReturnValue:
    listing = _listing()
    audit("listed")
    return render_template("records/index.html", **listing)


@blueprint.get("/changes")
@needs(Right.READ, background=True)
def changes() -> ResponseReturnValue:
    """The list again, unless it is as the page has it."""
    if request.headers.get("X-Shown") == _version():
        return "", 204
    listing = _listing()
    parts = {part: render_template(f"records/{part}.html", **listing) for part in ("counts", "rows")}
    return parts | {"version": listing["version"]}


@blueprint.get(RECORD)
@needs(Right.READ)
def show(record_id: int) -> ResponseReturnValue:
    audit("viewed", (record := stored_record(record_id)).id)
    return _record_page(record)


@blueprint.get("/erased")
@needs(Right.ENTER, background=True, renews=False)
def erased() -> ResponseReturnValue:
    """For an open page to ask whether any of the records that it shows has gone."""
    return "", 410 if any(map(kiosk.store.was_erased, request.args.get("uids", "").split("."))) else 204


@blueprint.get(RECORD + "/photo.jpg")
@needs(Right.READ)
def photo(record_id: int) -> Response:
    jpeg = kiosk.store.photo(stored_record(record_id)) or abort(404)
    audit("viewed_photo", record_id)
    return Response(jpeg, mimetype="image/jpeg")


@blueprint.get(RECORD + "/photo.jpg/suspect-areas")
@needs(Right.READ)
def suspect_areas(record_id: int) -> ResponseReturnValue:
    record = stored_record(record_id)
    return suspect_areas_reply(record, kiosk.store.photo(record))


@blueprint.get(RECORD + "/slip")
@needs(Right.READ)
def slip(record_id: int) -> ResponseReturnValue:
    uid = stored_record(record_id).visit
    records, standing = (
        list(kiosk.store.records(Filters(visit=uid)))[::-1],
        kiosk.store.standing(uid) or abort(404),
    )
    audit("viewed", " ".join(str(record.id) for record in records))
    back = url_for("records.show", record_id=record_id)
    return render_template(
        "slip.html", stored=standing.visit, standing=standing, records=records, photo_url=photo_url, back=back
    )


@blueprint.post(RECORD)
@needs(Right.MANAGE)
@offers_entry_again
def review(record_id: int) -> ResponseReturnValue:
    """The form says what it showed, so only what was edited changes, and never over another's edit."""
    with kiosk.database.transaction():
        record = stored_record(record_id)
        _stored, edited, clashes = _edits(record)
        if not clashes:
            changes = parse_form(Review, edited).changes_for(record)
            kiosk.store.review(record, changes, actor().name, whole_visit=True)
    if clashes:
        return _record_page(record), 409
    audit("reviewed", record_id)
    flash(_("Saved."))
    return redirect(url_for("records.show", record_id=record_id), 303)


@blueprint.route(RECORD + "/erase", methods=["GET", "POST"])
@needs(Right.MANAGE)
def erase(record_id: int) -> ResponseReturnValue:
    record = stored_record(record_id)
    of_person = kiosk.store.of_person(record)
    if request.method != "POST":
        audit("viewed", " ".join(str(one.id) for one in of_person))
        visits = [kiosk.listing.visit(uid) for uid in dict.fromkeys(one.visit for one in of_person)]
        page = {"visits": list(filter(None, visits)), "near": kiosk.listing.near_matches(record.person_code)}
        return render_template("records/erase.html", record=record, count=len(of_person), **page)
    whole_person = one_of("what", ("record", "person")) == "person"
    kiosk.erase(of_person if whole_person else [record], *who_and_where(), whole_person)
    flash(_("Erased for good."))
    if set_aside_copies(kiosk.database.folder):
        flash(
            _("A damaged database may still hold their details. Delete it under Set-up, Storage."), "problem"
        )
    return redirect(url_for("records.index"), 303)


@blueprint.get("/export.<any(csv, zip):kind>")
@needs(Right.MANAGE)
def export(kind: str) -> Response:
    filters = requested_filters()
    kiosk.database.vault.require_unlocked()  # a stream could not say so later
    # The values are left out: a search may be for a person, and the log outlives an erasure.
    audit("exported", " ".join([kind, *plain(filters)]))
    if kind == "csv":
        response = Response(csv_export(kiosk.store, filters), mimetype="text/csv")
    else:
        response = Response(
            zip_export(kiosk.store, filters, kiosk.database.folder), mimetype="application/zip"
        )
    response.headers["Content-Disposition"] = f"attachment; filename=lesionscope-{date.today()}.{kind}"
    return response


def stored_record(record_id: int) -> Record:
    return kiosk.store.get(record_id) or abort(404)


def suspect_areas_reply(record: Record, jpeg: bytes | None) -> ResponseReturnValue:
    if not (jpeg and overlay.has_suspect_areas(record)):
        abort(404)
    return {"path": overlay.suspect_path(record, jpeg)}


def photo_url(record: Summary) -> str | None:
    return url_for("records.photo", record_id=record.id) if record.has_photo else None


def _visit_of(record: Record) -> VisitRow:
    return kiosk.listing.visit(record.visit) or abort(404)


def _edits(record: Record) -> tuple[dict[str, str], dict[str, str], dict[str, str]]:
    """By field: what is stored, what the form changed, and what someone else changed it to meanwhile."""
    status = _visit_of(record).referral_status
    stored = {"diagnosis": record.diagnosis, "referral_status": status, "note": _as_sent(record.note)}
    sent = {name: _as_sent(value) for name, value in entry().items()}
    was = {name: sent.get(f"was_{name}", value) for name, value in stored.items()}
    edited = {
        name: sent[name] for name in stored if sent.get(name, was[name]) not in (was[name], stored[name])
    }
    return stored, edited, {name: stored[name] for name in edited if stored[name] != was[name]}


def _as_sent(text: str) -> str:
    """A browser changes line breaks, and drops one at the start of a text area."""
    return text.replace("\r\n", "\n").replace("\r", "\n").strip()


def _record_page(record: Record) -> str:
    stored, edited, clashes = _edits(record)
    return render_template(
        "records/record.html",
        record=record,
        row=_visit_of(record),
        events=kiosk.store.events(record.visit),
        diagnoses={name: words.DIAGNOSES[name] for name in DIAGNOSES[record.site]},
        form={"was": stored, "shown": stored | edited, "clashes": clashes},
        photo_url=photo_url,
    )


def _version() -> str:
    return f"{kiosk.store.revision}/{date.today()}"


def _listing() -> dict[str, Any]:
    version, filters = (
        _version(),
        requested_filters(),
    )  # read first, so that a change meanwhile shows next time
    rows, total = kiosk.listing.visits(filters, _PAGE + 1)
    is_today = not (filters.since or filters.until)
    days = (date.today(),) * 2 if is_today else (filters.since or date.min, filters.until or date.max)
    return {
        "version": version,
        "counts": kiosk.listing.counts(*days),
        "filters": filters,
        "rows": rows[:_PAGE],
        "total": total,
        "older": rows[_PAGE - 1].number if len(rows) > _PAGE else None,
        "query": {name: value for name, value in filled(request.args).items() if name != "before"},
    }
