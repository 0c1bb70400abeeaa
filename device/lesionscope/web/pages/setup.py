"""The set-up pages: the clinic, the camera, its calibrations and the network."""

from dataclasses import asdict
from typing import Annotated

import segno
from flask import Blueprint, flash, redirect, render_template, request, session
from flask.typing import ResponseReturnValue
from msgspec import Meta, Struct

from lesionscope.camera.white_card import NotAWhiteCardError
from lesionscope.shapes import parse_form
from lesionscope.sites import SITES
from lesionscope.web.access import Right, needs
from lesionscope.web.addresses import network_urls
from lesionscope.web.certificate import fingerprint
from lesionscope.web.entrance import kiosk
from lesionscope.web.entries import offers_entry_again
from lesionscope.web.forms import one_of
from lesionscope.web.settings_forms import ask_first, edited_settings, saved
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
    texts = {name: " ".join(request.form.get(name, "").split()) for name in ("clinic_name", "referral_text")}
    numbers = _numbers("retention_days", "idle_seconds")
    changes = edited_settings("setup/clinic.html", language=language, **texts, **numbers)
    # A slip of the finger, 3 for 365, must not erase a year's records unasked.
    count = kiosk.would_erase(changes.get("retention_days"))
    question = _("Not saved yet. Records that are already older, and would be erased for good: %(count)d")
    ask_first(question % {"count": count}, _("Save and erase them"), count)
    kiosk.change_settings(**changes)
    session.pop("language", None)
    return saved()


@blueprint.route("/camera", methods=["GET", "POST"])
@needs(Right.MANAGE)
@offers_entry_again
def camera() -> ResponseReturnValue:
    if request.method != "POST":
        return render_template("setup/camera.html")
    changes = edited_settings("setup/camera.html", **_numbers("rotation", "button_pin", "light_pin"))
    kiosk.change_settings(**changes)
    if kiosk.gpio_problem:  # the pin may be free by now
        kiosk.connect_pins()
    return saved()


@blueprint.route("/colour", methods=["GET", "POST"])
@needs(Right.MANAGE)
def colour() -> ResponseReturnValue:
    if request.method != "POST":
        kiosk.feed.camera.expect("white_card")
        return render_template("setup/colour.html")
    if "clear" in request.form:
        ask_first(
            _("This forgets the white card. Colour and exposure become automatic."), _("Back to automatic")
        )
    try:
        kiosk.change_calibration(colour=None if "clear" in request.form else asdict(kiosk.feed.calibrate()))
    except NotAWhiteCardError:
        flash(_("That is not an evenly lit white card. Fill the picture with it and try again."), "problem")
        return redirect(request.path, 303)
    return saved()


@blueprint.route("/scale", methods=["GET", "POST"])
@needs(Right.MANAGE)
@offers_entry_again
def scale() -> ResponseReturnValue:
    if request.method != "POST":
        kiosk.feed.camera.expect("ruler")
        return render_template("setup/scale.html", scaled=_SCALED_SITES)
    site = one_of("site", _SCALED_SITES)
    if "clear" in request.form:
        count = len(kiosk.calibration.mm_per_pixel)
        question = _("Results will give no size in millimetres. Scales that would be forgotten: %(count)d")
        ask_first(question % {"count": count}, _("Forget the scale"), count)
        kiosk.change_calibration(mm_per_pixel={})
    else:
        ruler = parse_form(_Ruler, request.form.to_dict())
        kiosk.set_scale(site, ruler.millimetres / (ruler.span * kiosk.feed.capture().shape[1]))
    return saved(site=site)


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
