"""The kiosk's check-up, as `lesionscope doctor` prints it."""

from dataclasses import asdict

from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue

from lesionscope.doctor.camera import check_camera
from lesionscope.doctor.report import examine
from lesionscope.web.access import Right, needs
from lesionscope.web.entrance import kiosk

blueprint = Blueprint("doctor", __name__)
_PHOTO_SECONDS = 10  # the command reads them all


@blueprint.get("/setup/doctor")
@needs(Right.MANAGE)
def index() -> ResponseReturnValue:
    report = examine(kiosk.database.folder, check_camera(kiosk.feed, kiosk.settings), _PHOTO_SECONDS)
    return render_template("setup/doctor.html", report=report)


@blueprint.get("/camera/check")
@needs(Right.WATCH, background=True)
def camera() -> ResponseReturnValue:
    """For the command, which cannot open a camera that this kiosk holds."""
    return asdict(check_camera(kiosk.feed, kiosk.settings))
