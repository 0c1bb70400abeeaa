"""Shutting an installed kiosk down, which whoever works at it may do."""

from flask import Blueprint, abort, render_template, request
from flask.typing import ResponseReturnValue

from lesionscope.kiosk.system import HelperError
from lesionscope.web.access import Right, audit, needs
from lesionscope.web.entrance import kiosk

blueprint = Blueprint("power", __name__)


@blueprint.route("/shut-down", methods=["GET", "POST"])
@needs(Right.SCREEN)
def shut_down() -> ResponseReturnValue:
    system = kiosk.system or abort(404)
    page = render_template("shut_down.html")
    if request.method == "POST":
        if kiosk.stick and kiosk.stick.is_busy:
            raise HelperError("stick_busy")
        audit("shut_down")
        system.shut_down()
    return page
