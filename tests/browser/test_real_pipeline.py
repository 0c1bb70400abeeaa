"""`lesionscope serve` as a newcomer runs it, with the shipped models."""

import re

import pytest
from playwright.sync_api import expect

from kiosk_support.bundles import shipped_version, variant
from kiosk_support.kiosks import real_serve
from kiosk_support.taps import begin, send_answers, sign_in, tap


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with real_serve(tmp_path_factory.mktemp("data"), "--camera", "practice") as served:
        yield served


@pytest.mark.parametrize(("site", "photos"), [("Skin", 1), ("Dermatoscope", 1), ("Tongue", 4)])
def test_the_practice_camera_gives_a_result_at_once(served, open_page, site, photos):
    page = open_page(served.url)
    begin(page, site=site)
    expect(page.locator(".hint")).to_contain_text("Ready")
    for _ in range(photos):
        tap(page, "Take photo")
    send_answers(page)
    assert page.locator(".verdict").get_attribute("data-outcome") in ("refer", "no_warning_signs")
    expect(page.locator(".views .practice")).to_be_visible()
    expect(page.locator(".outline")).to_have_count(photos)
    expect(page.locator(".heat")).to_have_count(photos)
    expect(page.locator(".measures dt")).to_have_text(["Asymmetry", "Border", "Colour", "Texture"])


def test_a_supervisor_installs_a_model_and_rolls_it_back(served, open_page, tmp_path):
    page, new = open_page(served.url), variant(tmp_path / "new.zip")
    page.goto("/setup/models")
    page.get_by_label("Set-up code").fill(re.search(r"Set-up code: (\S+)", served.printed)[1])
    sign_in(page, "supervisor")
    page.locator("#skin").get_by_label("Install a bundle").set_input_files(tmp_path / "new.zip")
    expect(page.locator("#skin h2")).to_contain_text(new)
    tap(page, "Roll back")
    tap(page, "Roll back")  # it asks first
    expect(page.locator("#skin h2")).to_contain_text(shipped_version())

    tongue = page.locator("#tongue")
    for role, heading in (("second opinion", "h3"), ("main model", "h2")):
        tongue.get_by_text("Shipped models").click()
        tongue.locator(".row", has_text="firefly-cnn").get_by_role("button", name=f"Use as {role}").click()
        expect(tongue.locator(heading)).to_contain_text("firefly-cnn-tongue-")
    for undo in ("Turn off", "Turn off", "Roll back", "Roll back"):
        tap(page, undo)
    expect(tongue.locator("h2, h3")).to_have_text(
        [f"Tongue: {shipped_version('tongue')}", "Second opinion: none"]
    )
