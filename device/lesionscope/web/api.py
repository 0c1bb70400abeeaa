"""The JSON API, described in docs/http-api.md."""

import io
from collections.abc import Callable, Collection, Mapping
from datetime import date
from typing import Annotated, Any, Literal

from flask import Blueprint, Response, abort, request, send_file
from flask.typing import ResponseReturnValue
from msgspec import Meta, Struct

from lesionscope.camera.framing import ZOOMS
from lesionscope.errors import LesionscopeError
from lesionscope.kiosk.visit import Spot, Visit
from lesionscope.models.bundle import pack_bundle, read_bundle
from lesionscope.records.erasures import Erasures
from lesionscope.records.export import in_chunks
from lesionscope.records.personal_text import contact_in
from lesionscope.records.record import Record
from lesionscope.records.room import free_bytes
from lesionscope.screening.answers import plain_answers
from lesionscope.shapes import ShapeError, parse_form
from lesionscope.sites import SITES
from lesionscope.web import words
from lesionscope.web.access import Right, actor, audit, needs, who_and_where
from lesionscope.web.entrance import kiosk
from lesionscope.web.forms import Days, Review, filled, json_body, person_code_of, requested_filters
from lesionscope.web.pages import follow_up
from lesionscope.web.pages import models as model_pages
from lesionscope.web.pages import records as pages
from lesionscope.web.problems import model_problems, storage_problems
from lesionscope.web.uploads import count_against_rate, screen_upload, takes_an_upload

blueprint = Blueprint("api", __name__, url_prefix="/api/v1")
_RECORD = "/records" + pages.RECORD
_MODEL = f"/models/<any({', '.join(SITES)}):site>"
_PAGE = 100
_SUPERVISORS_KEYS = ("label", "probabilities")


class _Screening(Struct):
    """Every other field is an answer, which the triage checks."""

    site: str
    region: Literal[tuple(words.REGIONS)] | None = None  # type: ignore[valid-type]
    view: Literal[tuple(words.VIEWS)] | None = None  # type: ignore[valid-type]
    keep: bool | None = None
    person_code: str | None = None
    visit: str | None = None
    village: str | None = None
    phone: str | int | None = None
    zoom: Annotated[int, Meta(ge=min(ZOOMS), le=max(ZOOMS))] = 1

    def __post_init__(self) -> None:
        self.site = _among("site", self.site, SITES)
        self.person_code = self.person_code and person_code_of(self.person_code)

    @property
    def place(self) -> tuple[str, str]:
        """The region and view. A site that has only one of either ignores what was sent."""
        site = SITES[self.site]
        region = self.region or ("other" if "other" in site.regions else None)
        return _among("region", region, site.regions), _among("view", self.view, site.all_views)


def _among(field: str, value: str | None, allowed: Collection[str]) -> str:
    if value is None or len(allowed) == 1:
        return next(iter(allowed))
    if value not in allowed:
        raise ShapeError(field, f"expected {' or '.join(map(repr, allowed))}")
    return value


@blueprint.get("/status")
@needs(Right.READ)
def status() -> ResponseReturnValue:
    models = {site: kiosk.screeners.active(site) for site in SITES}
    seconds = {site: kiosk.screeners.second_opinion(site) for site in SITES}
    return {
        "clinic_name": kiosk.settings.clinic_name,
        "role": actor().role,
        "camera": {"kind": kiosk.camera_kind, "problem": kiosk.feed.problem},
        "models": {site: active.screener.model for site, active in models.items()},
        "second_opinions": {site: second.version for site, second in seconds.items()},
        "model_problems": model_problems(kiosk),
        "storage": {"free_bytes": free_bytes(kiosk.database.folder), "problems": storage_problems(kiosk)},
        "questions": {site: {one.name: one.text for one in SITES[site].questions} for site in SITES},
        "today": kiosk.listing.counts(date.today(), date.today()),
        "revision": kiosk.store.revision,
    }


@blueprint.post("/screenings")
@needs(Right.SCREEN)
@takes_an_upload
def screen_file() -> ResponseReturnValue:
    wish, answers = _wish_and_answers(filled(request.form))
    return _screen(wish, answers, screen_upload)


@blueprint.post("/captures")
@needs(Right.SCREEN)
def screen_capture() -> ResponseReturnValue:
    count_against_rate()
    wish, answers = _wish_and_answers(json_body())
    return _screen(wish, answers, lambda visit, spot, view: kiosk.steps.capture(visit, spot, view, wish.zoom))


@blueprint.get("/records")
@needs(Right.READ)
def list_records() -> ResponseReturnValue:
    revision = kiosk.store.revision
    rows = kiosk.store.summaries(requested_filters(), _PAGE + 1)
    audit("listed")
    older = rows[_PAGE - 1].id if len(rows) > _PAGE else None
    return {"records": [vars(row) for row in rows[:_PAGE]], "next_before": older, "revision": revision}


@blueprint.get(_RECORD)
@needs(Right.READ)
def get_record(record_id: int) -> ResponseReturnValue:
    record = pages.stored_record(record_id)
    audit("viewed", record_id)
    return _as_json(record)


@blueprint.patch(_RECORD)
@needs(Right.MANAGE)
def review_record(record_id: int) -> ResponseReturnValue:
    record = pages.stored_record(record_id)
    kiosk.store.review(record, parse_form(Review, json_body()).changes_for(record), actor().name)
    audit("reviewed", record_id)
    return _as_json(pages.stored_record(record_id))


