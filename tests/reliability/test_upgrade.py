"""A data folder and a backup from before visits were kept open whole, and get their decisions."""

import json
import shutil
import sqlite3
from pathlib import Path

import pytest
from click.testing import CliRunner

from kiosk_support.clients import Visitor, api_client
from kiosk_support.kiosks import PASSWORD, staged_kiosk, stored
from lesionscope.cli import main
from lesionscope.records import visit_tables
from lesionscope.records.database import Database
from lesionscope.records.opening import needs_upgrade
from lesionscope.web.app import create_app

STORED = Path(__file__).with_name("release-0.2.0")
EXPECTED = json.loads((STORED / "expected.json").read_text())
OUTCOMES = [*["incomplete"] * 3, "refer", "refer", "incomplete", *["refer"] * 4]
OUTCOMES += ["refer"]  # cleared, but with a confirmed diagnosis that needs care


def run(*words):
    result = CliRunner().invoke(main, [*map(str, words), "--passphrase-stdin"], PASSWORD)
    assert result.exit_code == 0, result.output
    return result.output


def restore(folder, backup=STORED / "kiosk.backup"):
    return run("restore", backup, "--without-erased-list", "--data-dir", folder)


@pytest.mark.parametrize("way", ["opened", "restored", "backed up again"])
def test_everything_is_there_with_its_decision(tmp_path, way):
    folder, old = tmp_path / "data", shutil.copytree(STORED / "data", tmp_path / "old")
    if way == "opened":
        folder = old
        assert needs_upgrade(folder)
        assert "Already here: 11" in restore(folder) and not needs_upgrade(folder)
    elif way == "restored":
        restore(folder)
    else:
        run("backup", tmp_path / "new.backup", "--data-dir", old)
        restore(folder, tmp_path / "new.backup")
    with staged_kiosk(folder) as kiosk:
        app = create_app(kiosk)
        api, supervisor = api_client(app, EXPECTED["token"]), Visitor(app, "supervisor")
        for record, outcome in zip(EXPECTED["records"], OUTCOMES, strict=True):
            found = api.get(f"/api/v1/records/{record['id']}").json
            assert {name: found[name] for name in record} | {"revision": 0} == record | {"revision": 0}
            assert found["visit_outcome"] == outcome and bool(found["grounds"]) == (outcome == "refer")
            for path in ("", "/slip", "/photo.jpg"):
                assert supervisor.get(f"/records/{record['id']}{path}").status_code == 200
        for search, numbers in {"clinica sur 4": [2, 1], "biopsia el miercoles": [5]}.items():
            assert [one["id"] for one in api.get(f"/api/v1/records?q={search}").json["records"]] == numbers
        assert "Visits: 7" in supervisor.get("/records").text and len(kiosk.store.erased_after(0)) == 1
        assert kiosk.accounts.tokens_of("") == ["laptop"]
        tongue = stored(kiosk)[4]
        assert [event.kind for event in kiosk.store.events(tongue.visit)] == ["treated", "diagnosed"]
        assert stored(kiosk)[2].spot_uid == tongue.spot_uid  # one person has one mouth


def test_an_upgrade_that_is_cut_off_changes_nothing(tmp_path, monkeypatch):
    folder = shutil.copytree(STORED / "data", tmp_path / "data")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(visit_tables.VisitTables, "refresh", lambda *_: 1 / 0)
        Database(folder)
    assert needs_upgrade(folder)
    with staged_kiosk(folder) as kiosk:
        assert [record.visit_outcome for record in stored(kiosk)] == OUTCOMES


def test_an_old_folder_that_is_damaged_keeps_its_referrals(tmp_path):
    folder = shutil.copytree(STORED / "data", tmp_path / "data")
    with sqlite3.connect(folder / "kiosk.sqlite") as database:
        database.execute("UPDATE details SET json = ? WHERE id = 8", ("noise",))
    database.close()
    with staged_kiosk(folder) as kiosk:
        assert kiosk.listing.visit(EXPECTED["records"][7]["visit"]).visit.decision.urgent
