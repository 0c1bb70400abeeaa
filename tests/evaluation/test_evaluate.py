"""The command, with real bundles. Thresholds of 0 and 1 fix their outcomes, whatever their weights."""

import itertools
import json
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest
from click.testing import CliRunner
from playwright.sync_api import sync_playwright

from drawn_data import write_drawn_set
from kiosk_support import missing
from lesionscope import Screener
from lesionscope.models.bundle import find_bundle, read_bundle, write_bundle
from lesionscope.models.manifest import Manifest
from lesionscope.shapes import parse, plain
from lesionscope_host.cli import program
from lesionscope_host.commands.deploy import _check_comparison
from lesionscope_host.datasets.fingerprints import fingerprint
from lesionscope_host.datasets.labels import read_datasets
from lesionscope_host.datasets.loading import load
from lesionscope_host.evaluation.verdicts import find_verdict
from lesionscope_host.fleet.pairings import FleetError

REFERS_ALL, CLEARS_ALL = 0, 1
SUBJECT_LIMITS = ("other", "bare_skin", "wrong_body_part", "wrong_instrument")


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    return write_drawn_set(tmp_path_factory.mktemp("data") / "drawn", "skin", 30)


@pytest.fixture
def bundle(tmp_path):
    numbers = itertools.count()

    def write(threshold, trained_on=(), card=None):
        """One that accepts every photo. Each has a version of its own."""
        shipped, number = read_bundle(find_bundle("skin", None)), next(numbers)
        fields = plain(shipped.manifest)
        fields["classifier"] |= {"threshold": threshold, "melanoma_threshold": None}
        fields["classifier"]["familiarity"]["max_distance"] = 1e9 + number
        fields["pipeline"]["min_sharpness"] = 0
        fields["pipeline"]["subject_check"] |= dict.fromkeys(SUBJECT_LIMITS, 1)
        fields["card"] = {"trained_on": fingerprint(trained_on)} if card is None else card
        write_bundle(replace(shipped, manifest=parse(Manifest, fields)), path := tmp_path / f"{number}.zip")
        return path

    return write


