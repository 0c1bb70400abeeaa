"""A visit from consent to result. `/visit` shows whichever step is due, so no step can be jumped."""

from collections.abc import Iterator
from contextlib import contextmanager

from flask import Blueprint, Response, abort, flash, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from lesionscope.camera.framing import ZOOMS
from lesionscope.camera.protocol import CameraError
from lesionscope.causes import REASONS
from lesionscope.errors import PhotoError
from lesionscope.records.record import Record
from lesionscope.sites import SITES
from lesionscope.web import reading, words
from lesionscope.web.access import Right, actor, needs
from lesionscope.web.entrance import entrance, kiosk
from lesionscope.web.forms import one_of, person_code_of, with_detail
from lesionscope.web.pages.camera import requested_zoom
from lesionscope.web.pages.records import earlier_photos_page, suspect_areas_reply
from lesionscope.web.translation import gettext as _
from lesionscope.web.uploads import screen_upload, takes_an_upload
from lesionscope.web.visit import Shot, Spot, Visit

blueprint = Blueprint("visit", __name__)


@blueprint.get("/")
@needs(Right.ENTER)
def home() -> ResponseReturnValue:
    if not actor().may(Right.SCREEN):
        return redirect(url_for("records.index"))
    if entrance.visits.get(session.get("visit", "")):
        return _to_next_step()
    return render_template("visit/start.html")


@blueprint.post("/visit")
@needs(Right.SCREEN)
def begin() -> ResponseReturnValue:
    keep = one_of("keep", ("yes", "no")) == "yes"
    code = person_code_of(request.form.get("person_code", ""))
    # Someone on the network is not at the kiosk, so its camera would photograph somebody else.
    visit = Visit(keep, code, actor().name, uses_kiosk_camera=not entrance.network)
    entrance.visits.remove(session.get("visit", ""))
    entrance.visits.put(visit.id, visit)
    session["visit"] = visit.id
    return _to_next_step()


@blueprint.get("/visit")
@needs(Right.SCREEN)
def step() -> ResponseReturnValue:
    visit = _current_visit()
    with visit.lock:
        spot = visit.spot
        page: dict[str, object] = {
            "visit": visit,
            "spot": spot,
            "step": _step_token(visit),
            "photo_url": _photo_url,
        }
        if spot and visit.stage == "photo":
            tries = [shot for shot in spot.shots if shot.record.view == spot.wanted[0]]
            failed = tries[-1].assessment if tries and not tries[-1].usable else None
            zoom = session.get("zoom", {}).get(f"{visit.id}.{spot.number}", 1)
            page |= {"zooms": ZOOMS, "zoom": zoom, "advice": failed and REASONS[failed.problem]}
        elif spot and visit.stage == "questions":
            page["questions"] = _questions(visit, spot)
        elif spot:
            page |= {"saved": kiosk.save(visit), "finding": reading.finding(spot.records)}
        return render_template(f"visit/{visit.stage}.html", **page)


@blueprint.post("/visit/site")
@needs(Right.SCREEN)
def choose_site() -> ResponseReturnValue:
    with _changing("site") as visit:
        if "tongue" in request.form:
            spot = visit.turn_to("tongue", "")
        else:
            spot = visit.turn_to(one_of("site", SITES), one_of("region", words.SKIN_REGIONS))
        spot.ask_for_photos()
        if visit.uses_kiosk_camera:
            kiosk.feed.camera.expect(spot.site)
    return _to_next_step()


@blueprint.post("/visit/camera")
@needs(Right.SCREEN)
def switch_camera() -> ResponseReturnValue:
    with _changing_spot("photo") as (visit, spot):
        visit.uses_kiosk_camera = not visit.uses_kiosk_camera
        if visit.uses_kiosk_camera:
            kiosk.feed.camera.expect(spot.site)
    return _to_next_step()


@blueprint.post("/visit/capture")
@needs(Right.SCREEN)
def capture() -> ResponseReturnValue:
    with _changing_spot("photo") as (visit, spot):
        zoom = requested_zoom()
        session["zoom"] = {f"{visit.id}.{spot.number}": zoom}  # for a retake of this spot
        try:
            kiosk.capture(visit, spot, spot.wanted[0], zoom)
        except CameraError:
            flash(_("The camera did not take a photo. Check its cable and try again."), "problem")
    return _to_next_step()


@blueprint.post("/visit/upload")
@needs(Right.SCREEN)
@takes_an_upload
def upload() -> ResponseReturnValue:
    with _changing_spot("photo") as (visit, spot):
        try:
            screen_upload(visit, spot, spot.wanted[0])
        except PhotoError as error:
            flash(with_detail(_("That file could not be read as a photo."), error), "problem")
    return _to_next_step()