@blueprint.delete(_RECORD)
@needs(Right.MANAGE)
def erase_record(record_id: int) -> ResponseReturnValue:
    kiosk.erase([pages.stored_record(record_id)], *who_and_where())
    return {"erased": 1}


@blueprint.delete(_RECORD + "/person")
@needs(Right.MANAGE)
def erase_person(record_id: int) -> ResponseReturnValue:
    records = kiosk.store.of_person(pages.stored_record(record_id))
    kiosk.erase(records, *who_and_where(), whole_person=True)
    return {"erased": len(records)}


@blueprint.get("/referrals")
@needs(Right.READ)
def list_referrals() -> ResponseReturnValue:
    wish, rows, total = follow_up.requested_rows(_PAGE)
    later = wish.skip + _PAGE if wish.skip + _PAGE < total else None
    return {"referrals": [row.as_json() for row in rows], "total": total, "next_skip": later}


@blueprint.get("/tallies")
@needs(Right.READ)
def tallies() -> ResponseReturnValue:
    days = parse_form(Days, filled(request.args))
    lines = kiosk.store.tally_file(days.since or date.min, days.until or date.max)
    return Response(in_chunks(lines), mimetype="application/jsonl")


@blueprint.get("/erasures")
@needs(Right.READ)
def erasures() -> ResponseReturnValue:
    revision = kiosk.store.revision
    after = requested_filters().changed_after or 0
    cards = sorted(Erasures.of(kiosk.database.folder).cards)
    return {"uids": kiosk.store.erased_after(after), "revision": revision, "cards": cards}


@blueprint.get(_MODEL)
@needs(Right.READ)
def get_model(site: str) -> ResponseReturnValue:
    active = kiosk.screeners.active(site)
    return {"model": active.screener.model, "earlier": active.earlier, "card": active.screener.card}


@blueprint.get(_MODEL + "/bundle.zip")
@needs(Right.READ)
def get_bundle(site: str) -> ResponseReturnValue:
    whole = io.BytesIO()  # a shipped bundle's own file lacks the networks that it shares
    pack_bundle(read_bundle(kiosk.screeners.active(site).path), whole)
    whole.seek(0)
    return send_file(whole, "application/zip")


@blueprint.put(_MODEL)
@needs(Right.MANAGE)
@takes_an_upload
def install_model(site: str) -> ResponseReturnValue:
    bundle = io.BytesIO(request.get_data(cache=False))
    return {"model": model_pages.install(bundle, "the bundle", site, request.args.get("replaces"))}


@blueprint.post(_MODEL + "/rollback")
@needs(Right.MANAGE)
def roll_back_model(site: str) -> ResponseReturnValue:
    return {"model": model_pages.roll_back(site, request.args.get("replaces"))}


blueprint.get(_RECORD + "/photo.jpg")(pages.photo)
blueprint.get("/visits/<visit>/fhir")(follow_up.fhir)
blueprint.get("/export.<any(csv, zip):kind>")(pages.export)


def _wish_and_answers(fields: Mapping[str, object]) -> tuple[_Screening, dict[str, str]]:
    wish, answers = parse_form(_Screening, fields), {}
    for name, value in fields.items():
        if name not in wish.__struct_fields__:
            if not isinstance(value, str | int | float):
                raise ShapeError(name, "expected text, a number, true or false")
            answers[name] = ("yes" if value else "no") if isinstance(value, bool) else str(value)
    return wish, answers


def _screen(
    wish: _Screening, answers: dict[str, str], take: Callable[[Visit, Spot, str], None]
) -> ResponseReturnValue:
    if request.args:  # ignoring them could hide a warning sign
        raise LesionscopeError("send the fields in the body, not in the address")
    answers, (region, view) = plain_answers(answers), wish.place  # refused before the camera fires
    contact, visit = contact_in({"village": wish.village, "phone": wish.phone}), _visit(wish)
    with visit.lock:
        visit.take_intake({}, contact if visit.keep else {})
        spot = visit.turn_to(wish.site, region, same_spot=True)
        error = kiosk.steps.screen_at_once(visit, spot, view, answers, lambda: take(visit, spot, view))
        # A reported sign refers without a photo. Otherwise a first request that fails leaves nothing.
        if error and not (wish.visit or visit.has_sign(spot)):
            raise error
        kiosk.visits.begin(visit)
        saved = kiosk.visits.save(visit) and visit.keep
        if error and not visit.has_sign(spot):
            raise error
        record = spot.records[-1]
        reply = {"id": record.id or None, "saved": saved, "visit_referred": visit.decision.outcome == "refer"}
        return _as_json(record) | reply | ({"error": str(error)} if error else {})


def _visit(wish: _Screening) -> Visit:
    if wish.visit is None:
        return kiosk.new_visit("api", bool(wish.keep), wish.person_code or "", actor().name)
    visit = kiosk.visits.find("api", wish.visit)
    if visit is None or visit.operator != actor().name:
        abort(410)
    if wish.keep not in (None, visit.keep) or wish.person_code not in (None, visit.person_code):
        raise LesionscopeError("keep and person_code cannot change within a visit")
    return visit


def _as_json(record: Record) -> dict[str, Any]:
    hidden = {} if actor().may(Right.MANAGE) else dict.fromkeys(_SUPERVISORS_KEYS)
    # Someone who was called back is no longer told to come in a year.
    visit = kiosk.store.visit(record.visit) if record.id else None
    advice = {"reason": record.reason} if visit and visit.screened and not visit.inferred else {}
    return vars(record) | {"result": record.result | hidden | advice}
