"""Installing and rolling back models on a kiosk, by the command line and the supervisor's page."""

import io
import json
import os
import shutil

import pytest
from click.testing import CliRunner

from kiosk_support.bundles import BAD_BUNDLES, shipped_version, variant
from kiosk_support.clients import Visitor
from kiosk_support.kiosks import add_staff, staged_kiosk, stored
from lesionscope.cli import main
from lesionscope.kiosk.active_models import ActiveModels
from lesionscope.web.app import create_app


@pytest.fixture
def data_dir(tmp_path):
    return tmp_path / "data"


@pytest.fixture
def models(data_dir):
    return lambda *words: CliRunner().invoke(main, ["models", *map(str, words), "--data-dir", str(data_dir)])


@pytest.fixture
def install(models, tmp_path):
    def install(threshold, site="skin"):
        version = variant(tmp_path / "new.zip", threshold, site)
        assert models("install", tmp_path / "new.zip").output == f"{site} now uses {version}.\n"
        return version

    return install


@pytest.fixture
def kiosk(data_dir):
    with staged_kiosk(data_dir, models=ActiveModels) as kiosk:
        add_staff(kiosk)
        yield kiosk


def test_the_command_line_reaches_a_running_kiosk_at_its_next_photo(kiosk, install, models):
    worker = Visitor(create_app(kiosk))
    worker.begin()
    worker.post("/visit/capture")
    new = install(0.001)
    worker.answer()  # about the photo that the old model saw
    worker.post("/visit/next", wish="retake")
    worker.post("/visit/capture")
    assert f"{new}  (earlier: the shipped one)" in models("list").output
    assert json.loads(models("card", "skin", "--json").output)["model"] == new
    assert models("rollback").exit_code == 0
    worker.post("/visit/next", wish="retake")
    worker.post("/visit/capture")
    assert [record.model for record in stored(kiosk)] == [shipped_version(), new, shipped_version()]


def test_rollbacks_go_back_through_five_versions_to_the_shipped_one(install, models, data_dir):
    versions = [install(number / 100) for number in (1, 2, 3, 4, 5, 6, 6)]
    other_site = install(0.5, "dermoscopy")
    assert len(list(data_dir.glob("models/*skin*.zip"))) == 5
    assert "say which site" in models("rollback").output
    assert [models("rollback", "skin").output.split()[-1][:-1] for _ in range(5)] == [
        *versions[4:0:-1],
        shipped_version(),
    ]
    assert "nothing to roll back to" in models("rollback", "skin").output
    assert ActiveModels(data_dir)["dermoscopy"].model == other_site


@pytest.mark.parametrize("fault", BAD_BUNDLES)
def test_a_bad_bundle_is_named_in_one_line_and_changes_nothing(install, models, tmp_path, data_dir, fault):
    good = install(0.01)
    write, cause = BAD_BUNDLES[fault]
    write(tmp_path / "bad.zip")
    refusal = models("install", tmp_path / "bad.zip", "--site", "skin")
    assert refusal.exit_code == 1 and refusal.output.count("\n") == 1
    assert "bad.zip: " in refusal.output and cause in refusal.output
    assert ActiveModels(data_dir)["skin"].model == good
    assert {path.name for path in (data_dir / "models").iterdir()} == {"active.json", f"{good}.zip"}
    assert list(tmp_path.rglob("escape")) == []


def test_a_power_cut_at_any_sync_leaves_the_old_model_or_the_new(install, data_dir, tmp_path, monkeypatch):
    old, cuts, fsync = install(0.01), [], os.fsync

    def copy_the_card(descriptor):
        fsync(descriptor)
        cuts.append(shutil.copytree(data_dir, tmp_path / f"cut{len(cuts)}"))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", copy_the_card)
        new = install(0.02)
    survivors = []
    for cut in cuts:
        ActiveModels(cut).tidy()
        active = ActiveModels(cut).active("skin")
        assert active.problem is None and len(list((cut / "models").iterdir())) == len(active.installed) + 1
        survivors.append(active.screener.model)
    assert list(dict.fromkeys(survivors)) == [old, new]


def test_a_damaged_active_bundle_gives_way_to_the_one_before_and_says_so(install, data_dir):
    old, new = install(0.01), install(0.02)
    (data_dir / "models" / f"{new}.zip").write_bytes(b"worn out")
    with staged_kiosk(data_dir, models=ActiveModels) as kiosk:
        add_staff(kiosk)
        assert kiosk.screeners["skin"].model == old
        assert f"{new} cannot be used" in Visitor(create_app(kiosk), "supervisor").get("/setup/models").text
        assert "A model is damaged" in Visitor(create_app(kiosk)).get("/").text
        install(0.02)
        assert kiosk.screeners["skin"].model == new
        assert "A model is damaged" not in Visitor(create_app(kiosk)).get("/").text
        (data_dir / "models/active.json").write_bytes(b"worn out")
        assert kiosk.screeners["skin"].model == shipped_version()
        assert "A model is damaged" in Visitor(create_app(kiosk)).get("/").text


def test_the_supervisors_page_installs_refuses_and_rolls_back(kiosk, tmp_path):
    supervisor, new = Visitor(create_app(kiosk), "supervisor"), variant(tmp_path / "new.zip")

    def send(replaces, **fields):
        return supervisor.post("/setup/models", site="skin", replaces=replaces, **fields).text

    assert "Sensitivity" in supervisor.get("/setup/models").text
    assert "notes.zip: not a bundle" in send(shipped_version(), bundle=(io.BytesIO(b"text"), "notes.zip"))
    assert f"Now in use: {new}" in send(shipped_version(), bundle=(tmp_path / "new.zip").open("rb"))
    assert "nothing was changed" in send(
        shipped_version(), roll_back="", sure="1"
    )  # from a page that is out of date
    assert f"Now in use: {shipped_version()}" in send(new, roll_back="", sure="1")
    assert [entry["action"] for entry in kiosk.audit.latest(2)] == ["rolled_back_model", "installed_model"]
