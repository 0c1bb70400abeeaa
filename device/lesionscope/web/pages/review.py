"""The review queue: on the kiosk's pages, and as a file that goes out and comes back."""

from base64 import b64encode
from datetime import date
from itertools import chain
from pathlib import Path

from flask import (
    Blueprint,
    Response,
    abort,
    copy_current_request_context,
    current_app,
    flash,
    redirect,
    render_template,
    request,
    url_for,
)
from flask.typing import ResponseReturnValue

from lesionscope.records.backups.archive import MIN_PASSPHRASE_LENGTH
from lesionscope.records.personal_text import one_line
from lesionscope.records.record import Record, fold, new_uid
from lesionscope.records.review_files import MOST_CASES, ROUNDS, CaseFile, OpinionsError, import_opinions
from lesionscope.records.reviews import Case, Opinion
from lesionscope.shapes import parse_form
from lesionscope.web import words
from lesionscope.web.access import Right, actor, audit, needs, who_and_where
from lesionscope.web.entrance import kiosk
from lesionscope.web.locked_screen import sent_file
from lesionscope.web.translation import gettext as _
from lesionscope.web.uploads import takes_an_upload

blueprint = Blueprint("review", __name__, url_prefix="/review")
_PAGE = 50


@blueprint.get("")
@needs(Right.REVIEW)
def queue() -> ResponseReturnValue:
    rows = list(filter(None, map(kiosk.store.standing, kiosk.reviews.queue(_PAGE))))
    audit("listed")
    return render_template("review/queue.html", rows=rows, total=kiosk.reviews.waiting(), per_file=MOST_CASES)


@blueprint.get("/next")
@needs(Right.REVIEW)
def next_case() -> ResponseReturnValue:
    """`skip` is how many cases the reviewer has passed over, and `last` the one just judged or `passed`."""
    for visit in kiosk.reviews.queue(1, _skipped()):
        last, passed = request.args.get("last"), request.args.get("passed")
        return redirect(url_for("review.show", visit=visit, skip=_skipped(), last=last, passed=passed), 303)
    return redirect(url_for("review.queue"), 303)


@blueprint.get("/cases/<visit>")
@needs(Right.REVIEW)
def show(visit: str) -> ResponseReturnValue:
    case = _case(visit)
    audit("viewed", _numbers(case))
    return render_template(
        "review/page.html",
        case=case,
        records=case.photos,
        photo_url=lambda record: url_for("review.photo", visit=visit, uid=record.uid),
        uid=new_uid(),
        skip=_skipped(),
        total=kiosk.reviews.waiting(),
    )


@blueprint.post("/cases/<visit>")
@needs(Right.REVIEW)
def give_opinion(visit: str) -> ResponseReturnValue:
    case = _case(visit)
    fields = {name: request.form.get(name, "") for name in ("basis", "opinion", "note", "uid")}
    taken = kiosk.reviews.take(parse_form(Opinion, fields | {"visit": visit}), actor().name)
    if taken not in ("added", "repeated"):
        flash(_(words.OPINIONS_TAKEN[taken]), "problem")
        return redirect(request.full_path, 303)
    audit("gave_opinion", case.standing.gravest.id)
    return redirect(url_for("review.next_case", skip=_skipped(), last=visit), 303)


@blueprint.get("/cases/<visit>/<uid>.jpg")
@needs(Right.REVIEW)
def photo(visit: str, uid: str) -> Response:
    record = next((record for record in _case(visit).photos if record.uid == uid), None) or abort(404)
    jpeg = kiosk.store.photo(record) or abort(404)
    audit("viewed_photo", record.id)
    return Response(jpeg, mimetype="image/jpeg")


@blueprint.post("/file")
@needs(Right.MANAGE)
def make_file() -> ResponseReturnValue:
    reviewer = fold(one_line("reviewer", request.form.get("reviewer", ""), 40))
    passphrase, visits = request.form.get("passphrase", ""), kiosk.reviews.queue(MOST_CASES, _skipped())
    if not (reviewer and visits and len(passphrase.strip()) >= MIN_PASSPHRASE_LENGTH):
        flash(
            _("A file needs a reviewer’s name, a passphrase of 12 characters or more, and a case."), "problem"
        )
        return redirect(url_for("review.queue"), 303)
    file, static = CaseFile(kiosk.database, reviewer, passphrase), Path(current_app.static_folder or "")
    mark, who = new_uid(), who_and_where()
    before, after = render_template(
        "review/file.html",
        file=file,
        rounds=ROUNDS,
        place_of_cases=mark,
        source=lambda name: (static / name).read_text(),
    ).split(mark)

    @copy_current_request_context  # a USB stick is written from another thread
    def sealed_case(visit: str) -> str:
        if not (case := kiosk.reviews.case(visit)):
            return ""
        kiosk.audit.write(*who, "exported", f"review {_numbers(case)}")
        page = render_template("review/case.html", case=case, photo_url=_inline)
        sealed = file.sealed({"visit": visit, "basis": case.standing.basis, "html": page})
        return f'<script type="text/plain" class="sealed">{sealed}</script>\n'

    # One case at a time, so that a file of any size takes the memory of one.
    parts = chain([before], map(sealed_case, visits), [after])
    disposition = f"attachment; filename=cases-{date.today()}.html"
    return Response(parts, mimetype="text/html", headers={"Content-Disposition": disposition})


@blueprint.post("/opinions")
@needs(Right.MANAGE)
@takes_an_upload
def take_file() -> ResponseReturnValue:
    file, _name = sent_file("opinions", ".json", url_for("review.queue"))
    try:
        reviewer, taken = import_opinions(kiosk.database, kiosk.reviews, file.read())
    except OpinionsError as error:
        flash(_(str(error)), "problem")
    else:
        audit("imported_opinions", f"{reviewer}: {taken['added']}")
        for name, text in words.OPINIONS_TAKEN.items():
            if taken[name] or name == "added":
                flash(f"{_(text)}: {taken[name]}", "message" if name == "added" else "problem")
    return redirect(url_for("review.queue"), 303)


def _inline(record: Record) -> str:
    return "data:image/jpeg;base64," + b64encode(kiosk.store.photo(record) or b"").decode()


def _case(visit: str) -> Case:
    return kiosk.reviews.case(visit) or abort(404)


def _numbers(case: Case) -> str:
    return " ".join(str(record.id) for record in (*case.records, *case.earlier))


def _skipped() -> int:
    return min(max(request.values.get("skip", 0, type=int), 0), 10**9)
