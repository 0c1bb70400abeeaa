"""The set-up pages: the clinic, the camera, its calibrations and the network."""

from dataclasses import asdict
from datetime import date
from typing import Annotated

import segno
from flask import Blueprint, flash, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from msgspec import Meta, Struct

from lesionscope.camera.white_card import NotAWhiteCardError
from lesionscope.records import retention
from lesionscope.shapes import ShapeError, parse_form
from lesionscope.sites import SITES
from lesionscope.web.access import Right, audit, needs
from lesionscope.web.addresses import network_urls
from lesionscope.web.certificate import fingerprint
from lesionscope.web.entrance import kiosk
from lesionscope.web.entries import offers_entry_again
from lesionscope.web.explaining import with_cause
from lesionscope.web.forms import one_of
from lesionscope.web.translation import gettext as _
from lesionscope.web.translation import language_codes

blueprint = Blueprint("setup", __name__, url_prefix="/setup")
_SCALED_SITES = tuple(name for name, site in SITES.items() if site.has_spots)


class _Ruler(Struct):
    millimetres: Annotated[float, Meta(ge=1, le=200)]
    span: Annotated[float, Meta(ge=0.05, le=1)]  # between the two lines, as a share of the picture's width


@blueprint.route("", methods=["GET", "POST"])
@needs(Right.MANAGE)
@offers_entry_again
def clinic() -> ResponseReturnValue:
    if request.method != "POST":
        return render_template("setup/clinic.html")
    language = one_of("language", language_codes())
    days = kiosk.settings.changed(**_numbers("retention_days")).retention_days
    # A slip of the finger, 3 for 365, must not erase a year's records unasked.
    agreed = request.form.get("erase_older", type=int) == days
    if days and not agreed and retention.expired(kiosk.database, kiosk.store, days, date.today()):
        return render_template("setup/clinic.html", would_erase=True)
    session.pop("language", None)
    texts = {name: " ".join(request.form.get(name, "").split()) for name in ("clinic_name", "referral_text")}
    return _save(
        "setup/clinic.html", language=language, **texts, **_numbers("retention_days", "idle_seconds")
    )


@blueprint.route("/camera", methods=["GET", "POST"])
@needs(Right.MANAGE)
@offers_entry_again
def camera() -> ResponseReturnValue:
    if request.method != "POST":
        return render_template("setup/camera.html")
    return _save("setup/camera.html", **_numbers("rotation", "button_pin", "light_pin"))


@blueprint.route("/colour", methods=["GET", "POST"])
@needs(Right.MANAGE)
def colour() -> ResponseReturnValue:
    if request.method != "POST":
        kiosk.feed.camera.expect("white_card")
        return render_template("setup/colour.html")
    try:
        kiosk.change_calibration(colour=None if "clear" in request.form else asdict(kiosk.feed.calibrate()))
    except NotAWhiteCardError:
        flash(_("That is not an evenly lit white card. Fill the picture with it and try again."), "problem")
        return redirect(request.path, 303)
    return _saved()


@blueprint.route("/scale", methods=["GET", "POST"])
@needs(Right.MANAGE)
@offers_entry_again
def scale() -> ResponseReturnValue:
    if request.method != "POST":
        kiosk.feed.camera.expect("ruler")
        return render_template("setup/scale.html", scaled=_SCALED_SITES)
    scales = {}
    if "clear" not in request.form:
        site, ruler = one_of("site", _SCALED_SITES), parse_form(_Ruler, request.form.to_dict())
        pixels = ruler.span * kiosk.feed.capture().shape[1]
        scales = kiosk.calibration.mm_per_pixel | {site: ruler.millimetres / pixels}
    kiosk.change_calibration(mm_per_pixel=scales)
    return _saved()


@blueprint.get("/network")
@needs(Right.MANAGE)
def network() -> ResponseReturnValue:
    if kiosk.network_port is None:
        return render_template("setup/network.html", urls=[])
    urls = network_urls(kiosk.network_port)
    return render_template(
        "setup/network.html",
        urls=urls,
        qr_code=segno.make_qr(urls[0]).svg_data_uri(scale=8, light="white"),
        fingerprint=fingerprint(kiosk.database.folder),
    )


def _numbers(*names: str) -> dict[str, str | None]:
    return {name: request.form.get(name, "").strip() or None for name in names}


def _save(template: str, **changes: str | None) -> ResponseReturnValue:
    try:
        kiosk.change_settings(**changes)
    except ShapeError as error:
        flash(with_cause(_("Nothing was saved. Check the values."), error), "problem")
        return render_template(template), 400
    return _saved()


def _saved() -> ResponseReturnValue:
    audit("changed_settings", request.path)
    flash(_("Saved."))
    return redirect(url_for(request.endpoint or ""), 303)
