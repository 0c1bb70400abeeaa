"""A spot beside its earlier photos, and choosing which of the person's earlier spots it is."""

from collections.abc import Callable, Sequence
from itertools import islice

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from lesionscope.records.filters import Filters
from lesionscope.records.record import Record
from lesionscope.sites import SITES
from lesionscope.web import reading
from lesionscope.web.access import Right, actor, audit, needs
from lesionscope.web.entrance import kiosk
from lesionscope.web.forms import one_of
from lesionscope.web.pages import records, visit

blueprint = Blueprint("earlier", __name__)
_MOST_PHOTOS = 60


@blueprint.route(f"/records{records.RECORD}/earlier", methods=["GET", "POST"])
@needs(Right.READ)
def of_record(record_id: int) -> ResponseReturnValue:
    record = records.stored_record(record_id)
    if not record.person_code:
        abort(404)
    if request.method == "POST":
        _move(record)
        return redirect(request.path, 303)
    return _page(record, record.spot_uid, url_for("records.show", record_id=record_id))


@blueprint.route("/visit/earlier", methods=["GET", "POST"])
@needs(Right.READ)
def of_visit() -> ResponseReturnValue:
    current = visit.current_visit()
    with current.lock:
        spot = current.spot
        if not (spot and spot.shots and current.person_code and actor().may(Right.SCREEN)):
            return visit.to_next_step()
        record = spot.records[0]
        if request.method == "POST":
            if request.form.get("record") == record.uid:  # and not a page left from another spot
                spot.same_as = _move(record)
            return redirect(request.path, 303)
        stored = kiosk.store.find(record.uid)
        unstored = [one for one in spot.records if not one.id]
        uid = stored.spot_uid if stored else spot.same_as
        return _page(record, uid, url_for("visit.step"), unstored, visit.photo_url)


def _of_region(record: Record) -> list[Record]:
    """The person's photos of this site and region, newest first."""
    same = Filters(person=record.person_code, site=record.site, region=record.region)
    return list(islice(kiosk.store.records(same), _MOST_PHOTOS))


def _candidates(record: Record, photos: Sequence[Record]) -> dict[str, Record]:
    """The newest usable photo of each spot from another visit, but for those that this visit has taken."""
    taken = {one.spot_uid for one in photos if one.visit == record.visit and one.spot != record.spot}
    others = (one for one in reversed(photos) if one.visit != record.visit and one.spot_uid not in taken)
    return {one.spot_uid: one for one in sorted(others, key=lambda one: one.was_assessed)}


def _move(record: Record) -> str:
    if not actor().may(Right.SCREEN):
        abort(403)
    chosen = one_of("spot", ["", *_candidates(record, _of_region(record))])
    if record.id:
        kiosk.store.move_spot(record.visit, record.spot, chosen)
        audit("reviewed", record.id)
    return chosen


def _page(
    record: Record,
    spot_uid: str,
    back: str,
    unstored: Sequence[Record] = (),
    unstored_url: Callable[[Record], str | None] = lambda record: None,
) -> str:
    photos, has_spots = _of_region(record), SITES[record.site].has_spots
    own = [one for one in photos if one.spot_uid == spot_uid or not has_spots]
    is_linked = has_spots and any(one.visit != record.visit for one in own)
    candidates = list(_candidates(record, photos).values()) if has_spots and not is_linked else []
    audit("viewed", " ".join(str(one.id) for one in (*own, *candidates)))
    return render_template(
        "records/earlier.html",
        record=record,
        records=[*own, *candidates],
        columns=reading.follow_up([*own[::-1], *unstored]),
        candidates=candidates,
        is_linked=is_linked,
        back=back,
        photo_url=lambda one: records.photo_url(one) if one.id else unstored_url(one),
    )