def run(*arguments, status=0):
    result = CliRunner().invoke(program, ["evaluate", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def findings(*arguments):
    return json.loads(run(*arguments, "--json").stdout)


def verdict(new, old):
    return find_verdict(new, read_bundle(new).version, read_bundle(old).version)


def with_table(folder, drawn, rows):
    folder.mkdir()
    lines = [f"{drawn}/images/{number}.jpg,{row}" for number, row in enumerate(rows)]
    (folder / "labels.csv").write_text("\n".join(["image,label,group,sex", *lines]))
    return folder


def test_the_test_split_goes_through_the_device_pipeline(bundle, drawn):
    found = findings(path := bundle(CLEARS_ALL), drawn, "--prevalence", "10%")
    assert (found["photos"], found["splits"], found["warnings"]) == (6, {"drawn": "test"}, [])
    values = {name: figure["value"] for name, figure in found["overall"].items()}
    assert (values["sensitivity"], values["specificity"], values["npv"]) == (0, 1, 0.9)
    screener = Screener.load("skin", model=path)
    risks = [miss["risk"] for miss in found["worst_misses"]]
    assert risks and risks == sorted(screener.screen(miss["file"]).risk for miss in found["worst_misses"])


def test_a_comparison_is_kept_for_deploy(bundle, drawn):
    old, same, careless = bundle(REFERS_ALL), bundle(REFERS_ALL), bundle(CLEARS_ALL)
    assert "is not worse than" in run(same, drawn, "--against", old, "--split", "all").stdout
    assert verdict(same, old).worse is False
    assert "is WORSE than" in run(careless, drawn, "--against", old).stdout
    assert verdict(careless, old).worse is True


def test_photos_that_either_bundle_learnt_from_are_named_and_decide_nothing(bundle, drawn):
    new, old = bundle(REFERS_ALL), bundle(REFERS_ALL, trained_on=read_datasets([drawn])[:24])
    result = run(new, drawn, "--against", old, "--split", "all")
    assert f"overlaps what {read_bundle(old).version} was trained or calibrated on: 24 of 30" in result.stderr
    assert "cannot be decided on 6 photos" in result.stdout
    assert verdict(new, old) is None
    with pytest.raises(FleetError, match=r"undecided.*needs \d+ more people who need referral and \d+ more"):
        _check_comparison(new, read_bundle(new).version, read_bundle(old).version, "")


def test_a_kiosks_records_give_no_specificity_unless_everyone_was_diagnosed(bundle, drawn, tmp_path):
    shutil.copytree(drawn, tmp_path / "north" / "skin")
    (tmp_path / "north" / "pulled.json").write_text("{}")
    result = run(bundle(REFERS_ALL), tmp_path / "north" / "skin", "--split", "test")
    caught, cleared, sent_back, rest = result.stdout.split("\n", 3)
    assert caught.startswith("It referred 100% of") and sent_back.startswith("It sent back 0% of the 6")
    assert "cannot be had" in cleared and "cannot be had" in result.stderr and "specificity" not in rest
    found = findings(bundle(CLEARS_ALL), tmp_path / "north" / "skin", "--all-diagnosed")
    assert found["overall"]["specificity"]["value"] == 1 and found["in_short"][1].startswith(
        "It cleared 100%"
    )


def test_oral_diagnoses_count_as_abnormal_and_photos_of_no_tongue_apart(drawn, tmp_path):
    (data := tmp_path / "oral").mkdir()
    rows = ["leukoplakia,1", "Squamous cell carcinoma,0", "ulcer,0", "normal,1"]
    lines = [f"{drawn}/images/{number}.jpg,{row}" for number, row in enumerate(rows)]
    (data / "labels.csv").write_text("\n".join(["image,label,shows_tongue", *lines]))
    results = findings("mobile", data, "--site", "tongue")["results"]
    sick = {name: figures["retake_rate_sick"]["n"] for name, figures in results.items()}
    assert sick == {"oral": 3, "oral, showing a tongue": 1, "oral, showing no tongue": 2}
    assert {sample.label for sample in load([data], "tongue").samples} == {"abnormal", "normal"}


def test_another_photo_of_a_person_that_was_trained_on_is_overlap(bundle, drawn, tmp_path):
    data = with_table(tmp_path / "data", drawn, ["nevus,p1", "melanoma,p1", "nevus,p2"])
    found = findings(bundle(0, trained_on=read_datasets([drawn])[:1]), data, "--split", "all")
    assert list(found["overlap"].values()) == [2]


@pytest.mark.parametrize("card", [{}, {"trained_on": ""}])
def test_a_bundle_with_no_record_is_not_called_free_of_overlap(bundle, drawn, card):
    assert "could not be checked" in run(bundle(0, card=card), drawn).stderr


def test_data_without_splits_is_used_whole_unless_it_was_trained_on(bundle, drawn, tmp_path):
    data = with_table(tmp_path / "data", drawn, [f"nevus,p{number}" for number in range(20)])
    assert findings(bundle(0), data)["photos"] == 20
    assert findings(bundle(0, trained_on=read_datasets([drawn])[:1]), data)["splits"] == {"data": "test"}


def test_a_photo_of_something_else_does_not_count_in_the_total(bundle, drawn, tmp_path):
    data = with_table(tmp_path / "data", drawn, ["nevus", "melanoma", "other"])
    assert findings(bundle(0), data)["overall"]["retake_rate"]["n"] == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "choose one with --site"),
        (("--site", "skin", "--prevalence", "5"), "0.05 or 5%"),
        (("--site", "skin", "--prevalence", "nan"), "0.05 or 5%"),
        (("--site", "skin", "--report", "labels.csv"), "must end in .html"),
    ],
)
def test_mistakes_in_the_command(drawn, arguments, message):
    assert message in run("mobile", drawn, *arguments, status=2).stderr


def test_a_bundle_of_another_site_cannot_be_compared(bundle, drawn):
    other = find_bundle("dermoscopy", None)
    assert "for dermoscopy, not skin" in run(bundle(0), drawn, "--against", other, status=1).stderr


def test_evaluating_needs_no_pytorch():
    modules = "lesionscope_host.commands.evaluate, lesionscope_host.evaluation.report"
    subprocess.run(
        [sys.executable, "-c", f"import sys, {modules}; sys.exit('torch' in sys.modules)"], check=True
    )


def test_the_report_is_private_self_contained_and_keeps_text_as_text(bundle, drawn, tmp_path):
    label = "<b id=x>$\\frac$ 痣"
    data = with_table(tmp_path / "<i id=y>", drawn, [f"{label},,F", "melanoma,,M", "nevus,,F", "nevus,,"] * 2)
    page = tmp_path / "report.html"
    page.touch(0o644)
    found = findings(bundle(CLEARS_ALL), data, "--refer", label, "--against", bundle(0), "--report", page)
    assert json.loads(page.with_suffix(".json").read_text()) == found
    assert [path.stat().st_mode & 0o777 for path in tmp_path.glob("report.*")] == [0o600, 0o600]

    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(
            executable_path=chromium or missing("chromium on the PATH")
        ).new_page()
        requests = []
        tab.on("request", lambda request: requests.append(request.url))
        tab.set_viewport_size({"width": 400, "height": 800})
        tab.goto(page.as_uri())
        assert [url for url in requests if not url.startswith("data:")] == [page.as_uri()]
        assert tab.locator("#x, #y").count() == 0
        text = tab.inner_text("main")
        assert all(part in text for part in ("<i id=y>", "patients’ photos", "WORSE", "female", "5%"))
        shown = tab.evaluate("[...document.images].filter(image => image.naturalWidth).length")
        assert found["missed"] > 0 and shown == 5 + found["missed"]
        assert tab.evaluate("document.documentElement.scrollWidth") <= 400
