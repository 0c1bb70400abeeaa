"""What earlier releases stored opens whole in this one."""

import hashlib
import json
import shutil
from copy import replace
from pathlib import Path

import msgspec
import numpy as np
import pytest

from kiosk_support.bundles import shipped_version
from kiosk_support.clients import Visitor, api_client
from kiosk_support.fleet import FieldKiosk, Host
from kiosk_support.kiosks import staged_kiosk
from lesionscope import Screener
from lesionscope.kiosk.active_models import ActiveModels
from lesionscope.models.bundle import read_bundle
from lesionscope.web.app import create_app
from lesionscope_host.datasets.loading import load
from lesionscope_host.evaluation.verdicts import find_verdict
from lesionscope_host.fleet.pairings import read_pairings

STORED = Path(__file__).with_name("format1")
EXPECTED = json.loads((STORED / "expected.json").read_text())
TOKEN = "made-up-token-for-tests"
NEWER, OLDER = EXPECTED["installed"]


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(STORED, tmp_path / "stored")


@pytest.fixture
def kiosk(stored):
    with staged_kiosk(stored / "data", models=ActiveModels) as kiosk:
        yield kiosk


@pytest.fixture
def api(kiosk):
    return api_client(create_app(kiosk), TOKEN)


def holds(found, expected):
    """A later release may add fields, but loses and changes none."""
    if not isinstance(expected, dict) or not expected:
        return found == expected
    return all(holds(found[name], value) for name, value in expected.items())


def test_every_record_photo_erasure_setting_and_log_entry_is_there(kiosk, api):
    assert kiosk.audit.latest(999) == EXPECTED["log"]
    assert holds(json.loads(msgspec.json.encode(kiosk.settings)), EXPECTED["settings"])
    assert [row["id"] for row in api.get("/api/v1/records").json["records"]] == [8, 7, 6, 5, 4, 2, 1]
    for record in EXPECTED["records"]:
        assert holds(api.get(f"/api/v1/records/{record['id']}").json, record)
        if checksum := EXPECTED["photos"].get(record["uid"]):
            photo = api.get(f"/api/v1/records/{record['id']}/photo.jpg").data
            assert hashlib.sha256(photo).hexdigest() == checksum
    assert holds(
        api.get("/api/v1/erasures").json, {"uids": EXPECTED["erased"], "revision": EXPECTED["revision"]}
    )


def test_the_passwords_work_and_every_page_of_every_record_opens(kiosk):
    app = create_app(kiosk, network=True)
    assert Visitor(app, "viewer").get("/setup").status_code == 403
    supervisor = Visitor(app, "supervisor")
    for record in EXPECTED["records"]:
        page = f"/records/{record['id']}"
        assert record["model"] in supervisor.get(page).text  # whether or not that model still ships
        for path in (f"{page}/slip", *([f"{page}/earlier"] if record["person_code"] else [])):
            assert supervisor.get(path).status_code == 200
    assert "«línea»" in supervisor.get("/records/export.csv").text
    assert NEWER in supervisor.get("/setup/models").text


def test_the_installed_bundles_keep_their_versions_and_roll_back_to_todays_shipped_one(api):
    status = api.get("/api/v1/status").json
    assert status["models"] == {"skin": NEWER} | {
        site: shipped_version(site) for site in ("dermoscopy", "tongue")
    }
    assert (status["second_opinions"]["dermoscopy"], status["model_problems"]) == (
        EXPECTED["second_opinion"],
        [],
    )
    reply = api.post("/api/v1/captures", json={"site": "skin", "keep": True}).json
    assert (reply["id"], reply["model"]) == (9, NEWER)
    assert [api.post("/api/v1/models/skin/rollback").json["model"] for _ in range(2)] == [
        OLDER,
        shipped_version(),
    ]


def test_a_bundle_gives_the_risks_that_it_gave():
    screener = Screener.load("skin", model=STORED / f"data/models/{NEWER}.zip")
    risks = {
        uid: screener.screen(next(STORED.glob(f"data/photos/*/{uid}.jpg"))).risk for uid in EXPECTED["risks"]
    }
    assert risks == pytest.approx(EXPECTED["risks"], abs=0.05)


def test_a_format_2_bundle_keeps_its_version_and_refers_by_its_melanoma_threshold():
    screener = Screener.load("skin", model=STORED.with_name("format2") / "bundle.zip")
    suspect, harmless = (
        screener.screen(next(STORED.glob(f"data/photos/{start}/*.jpg"))) for start in ("04", "fb")
    )
    assert (suspect.outcome, harmless.outcome) == ("refer", "no_warning_signs")
    assert (suspect.risk, harmless.risk) == pytest.approx((0.036, 0.025), abs=0.02)
    assert suspect.model == "mobile-skin-c5f2c88b"


@pytest.mark.parametrize("path", sorted(STORED.glob("data/models/*.zip")), ids=lambda path: path.stem)
def test_a_stored_bundle_keeps_the_version_that_names_its_file(path):
    assert read_bundle(path).version == path.stem


def test_a_version_spells_every_kind_of_number_as_it_did():
    bundle = read_bundle(STORED.with_name("format2") / "bundle.zip")
    numbers = (1e16, 1e15, 1e-5, 1e-7, 2, -0.0, 5e-324, np.float64(0.1) + 0.2)
    manifest = replace(
        bundle.manifest, self_test=replace(bundle.manifest.self_test, class_probabilities=numbers)
    )
    assert replace(bundle, manifest=manifest).version == "mobile-skin-1c386b73"


@pytest.mark.parametrize("path", ["export.zip", "pulled"])
def test_an_export_and_a_pull_are_still_data_sets(stored, path):
    samples = load([stored / "host" / path], "skin").samples
    assert sorted(sample.label for sample in samples) == ["melanoma", "nevus"]
    assert len({sample.group for sample in samples}) == 1


def test_the_hosts_pairing_verdict_and_pull_carry_on(stored):
    assert read_pairings(stored / "host/fleet.json")["north"].token == TOKEN
    assert find_verdict(stored / "host/new.zip", NEWER, OLDER).worse is False
    host = Host(stored / "host")
    with FieldKiosk((stored / "data").rename(stored / "north")) as north:
        north.token = TOKEN
        host.pair(north)  # its key is not among the stored files
        assert "north: nothing new" in host.run("pull", "--out", stored / "host/pulled")
    table = "host/pulled/north/skin/labels.csv"
    assert (stored / table).read_text() == (STORED / table).read_text()
