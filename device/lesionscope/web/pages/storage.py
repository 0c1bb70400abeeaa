"""The supervisor's page for the disk, its backups, and for databases that were set aside."""

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from lesionscope.records.backups.reminder import last_backup
from lesionscope.records.damage import set_aside_copies
from lesionscope.records.database import SET_ASIDE, storage_errors
from lesionscope.records.room import free_bytes
from lesionscope.web.access import Right, audit, needs
from lesionscope.web.entrance import kiosk
from lesionscope.web.forms import one_of
from lesionscope.web.settings_forms import ask_first
from lesionscope.web.translation import gettext as _

blueprint = Blueprint("storage", __name__, url_prefix="/setup/storage")


@blueprint.get("")
@needs(Right.MANAGE)
def index() -> ResponseReturnValue:
    with storage_errors(folder := kiosk.database.folder):
        facts = {"free": free_bytes(folder), "copies": set_aside_copies(folder), "last": last_backup(folder)}
        return render_template("setup/storage.html", **facts)


@blueprint.post("")
@needs(Right.MANAGE)
def change() -> ResponseReturnValue:
    with storage_errors(kiosk.database.folder):
        copies = {copy.folder.name: copy for copy in set_aside_copies(kiosk.database.folder)}
        copy = copies[one_of("copy", copies)]
        if "delete" in request.form:
            question = _("This deletes the damaged database for good. Photos that go with it: %(count)d")
            ask_first(question % {"count": len([*copy.folder.glob("photos/*")])}, _("Delete it"))
            copy.delete()
            audit("deleted_set_aside", f"{SET_ASIDE}/{copy.folder.name}")
            flash(_("Erased for good."))
        else:
            copy.mark_seen()
    return redirect(url_for("storage.index"), 303)
