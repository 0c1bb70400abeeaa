"""The records: counts, list, each record, review, export and erasure."""

from collections.abc import Callable, Sequence
from datetime import date
from itertools import islice
from typing import Any

from flask import Blueprint, Response, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from lesionscope.records.damage import set_aside_copies
from lesionscope.records.export import csv_export, zip_export
from lesionscope.records.filters import Filters
from lesionscope.records.record import DIAGNOSES, Record
from lesionscope.shapes import parse_form, plain
from lesionscope.web import overlay, reading, words
from lesionscope.web.access import Right, audit, needs, who_and_where
from lesionscope.web.entrance import kiosk
from lesionscope.web.forms import Review, filled, one_of, requested_filters
from lesionscope.web.translation import gettext as _

blueprint = Blueprint("records", __name__, url_prefix="/records")
RECORD = "/<int(max=999999999999):record_id>"
_PAGE = 50
_MOST_EARLIER_PHOTOS = 40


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
    record = stored_record(record_id)
    audit("viewed", record_id)
    same_visit = kiosk.store.summaries(Filters(visit=record.visit), limit=-1)[::-1]
    diagnoses = {name: words.DIAGNOSES[name] for name in DIAGNOSES[record.site]}
    page = {"record": record, "same_visit": same_visit, "diagnoses": diagnoses}
    return render_template("records/record.html", photo_url=_photo_url, **page)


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
    records = list(kiosk.store.records(Filters(visit=stored_record(record_id).visit)))[::-1]
    audit("viewed", " ".join(str(record.id) for record in records))
    back = url_for("records.show", record_id=record_id)
    return render_template("slip.html", findings=reading.findings(records), photo_url=_photo_url, back=back)


@blueprint.get(RECORD + "/earlier")
@needs(Right.READ)
def earlier(record_id: int) -> ResponseReturnValue:
    record = stored_record(record_id)
    if not record.person_code:
        abort(404)
    return earlier_photos_page(
        record.person_code, record.region, url_for("records.show", record_id=record_id)
    )


@blueprint.post(RECORD)
@needs(Right.MANAGE)
def review(record_id: int) -> ResponseReturnValue:
    record = stored_record(record_id)
    given = {name: request.form[name] for name in Review.__struct_fields__ if name in request.form}
    kiosk.store.review(record, parse_form(Review, given).changes_for(record))
    audit("reviewed", record_id)
    flash(_("Saved."))
    return redirect(url_for("records.show", record_id=record_id), 303)


@blueprint.route(RECORD + "/erase", methods=["GET", "POST"])
@needs(Right.MANAGE)
def erase(record_id: int) -> ResponseReturnValue:
    record = stored_record(record_id)
    of_person = kiosk.store.of_person(record)
    if request.method != "POST":
        return render_template("records/erase.html", record=record, count=len(of_person))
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


def earlier_photos_page(
    person_code: str,
    region: str,
    back: str,
    unstored: Sequence[Record] = (),
    unstored_url: Callable[[Record], str] | None = None,
) -> str:
    stored = list(
        islice(kiosk.store.records(Filters(person=person_code, region=region)), _MOST_EARLIER_PHOTOS)
    )
    audit("viewed", " ".join(str(record.id) for record in stored))
    return render_template(
        "records/earlier.html",
        columns=reading.follow_up([*stored[::-1], *unstored]),
        person_code=person_code,
        region=region,
        back=back,
        photo_url=lambda record: (
            unstored_url(record) if unstored_url and not record.id else _photo_url(record)
        ),
    )


def _photo_url(record: Record) -> str:
    return url_for("records.photo", record_id=record.id)


def _version() -> str:
    return f"{kiosk.store.revision}/{date.today()}"


def _listing() -> dict[str, Any]:
    version = _version()  # read first, so that a change made meanwhile shows on the next poll
    rows = kiosk.store.summaries(requested_filters(), _PAGE + 1)
    return {
        "version": version,
        "counts": kiosk.store.counts(date.today()),
        "rows": rows[:_PAGE],
        "older": rows[_PAGE - 1].id if len(rows) > _PAGE else None,
        "query": {name: value for name, value in filled(request.args).items() if name != "before"},
    }
