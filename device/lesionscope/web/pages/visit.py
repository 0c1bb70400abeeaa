"""A visit from consent to result. `/visit` shows whichever step is due, so no step can be jumped."""

from collections.abc import Iterator
from contextlib import contextmanager

from flask import Blueprint, Response, abort, flash, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from lesionscope.camera.framing import ZOOMS
from lesionscope.camera.protocol import CameraError
from lesionscope.causes import REASONS, Cause
from lesionscope.errors import AnswerError, PhotoError
from lesionscope.kiosk.visit import Spot, Visit
from lesionscope.records.personal_text import contact_in
from lesionscope.records.record import Record
from lesionscope.screening.answers import INTAKE, plain_answers
from lesionscope.shapes import ShapeError
from lesionscope.sites import SITES
from lesionscope.web import words
from lesionscope.web.access import Right, actor, end_visit, home_url, needs
from lesionscope.web.entrance import entrance, kiosk
from lesionscope.web.explaining import with_cause
from lesionscope.web.forms import filled, one_of, person_code_of
from lesionscope.web.pages.camera import requested_zoom
from lesionscope.web.pages.records import suspect_areas_reply
from lesionscope.web.translation import gettext as _
from lesionscope.web.uploads import screen_upload, takes_an_upload

blueprint = Blueprint("visit", __name__)
_ANY_STAGE = ("intake", "site", "photo", "questions", "result")


@blueprint.get("/")
@needs(Right.ENTER)
def home() -> ResponseReturnValue:
    if not actor().may(Right.SCREEN):
        return redirect(home_url())
    # The watchdog asks for this page too, and must not take up a visit or the news of its loss.
    if request.method == "HEAD":
        return render_template("visit/start.html")
    if _open_visit():
        return to_next_step()
    cut_off = not entrance.network and kiosk.visits.has_cut_off
    was_lost = not entrance.network and kiosk.visits.take_loss()
    if "visit" in session:
        was_lost |= session.get("run") != kiosk.run and not cut_off
        end_visit()
    return render_template("visit/start.html", cut_off=cut_off, was_lost=was_lost)


@blueprint.post("/visit")
@needs(Right.SCREEN)
def begin() -> ResponseReturnValue:
    keep = one_of("keep", ("yes", "no")) == "yes"
    code = person_code_of(request.form.get("person_code", ""))
    visit = kiosk.new_visit(entrance.name, keep, code, actor().name)
    kiosk.visits.end(entrance.name, session.get("visit", ""))
    kiosk.visits.begin(visit)
    kiosk.visits.save(visit)
    session.update(visit=visit.id, run=kiosk.run)
    return to_next_step()


@blueprint.get("/visit/resume")
@needs(Right.READ)
def resume() -> ResponseReturnValue:
    if actor().may(Right.SCREEN) and not entrance.network:
        _take_up(kiosk.visits.resume_at_screen(signed_in=True))
    return to_next_step()


@blueprint.get("/visit")
@needs(Right.SCREEN)
def step() -> ResponseReturnValue:
    visit = current_visit()
    with visit.lock:
        spot, page = visit.spot, _page_of(visit)
        if spot and visit.stage == "photo":
            last = [shot.evidence.problem for shot in spot.shots if shot.record.view == spot.wanted[0]][-1:]
            advice = next((REASONS[cause] for cause in last if cause and cause is not Cause.NO_PHOTO), None)
            zoom = session.get("zoom", {}).get(f"{visit.id}.{spot.number}", 1)
            page |= {"zooms": ZOOMS, "zoom": zoom, "advice": advice}
        elif spot and visit.stage == "questions":
            page["questions"] = kiosk.steps.questions(visit, spot)
        elif spot:
            page["saved"] = kiosk.visits.save(visit)
        return render_template(f"visit/{visit.stage}.html", **page)


