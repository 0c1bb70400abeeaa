"""The supervisor's pages for the printer at the kiosk's own screen."""

from flask import Blueprint, abort, render_template, request
from flask.typing import ResponseReturnValue

from lesionscope.web.access import Right, needs
from lesionscope.web.entrance import kiosk
from lesionscope.web.settings_forms import saved

blueprint = Blueprint("printer", __name__, url_prefix="/setup/printer")


@blueprint.get("")
@needs(Right.MANAGE)
def index() -> ResponseReturnValue:
    found = kiosk.system.find_printers() if kiosk.system and "search" in request.args else None
    return render_template("setup/printer.html", found=found)


@blueprint.post("")
@needs(Right.MANAGE)
def choose() -> ResponseReturnValue:
    if not kiosk.system:
        abort(404)
    printer = None
    if address := request.form["address"]:
        kiosk.printing.use(address)  # refuses one that is not there
        printer = address, request.form["name"][:100]
    kiosk.change_settings(printer=printer)
    return saved()


@blueprint.get("/test")
@needs(Right.MANAGE)
def test_page() -> ResponseReturnValue:
    """The browser prints it, so it takes the same way as a slip."""
    return render_template("setup/test_page.html")
