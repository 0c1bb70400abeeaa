"""The supervisor's pages for the printer at the kiosk's own screen."""

from flask import Blueprint, abort, render_template, request
from flask.typing import ResponseReturnValue

from lesionscope.kiosk.system import HelperError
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
    system, printer = kiosk.system or abort(404), None
    if address := request.form["address"]:
        if not (name := system.find_printers().get(address)):
            raise HelperError("no_printer")
        kiosk.printing.use(address)
        printer = address, name
    kiosk.change_settings(printer=printer)
    return saved()


@blueprint.get("/test")
@needs(Right.MANAGE)
def test_page() -> ResponseReturnValue:
    """The browser prints it, so it takes the same way as a slip."""
    return render_template("setup/test_page.html")