@blueprint.post("/visit/intake")
@needs(Right.SCREEN)
def take_intake() -> ResponseReturnValue:
    try:
        with _changing("intake") as visit:
            given = {name: text for name, text in filled(request.form).items() if name in visit.to_ask}
            visit.take_intake({name: given[name] for name in INTAKE if name in given}, contact_in(given))
    except (AnswerError, ShapeError) as error:
        flash(with_cause(_("Nothing was saved. Check the values."), error), "problem")
        return render_template("visit/intake.html", **_page_of(current_visit())), 400
    return to_next_step()


@blueprint.post("/visit/site")
@needs(Right.SCREEN)
def choose_site() -> ResponseReturnValue:
    """A site without spots has a button of its own name."""
    with _changing("site") as visit:
        whole = [name for name, site in SITES.items() if name in request.form and not site.has_spots]
        site = SITES[whole[0] if whole else one_of("site", SITES)]
        region = one_of("region", site.regions) if site.has_spots else ""
        visit.ask_for_photos(visit.turn_to(site.name, region, further_views=kiosk.settings.further_views))
    return to_next_step()


@blueprint.post("/visit/camera")
@needs(Right.SCREEN)
def switch_camera() -> ResponseReturnValue:
    with _changing("photo") as visit:
        visit.uses_kiosk_camera = not visit.uses_kiosk_camera
    return to_next_step()


@blueprint.post("/visit/capture")
@needs(Right.SCREEN)
def capture() -> ResponseReturnValue:
    with _changing_spot("photo") as (visit, spot):
        zoom = requested_zoom()
        session["zoom"] = {f"{visit.id}.{spot.number}": zoom}  # for a retake of this spot
        try:
            kiosk.steps.capture(visit, spot, spot.wanted[0], zoom)
        except CameraError:
            flash(_("The camera did not take a photo. Check its cable and try again."), "problem")
    return to_next_step()


@blueprint.post("/visit/upload")
@needs(Right.SCREEN)
@takes_an_upload
def upload() -> ResponseReturnValue:
    with _changing_spot("photo") as (visit, spot):
        try:
            screen_upload(visit, spot, spot.wanted[0])
        except PhotoError as error:
            flash(with_cause(_("That file could not be read as a photo."), error), "problem")
    return to_next_step()


@blueprint.post("/visit/skip")
@needs(Right.SCREEN)
def skip() -> ResponseReturnValue:
    with _changing_spot("photo") as (visit, spot):
        visit.skip_view(spot)
    return to_next_step()


@blueprint.post("/visit/back")
@needs(Right.SCREEN)
def back() -> ResponseReturnValue:
    with _changing("site", "photo") as visit:
        visit.go_back()
    return to_next_step()


@blueprint.post("/visit/answers")
@needs(Right.SCREEN)
def answer() -> ResponseReturnValue:
    """With `pause`, the worker is leaving for the options, and the answers so far are kept."""
    pause = "pause" in request.form
    with _changing_spot("questions") as (visit, spot):
        names = [name for name in kiosk.steps.questions(visit, spot) if request.form.get(name) or not pause]
        kiosk.steps.answer(visit, spot, {name: one_of(name, words.ANSWERS) for name in names})
    return redirect(url_for("visit.options"), 303) if pause else to_next_step()


@blueprint.post("/visit/next")
@needs(Right.SCREEN)
def go_on() -> ResponseReturnValue:
    with _changing_spot("result") as (visit, spot):
        others = {f"spot-{other.number}": other for other in visit.spots}
        wish = one_of("wish", ("retake", "refer", "another", *others))
        if wish == "retake":
            visit.ask_for_photos(spot)
        elif wish == "refer":
            visit.refer(spot)
        elif wish == "another":
            visit.choose_another_spot()
        else:
            visit.return_to(others[wish])
    return to_next_step()


@blueprint.get("/visit/options")
@needs(Right.SCREEN)
def options() -> ResponseReturnValue:
    visit = current_visit()
    with visit.lock:
        return render_template("visit/options.html", saved=kiosk.visits.save(visit), **_page_of(visit))


