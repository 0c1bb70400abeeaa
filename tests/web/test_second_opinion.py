import csv
import io
import json
from itertools import product

import pytest
from click.testing import CliRunner

from kiosk_support.bundles import BAD_BUNDLES, shipped_version, variant
from kiosk_support.kiosks import stored
from kiosk_support.stand_ins import BLACK, stage_second_opinion
from lesionscope.causes import Cause
from lesionscope.cli import main
from lesionscope.kiosk.active_models import ActiveModels

LOW, HIGH = 0.02, 0.9


@pytest.fixture
def models(kiosk):
    folder = str(kiosk.database.folder)
    return lambda *words: CliRunner().invoke(main, ["models", *map(str, words), "--data-dir", folder])


def screen_a_spot(screen, **answers):
    screen.begin()
    screen.post("/visit/capture")
    return screen.answer(**answers).text


def test_it_is_off_until_chosen(kiosk, screen):
    assert "Second opinion" not in screen_a_spot(screen)
    assert "second_opinion" not in stored(kiosk)[0].result


@pytest.mark.parametrize(("first", "second", "grows"), list(product([LOW, HIGH], [LOW, HIGH], ["no", "yes"])))
def test_it_can_add_a_referral_and_never_speaks_against_one(kiosk, screen, first, second, grows):
    kiosk.screeners["skin"].risk = first
    stage_second_opinion(kiosk, "skin", second)
    pages = screen_a_spot(screen, grows=grows), screen.get("/visit/slip").text
    (record,) = stored(kiosk)
    referred = HIGH in (first, second) or grows == "yes"
    assert record.outcome == ("refer" if referred else "no_warning_signs")
    assert record.result["second_opinion"]["opinion"] == ("refer" if second == HIGH else "nothing_found")
    for page in pages:
        assert ("No signs found." in page) == (not referred)
        assert ("looking only for: melanoma" in page) == (second == HIGH or not referred)


def test_its_referral_names_what_it_looked_for_is_exported_and_outlasts_a_retake(kiosk, screen, supervisor):
    second = stage_second_opinion(kiosk, "skin", HIGH)
    screen_a_spot(screen)
    second.risk = LOW
    screen.post("/visit/next", wish="retake")
    screen.post("/visit/capture")
    first, retake = stored(kiosk)
    assert (first.result["cause"], retake.result["cause"]) == ("second_opinion", "referred_earlier")
    assert first.result["reason"].endswith("looked only for: melanoma.")
    assert (first.model, first.result["risk"]) == ("skin-staged-1", LOW)
    assert "skin-second-1" in supervisor.get("/records/1").text
    assert [
        row["second_reason"]
        for row in csv.DictReader(io.StringIO(supervisor.get("/records/export.csv").text))
    ] == [
        "No signs found. This model looked only for: melanoma.",
        "Signs found. This model looked only for: melanoma.",
    ]


@pytest.mark.parametrize("trouble", ["its own check", "a group it was not validated on", "a fault"])
def test_one_that_cannot_assess_the_photo_changes_nothing(kiosk, screen, trouble):
    second = stage_second_opinion(kiosk, "skin", LOW)
    kiosk.screeners["skin"].groups = ()
    if trouble == "its own check":
        second.hint = lambda rgb: Cause.BLURRED
    elif trouble == "a fault":
        second.assess = lambda photo: [][0]
    screen.begin(site="skin", region="nail" if "group" in trouble else "arm")
    screen.post("/visit/capture")
    assert "Could not be assessed." in screen.answer().text
    (record,) = stored(kiosk)
    assert (record.outcome, record.result["second_opinion"]["opinion"]) == (
        "no_warning_signs",
        "not_assessed",
    )


def test_it_is_not_asked_about_a_photo_that_needs_a_retake(kiosk, screen):
    stage_second_opinion(kiosk, "skin", HIGH).hint = lambda rgb: None
    kiosk.feed.camera.scene = BLACK
    screen_a_spot(screen)
    (record,) = stored(kiosk)
    assert record.outcome == "retake" and "second_opinion" not in record.result


def test_the_command_line_reaches_a_running_kiosk_with_a_melanoma_only_recipe(kiosk, screen, models):
    assert "can be a second opinion but not a kiosk's main model" in models("install", "abcd").output
    assert models("second-opinion", "skin", "abcd").exit_code == 0
    assert "(second opinion)" in models("list").output
    token = {"Authorization": f"Bearer {kiosk.accounts.add_token('reader', 'viewer')}"}
    assert (
        screen.client.get("/api/v1/status", headers=token).json["second_opinions"]["skin"].startswith("abcd")
    )
    screen_a_spot(screen)
    assert models("second-opinion", "skin", "--off").exit_code == 0
    screen.post("/visit/next", wish="retake")
    screen.post("/visit/capture")
    beside, alone = (record.result.get("second_opinion") for record in stored(kiosk))
    assert beside["model"].startswith("abcd-skin-") and beside["looked_for"] == ["melanoma"]
    assert 0 <= beside["risk"] <= 1 and alone is None
    assert [entry["action"] for entry in kiosk.audit.latest(2)] == [
        "dropped_second_opinion",
        "set_second_opinion",
    ]
    assert list(kiosk.database.folder.glob("models/*.zip")) == []


def test_a_shipped_recipe_that_covers_its_site_can_be_the_main_model(models):
    assert models("install", "firefly-cnn").output.startswith("tongue now uses firefly-cnn-tongue-")
    assert json.loads(models("card", "tongue", "--json").output)["model"].startswith("firefly-cnn")
    assert shipped_version("tongue") in models("rollback").output


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["second-opinion", "skin"], "give either --off"),
        (["second-opinion", "skin", "abcd", "--off"], "give either --off"),
        (["second-opinion", "skin", "firefly-cnn"], "is for tongue, not skin, which has abcd, mobile"),
        (["install", "mobile"], "say with --site"),
    ],
)
def test_a_wrong_command_says_what_to_give(models, words, complaint):
    refusal = models(*words)
    assert refusal.exit_code != 0 and complaint in refusal.output


def test_an_uploaded_bundle_is_checked_and_outlives_changes_of_the_main_model(
    kiosk, supervisor, models, tmp_path
):
    def upload(fault):
        BAD_BUNDLES[fault][0](tmp_path / "sent.zip")
        supervisor.get("/setup/models")
        return supervisor.post(
            "/setup/models/second-opinion", site="skin", bundle=(tmp_path / "sent.zip").open("rb")
        ).text

    assert "Saved." in upload("melanoma only")
    chosen = kiosk.screeners.second_opinion("skin").version
    assert "for dermoscopy, not skin" in upload("wrong site")
    variant(tmp_path / "main.zip")
    assert models("install", tmp_path / "main.zip").exit_code == models("rollback").exit_code == 0
    assert ActiveModels(kiosk.database.folder).second_opinion("skin").screener.model == chosen


def test_a_damaged_one_is_reported_and_the_main_model_carries_on(kiosk, screen, supervisor, models):
    models("second-opinion", "skin", "abcd")
    next(kiosk.database.folder.glob("models/abcd*.zip")).write_bytes(b"worn out")
    screen_a_spot(screen)
    assert stored(kiosk)[0].outcome == "no_warning_signs"
    assert "the main model runs alone" in supervisor.get("/setup/models").text
    models("second-opinion", "skin", "abcd")
    assert kiosk.screeners.second_opinion("skin").problem is None
