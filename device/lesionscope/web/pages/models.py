"""The supervisor's page for each site's model."""

import io
from typing import IO

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from lesionscope.errors import BundleError
from lesionscope.kiosk.active_models import shipped_recipes
from lesionscope.models.bundle import find_bundle
from lesionscope.models.card import card_text
from lesionscope.records.database import storage_errors
from lesionscope.sites import SITES
from lesionscope.web.access import Right, audit, needs
from lesionscope.web.entrance import kiosk
from lesionscope.web.forms import one_of
from lesionscope.web.locked_screen import sent_file
from lesionscope.web.settings_forms import ask_first
from lesionscope.web.translation import gettext as _
from lesionscope.web.uploads import takes_an_upload

blueprint = Blueprint("models", __name__, url_prefix="/setup/models")


@blueprint.get("")
@needs(Right.MANAGE)
def index() -> ResponseReturnValue:
    models = {site: kiosk.screeners.active(site) for site in SITES}
    return render_template("setup/models.html", models=models, card_text=card_text, shipped=shipped_recipes)


@blueprint.post("")
@needs(Right.MANAGE)
@takes_an_upload
def change() -> ResponseReturnValue:
    site, replaces = one_of("site", SITES), request.form["replaces"]
    try:
        if "roll_back" in request.form:
            ask_first(
                _("This removes the model %(version)s from the kiosk.") % {"version": replaces},
                _("Roll back"),
            )
            version = roll_back(site, replaces)
        else:
            version = install(*_chosen_bundle(site), site, replaces)
    except BundleError as error:
        flash(_refusal(error), "problem")
    else:
        flash(_("Now in use: %(version)s") % {"version": version})
    return redirect(url_for("models.index"), 303)


@blueprint.post("/second-opinion")
@needs(Right.MANAGE)
@takes_an_upload
def change_second_opinion() -> ResponseReturnValue:
    site = one_of("site", SITES)
    if "off" in request.form and (version := kiosk.screeners.second_opinion(site).version):
        question = _("This removes the model %(version)s from the kiosk.") % {"version": version}
        ask_first(question, _("Turn off"), back=url_for("models.index"))
    try:
        with storage_errors(kiosk.database.folder):
            if "off" in request.form:
                kiosk.screeners.drop_second_opinion(site)
                audit("dropped_second_opinion", site)
            else:
                audit("set_second_opinion", kiosk.screeners.set_second_opinion(*_chosen_bundle(site), site))
    except BundleError as error:
        flash(_refusal(error), "problem")
    else:
        flash(_("Saved."))
    return redirect(url_for("models.index"), 303)


def _chosen_bundle(site: str) -> tuple[IO[bytes], str]:
    """A shipped recipe or a file, and its name."""
    if "recipe" in request.form:
        recipe = one_of("recipe", shipped_recipes(site))
        return io.BytesIO(find_bundle(site, recipe).read_bytes()), recipe
    return sent_file("bundle", ".zip", back=url_for("models.index"))


def install(source: IO[bytes], name: str, site: str, replaces: str | None) -> str:
    with storage_errors(kiosk.database.folder):
        version = kiosk.screeners.install(source, name, site, replaces).model
    audit("installed_model", version)
    return version


def roll_back(site: str, replaces: str | None) -> str:
    with storage_errors(kiosk.database.folder):
        version = kiosk.screeners.roll_back(site, replaces).model
    audit("rolled_back_model", version)
    return version


def _refusal(error: BundleError) -> str:
    """The cause names the bundle's parts, for whoever made it, so it stays as it is."""
    return _("The model was not changed: the bundle was refused.") + f" ({error})"