@blueprint.post("/visit/skip")
@needs(Right.SCREEN)
def skip() -> ResponseReturnValue:
    with _changing_spot("photo") as (_visit, spot):
        spot.wanted.pop(0)
    return _to_next_step()


@blueprint.post("/visit/back")
@needs(Right.SCREEN)
def back() -> ResponseReturnValue:
    """Undoes a choice of site, or a wish for another spot. What has been photographed cannot be left."""
    with _changing("site", "photo") as visit:
        if visit.spot is None:
            visit.spot = visit.spots[-1] if visit.spots else None
        elif visit.spot.answers is not None:
            visit.spot.wanted = []
        elif not visit.spot.shots:
            visit.spots.remove(visit.spot)
            visit.spot = None
    return _to_next_step()


@blueprint.post("/visit/answers")
@needs(Right.SCREEN)
def answer() -> ResponseReturnValue:
    with _changing_spot("questions") as (visit, spot):
        given = {name: one_of(name, words.ANSWERS) for name in _questions(visit, spot)}
        if not spot.shots:
            spot.add(Shot(visit.new_record(spot, "", "none"), kiosk.screeners[spot.site].about, None))
        spot.answer(given | visit.person_answers)
    return _to_next_step()


@blueprint.post("/visit/next")
@needs(Right.SCREEN)
def go_on() -> ResponseReturnValue:
    with _changing_spot("result") as (visit, spot):
        wish = one_of("wish", ("retake", "refer", "another"))
        if wish == "retake":
            spot.ask_for_photos()
        elif wish == "refer":
            spot.refer()
        else:
            visit.spot = None
    return _to_next_step()


@blueprint.post("/visit/end")
@needs(Right.SCREEN)
def end() -> ResponseReturnValue:
    with _changing("site", "result"):
        entrance.visits.remove(session.pop("visit"))
    return redirect(url_for("visit.home"), 303)


@blueprint.get("/visit/photos/<uid>.jpg")
@needs(Right.SCREEN)
def photo(uid: str) -> ResponseReturnValue:
    return Response(_photo_of(uid)[1], mimetype="image/jpeg")


@blueprint.get("/visit/photos/<uid>.jpg/suspect-areas")
@needs(Right.SCREEN)
def suspect_areas(uid: str) -> ResponseReturnValue:
    return suspect_areas_reply(*_photo_of(uid))


@blueprint.get("/visit/slip")
@needs(Right.SCREEN)
def slip() -> ResponseReturnValue:
    visit = _current_visit()
    if visit.stage != "result":
        return _to_next_step()
    found = reading.findings(visit.records)
    return render_template("slip.html", findings=found, photo_url=_photo_url, back=url_for("visit.step"))


@blueprint.get("/visit/earlier")
@needs(Right.READ)
def earlier() -> ResponseReturnValue:
    visit = _current_visit()
    if not (visit.spot and visit.person_code and actor().may(Right.SCREEN)):
        return _to_next_step()
    unstored = [record for record in visit.spot.records if not record.id]
    return earlier_photos_page(
        visit.person_code, visit.spot.region, url_for("visit.step"), unstored, _photo_url
    )


def _current_visit() -> Visit:
    visit = entrance.visits.get(session.get("visit", ""))
    if visit is None:
        abort(redirect(url_for("visit.home"), 303))
    return visit


def _photo_of(uid: str) -> tuple[Record, bytes]:
    shot = next((shot for shot in _current_visit().shots if shot.record.uid == uid), None) or abort(404)
    return shot.record, shot.jpeg or kiosk.store.photo(shot.record) or abort(404)


def _to_next_step() -> Response:
    return redirect(url_for("visit.step"), 303)  # type: ignore[return-value]


def _step_token(visit: Visit) -> str:
    return f"{visit.id}.{visit.step}"


@contextmanager
def _changing(*stages: str) -> Iterator[Visit]:
    """A form from an earlier step or person changes nothing. Every change is saved before it is shown."""
    visit = _current_visit()
    with visit.lock:
        if request.form.get("step") != _step_token(visit) or visit.stage not in stages:
            abort(_to_next_step())
        yield visit
        visit.step += 1
        kiosk.save(visit)


@contextmanager
def _changing_spot(stage: str) -> Iterator[tuple[Visit, Spot]]:
    with _changing(stage) as visit:
        yield visit, visit.spot or abort(400)


def _questions(visit: Visit, spot: Spot) -> dict[str, str]:
    """The person is asked about only what the model was not validated on, and only once."""
    unasked = set(kiosk.screeners[spot.site].manifest.not_validated_on) - set(visit.person_answers)
    about_person = {name: text for name, text in words.PERSON_QUESTIONS.items() if name in unasked}
    return {question.name: question.text for question in SITES[spot.site].questions} | about_person


def _photo_url(record: Record) -> str:
    return url_for("visit.photo", uid=record.uid)