@blueprint.post("/visit/options")
@needs(Right.SCREEN)
def change() -> ResponseReturnValue:
    """Whichever button was tapped, the corrections on the page count."""
    with _changing(*_ANY_STAGE) as visit:
        given = [(None, visit.intake), *((spot, spot.answers) for spot in visit.spots)]
        fields = [
            (spot, name, f"{spot.number if spot else 0}.{name}") for spot, names in given for name in names
        ]
        sent = [
            (spot, name, plain_answers({name: request.form[key]}))
            for spot, name, key in fields
            if key in request.form
        ]
        for spot, name, value in sent:
            visit.correct(spot, name, value[name], actor().name or "(screen)")
        if "withdraw" in request.form:
            kiosk.visits.withdraw_consent(visit)
        if "stop" in request.form and visit.spots:
            kiosk.steps.stop(visit)
    if "stop" in request.form and not visit.spots:
        end_visit()
    return redirect(url_for("visit.options"), 303) if "withdraw" in request.form else to_next_step()


@blueprint.post("/visit/end")
@needs(Right.SCREEN)
def end() -> ResponseReturnValue:
    with _changing("intake", "site", "result"):
        pass
    end_visit()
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
    visit = current_visit()
    with visit.lock:
        if visit.stage != "result":
            return to_next_step()
        return render_template("slip.html", back=url_for("visit.step"), **_page_of(visit))


def current_visit() -> Visit:
    return _open_visit() or abort(redirect(url_for("visit.home"), 303))


def to_next_step() -> Response:
    return redirect(url_for("visit.step"), 303)  # type: ignore[return-value]


def photo_url(record: Record) -> str | None:
    """None for a photo that is neither held nor readable from the disk."""
    is_held = any(shot.jpeg for shot in current_visit().shots if shot.record is record)
    can_be_read = record.id and record.has_photo and not kiosk.database.vault.is_locked
    return url_for("visit.photo", uid=record.uid) if is_held or can_be_read else None


def _open_visit() -> Visit | None:
    """The kiosk's own browser is restarted with the server, so it may have lost its cookie."""
    visit = kiosk.visits.find(entrance.name, uid := session.get("visit", ""))
    return _take_up(visit or (None if entrance.network else kiosk.visits.resume_at_screen(uid)))


def _take_up(visit: Visit | None) -> Visit | None:
    if visit and (session.get("visit"), session.get("run")) != (visit.id, kiosk.run):
        session.update(visit=visit.id, run=kiosk.run)
    return visit


def _page_of(visit: Visit) -> dict[str, object]:
    return {
        "visit": visit,
        "spot": visit.spot,
        "stored": visit.stored,
        "records": visit.records,
        "step": _step_token(visit),
        "photo_url": photo_url,
    }


def _photo_of(uid: str) -> tuple[Record, bytes]:
    shot = next((shot for shot in current_visit().shots if shot.record.uid == uid), None) or abort(404)
    return shot.record, shot.jpeg or kiosk.store.photo(shot.record) or abort(404)


def _step_token(visit: Visit) -> str:
    return f"{visit.id}.{visit.step}"


@contextmanager
def _changing(*stages: str) -> Iterator[Visit]:
    """A form from an earlier step or person changes nothing. Every change is saved before it is shown."""
    visit = current_visit()
    with visit.lock:
        if request.form.get("step") != _step_token(visit) or visit.stage not in stages:
            abort(to_next_step())
        was_aiming = _aim(visit)
        yield visit
        visit.step += 1
        kiosk.visits.save(visit)
        if (aim := _aim(visit)) and aim is not was_aiming:
            kiosk.feed.camera.expect(aim.site)


def _aim(visit: Visit) -> Spot | None:
    """The spot that the kiosk's camera is for."""
    return visit.spot if visit.uses_kiosk_camera else None


@contextmanager
def _changing_spot(stage: str) -> Iterator[tuple[Visit, Spot]]:
    with _changing(stage) as visit:
        yield visit, visit.spot or abort(400)
