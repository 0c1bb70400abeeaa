"""The supervisor's pages for backing up to a USB stick, and restoring from one."""

from pathlib import Path

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from lesionscope.kiosk.kiosk import Kiosk
from lesionscope.kiosk.stick import Stick, backup_path, files_on
from lesionscope.records.backups import restoring_setup
from lesionscope.records.backups.archive import MIN_PASSPHRASE_LENGTH, BackupError
from lesionscope.records.backups.contents import Contents, read_backup
from lesionscope.records.backups.making import Made, make_backup
from lesionscope.records.backups.report import Line
from lesionscope.records.backups.restoring import Choices, knows_erasures, restore_backup
from lesionscope.records.erasures import Erasures
from lesionscope.web.access import Right, actor, needs, who_and_where
from lesionscope.web.entrance import current_entrance, kiosk
from lesionscope.web.explaining import device_problem
from lesionscope.web.translation import gettext as _

blueprint = Blueprint("stick", __name__, url_prefix="/setup/stick")
_WAIT_SECONDS = 1


@blueprint.route("/backup", methods=["GET", "POST"])
@needs(Right.MANAGE)
def backup() -> ResponseReturnValue:
    stick, passphrase = _stick(), request.form.get("passphrase", "")
    if request.method != "POST":
        return render_template("setup/backup.html")
    if len(passphrase) < MIN_PASSPHRASE_LENGTH or passphrase != request.form.get("passphrase_again"):
        flash(_("Type the same passphrase twice, with 12 characters or more."), "problem")
        return render_template("setup/backup.html"), 400
    running, who = current_entrance().kiosk, who_and_where()

    def work(root: Path) -> tuple[Path, Made]:
        made = make_backup(running.database, path := backup_path(root), passphrase)
        running.audit.write(*who, "backed_up")
        return path.relative_to(root), made

    stick.start("backup", who[0], work)
    return _to_task()


@blueprint.route("/restore", methods=["GET", "POST"])
@needs(Right.MANAGE)
def check() -> ResponseReturnValue:
    """Reads a backup through, and changes nothing."""
    if request.method != "POST":
        with _stick().opened() as root:
            return render_template("setup/restore.html", names=files_on(root, ".backup"))
    name, passphrase = request.form["file"], request.form["passphrase"]

    def work(root: Path) -> Contents:
        if name not in files_on(root, ".backup"):
            raise BackupError(f"{name}: no such file")
        return read_backup(root / name, passphrase)

    _stick().start("check", actor().name, work)
    return _to_task()


@blueprint.get("")
@needs(Right.MANAGE)
def task() -> ResponseReturnValue:
    if not (task := _stick().task) or (task.kind == "check" and task.who != actor().name):
        return redirect(url_for("storage.index"), 303)
    if not task.done.wait(_WAIT_SECONDS):
        return render_template("setup/task.html", task=None)
    if task.error or task.kind != "check":
        return render_template(
            "setup/task.html", task=task, problem=task.error and device_problem(task.error)
        )
    contents, database = task.outcome, kiosk.database
    return render_template(
        "setup/offer.html",
        backup=contents,
        accounts=restoring_setup.absent_accounts(contents, database),
        settings=restoring_setup.settings_of(contents),
        is_set_up=restoring_setup.is_set_up(contents, database),
        knows_erasures=knows_erasures(contents, database.folder, Erasures()),
    )


@blueprint.get("/done")
@needs(Right.MANAGE, background=True)
def done() -> ResponseReturnValue:
    """For the waiting page."""
    task = _stick().task
    return "", 202 if task and not task.done.wait(_WAIT_SECONDS) else 204


@blueprint.post("")
@needs(Right.MANAGE)
def restore() -> ResponseReturnValue:
    task = _stick().task
    contents = task.outcome if task and task.who == actor().name else None
    if not isinstance(contents, Contents) or contents.made_at != request.form["made_at"]:
        return _to_task()  # a second tap, or a page left open
    accounts = frozenset((kind, name) for kind in ("users", "tokens") for name in request.form.getlist(kind))
    choices = Choices(actor().name, accounts=accounts, settings="settings" in request.form)
    running = current_entrance().kiosk
    _stick().start("restore", choices.who, lambda root: _restore(running, contents, choices))
    return _to_task()


def _restore(running: Kiosk, contents: Contents, choices: Choices) -> list[Line]:
    lines = list(
        restore_backup(contents, running.database, choices, lambda count: running.start_afresh(choices.who))
    )
    running.reload_settings()
    return lines


def _stick() -> Stick:
    return kiosk.stick or abort(404)


def _to_task() -> ResponseReturnValue:
    return redirect(url_for("stick.task"), 303)
