"""A health worker's day at the kiosk's own screen."""

import re

import pytest
from gpiozero import Device
from gpiozero.pins.mock import MockFactory
from playwright.sync_api import expect

from kiosk_support.kiosks import stored
from kiosk_support.stand_ins import BLACK, drawing, encoded, stage_second_opinion
from kiosk_support.taps import (
    answer,
    begin,
    choose,
    expect_outcome,
    screen_a_spot,
    send_answers,
    sign_in,
    tap,
)


def test_a_skin_visit_reaches_the_shutter_in_three_taps(screen, kiosk):
    tap(screen, "Yes, screen and keep them")
    tap(screen, "Arm")
    expect(screen.locator(".preview img")).to_have_js_property("naturalWidth", 640)
    tap(screen, "Take photo")
    answer(screen, grows="unknown")

    expect_outcome(screen, "no_warning_signs", "Come back at once")
    expect(screen.locator(".measures dt")).to_have_text(["Asymmetry", "Border", "Colour", "Texture"])
    expect(screen.locator(".outline")).to_be_visible()
    expect(screen.locator(".heat")).to_be_hidden()
    screen.get_by_role("radio", name="Heat map").check()
    expect(screen.locator(".heat")).to_be_visible()
    expect(screen.get_by_text("not a certified medical device")).to_have_count(1)
    assert "%" not in screen.inner_text("main")
    [record] = stored(kiosk)
    assert (record.site, record.region, record.answers["grows"]) == ("skin", "arm", "unknown")

    photo = screen.locator(".picture image").first.get_attribute("href")
    assert screen.request.get(photo).headers["content-type"] == "image/jpeg"
    tap(screen, "Next person")
    assert "image" not in screen.request.get(photo).headers["content-type"]
    screen.go_back()
    expect(screen.locator("h1")).to_have_text("Skin and tongue screening")


def test_a_dermoscopy_visit_with_a_retake_that_cannot_undo_its_referral(screen, kiosk):
    kiosk.screeners["dermoscopy"].risk = 0.9
    screen_a_spot(screen, site="Dermatoscope", region="Back")
    expect_outcome(screen, "refer", "signs that a clinician should look at")

    kiosk.screeners["dermoscopy"].risk = 0.01
    tap(screen, "Retake")
    tap(screen, "Take photo")
    expect_outcome(screen, "refer", "signs that a clinician should look at")
    expect(screen.locator(".this-spot")).to_contain_text("cannot undo")
    assert [(record.site, record.outcome) for record in stored(kiosk)] == [("dermoscopy", "refer")] * 2

    tap(screen, "Another spot")
    choose(screen, "Leg")
    tap(screen, "Take photo")
    expect(screen.locator("[name=child], [name=neck_lump]")).to_have_count(0)  # already asked in this visit
    send_answers(screen)
    expect_outcome(screen, "refer", "That referral stands")
    expect(screen.locator(".this-spot")).to_have_attribute("data-outcome", "no_warning_signs")
    expect(screen.locator(".next-step")).to_contain_text("referral slip")


def test_a_tongue_visit_is_referred_by_any_view_and_shows_the_skipped_one(screen, kiosk):
    begin(screen, site="Tongue")
    expect(screen.locator("h1")).to_contain_text("Top")
    tap(screen, "Take photo")
    kiosk.feed.camera.scene = BLACK
    tap(screen, "Take photo")
    expect(screen.locator("h1")).to_contain_text("Left side")
    expect(screen.locator(".advice")).to_contain_text("too dark")
    kiosk.feed.camera.scene, kiosk.screeners["tongue"].risk = drawing("tongue"), 0.9
    tap(screen, "Take photo")
    tap(screen, "Skip this view")
    expect(screen.locator("h1")).to_contain_text("Underside")
    kiosk.screeners["tongue"].risk = 0.01
    tap(screen, "Take photo")
    answer(screen)

    expect_outcome(screen, "refer", "signs that a clinician should look at")
    expect(screen.get_by_text("Not screened: right side.")).to_be_visible()
    expect(screen.locator("figure", has_text="Right side")).to_contain_text("Not screened")
    assert [record.not_screened for record in stored(kiosk)] == [["right"]] * 4

    tap(screen, "Missing views")
    expect(screen.locator("h1")).to_contain_text("Right side")
    tap(screen, "Take photo")
    expect_outcome(screen, "refer")
    expect(screen.get_by_text("Not screened")).to_have_count(0)


def test_a_retake_with_live_hints_and_zoom(screen, kiosk):
    kiosk.feed.camera.scene = BLACK
    begin(screen)
    expect(screen.locator(".hint")).to_have_text("Too dark. Add light.")
    screen.get_by_role("radio", name="2×").check()
    expect(screen.locator(".preview img")).to_have_js_property("naturalWidth", 320)
    tap(screen, "Take photo")
    send_answers(screen)
    expect_outcome(screen, "incomplete", "too dark")
    expect(screen.locator(".measures")).to_have_count(0)

    tap(screen, "Retake")
    kiosk.feed.camera.scene = drawing()
    expect(screen.locator(".hint")).to_contain_text("Ready")
    tap(screen, "Take photo")
    expect_outcome(screen, "no_warning_signs")
    assert [record.photo_size for record in stored(kiosk)] == [[320, 240]] * 2


def test_three_failed_tries_refer(screen, kiosk):
    kiosk.feed.camera.scene = BLACK
    screen_a_spot(screen)
    for _ in range(2):
        expect_outcome(screen, "incomplete")
        tap(screen, "Retake")
        tap(screen, "Take photo")
    expect_outcome(screen, "refer", "could not be assessed")


def test_warning_signs_override_a_reassuring_photo_and_need_none(screen, kiosk):
    screen_a_spot(screen, {"bleeds": "yes"})
    expect_outcome(screen, "refer", "A warning sign was reported")
    tap(screen, "Next person")

    begin(screen)
    tap(screen, "No photo")
    answer(screen, neck_lump="yes")
    expect(screen.locator("h1")).to_have_text("See a clinician today")
    assert [(record.outcome, record.urgent, record.source) for record in stored(kiosk)] == [
        ("refer", False, "usb"),
        ("refer", True, "none"),
    ]


def test_someone_who_declines_storage_is_screened_and_can_be_referred(screen, kiosk):
    begin(screen, code="SECRET-7", keep=False)
    photo = {"name": "a.png", "mimeType": "image/png", "buffer": b"not a photo"}
    screen.get_by_label("Upload").set_input_files(photo)
    expect(screen.get_by_role("alert")).to_contain_text("a.png: not an image")
    with screen.expect_navigation():
        screen.get_by_label("Upload").set_input_files(photo | {"buffer": encoded(drawing(), "PNG")})
    send_answers(screen)
    expect(screen.get_by_text("Nothing is kept.")).to_be_visible()
    tap(screen, "Refer anyway")
    expect_outcome(screen, "refer", "The health worker chose to refer")
    tap(screen, "Referral slip")
    expect(screen.locator(".slip")).to_contain_text("SECRET-7")

    files = [path for path in kiosk.database.folder.rglob("*") if path.is_file()]
    assert stored(kiosk) == []
    assert not [path for path in files if b"SECRET-7" in path.read_bytes() or b"JFIF" in path.read_bytes()]


def test_the_longest_slip_prints_on_one_page(screen, kiosk):
    kiosk.change_settings(clinic_name="Clinic " * 8, referral_text="Go to the district hospital. " * 6)
    stage_second_opinion(kiosk, "skin", 0.9)
    screen_a_spot(screen, dict.fromkeys(("bleeds", "grows", "changes", "neck_lump"), "yes"), code="W" * 40)
    for region in ("Face", "Hand", "Leg", "Foot", "Neck"):
        tap(screen, "Another spot")
        choose(screen, region)
        tap(screen, "Take photo")
        send_answers(screen, bleeds="yes", grows="yes", changes="yes", does_not_heal="yes")
    tap(screen, "Referral slip")
    expect(screen.locator(".slip")).to_contain_text("6. Skin · Neck")
    expect(screen.get_by_text("not a certified medical device")).to_have_count(1)
    for paper in ("A4", "Letter"):
        assert len(re.findall(rb"/Type\s*/Page\b", screen.pdf(format=paper))) == 1


def test_a_returning_persons_spot_is_chosen_after_a_sign_in_and_compared_with_itself(screen, kiosk):
    kiosk.change_calibration(mm_per_pixel={"skin": 0.05})
    for code, kiosk.screeners["skin"].diameter_px in (("ab-12", 120), ("ab-12", 40)):  # two spots on one arm
        screen_a_spot(screen, code=code)
        tap(screen, "Next person")
    kiosk.screeners["skin"].diameter_px = 150
    screen_a_spot(screen, code="AB-12")
    expect(screen.locator(".measures")).to_contain_text("7.5 mm")
    tap(screen, "Earlier photos")
    expect(screen.locator(".picture")).to_have_count(0)
    sign_in(screen, "operator")
    expect(screen.locator(".candidate")).to_have_count(2)
    expect(screen.locator(".timeline")).not_to_contain_text("(+")
    screen.click(f"[name=spot][value='{stored(kiosk)[0].spot_uid}']")
    expect(screen.locator(".timeline .card").first).to_contain_text("7.5 mm (+1.5)")
    expect(screen.locator(".picture")).to_have_count(2)
    tap(screen, "Not the same spot")
    expect(screen.locator(".candidate")).to_have_count(2)
    tap(screen, "Go back")
    expect_outcome(screen, "no_warning_signs")


def test_of_several_spots_in_a_photo_the_gravest_is_marked(screen, kiosk):
    kiosk.screeners["skin"].lesser_spots = 1
    sign_in(screen, "operator")
    screen_a_spot(screen)
    for path in ("/visit", "/records/1"):
        screen.goto(path)
        expect(screen.locator(".several-spots")).to_contain_text(
            "2. The result is about the one with the solid"
        )
        plain, faint = (screen.locator(f".outline {kind}").bounding_box() for kind in (".casing", ".other"))
        assert plain["x"] > faint["x"] + faint["width"]
    expect(screen.locator("dd", has_text="locator.tflite 0a1b2c3d")).to_be_visible()
    expect(screen.locator("dd", has_text="0.0.0")).to_be_visible()


def test_an_idle_screen_clears_the_visit_and_the_sign_in(screen, kiosk):
    screen.clock.install()
    sign_in(screen, "operator")
    screen_a_spot(screen)
    screen.clock.fast_forward(170_000)
    screen.get_by_role("button", name="Carry on").click()
    screen.clock.fast_forward(100_000)
    expect_outcome(screen, "no_warning_signs")
    screen.clock.fast_forward(100_000)
    expect(screen.locator("h1")).to_have_text("Skin and tongue screening")
    screen.get_by_label("Person code").fill("LEFT-BEHIND")
    screen.clock.fast_forward(200_000)
    expect(screen.get_by_label("Person code")).to_have_value("")
    screen.goto("/records")
    expect(screen.locator("h1")).to_have_text("Sign in")


def test_a_person_code_needs_no_keyboard(urls, open_page, kiosk):
    screen = open_page(urls.screen, has_touch=True)
    screen.get_by_label("Person code").tap()
    for key in ("K", "7", "7", "⌫", "2", "Done"):
        screen.locator(".keyboard").get_by_role("button", name=key, exact=True).tap()
    screen.get_by_label("Person code").press("Enter")  # as a barcode reader ends; it is no consent
    begin(screen)
    tap(screen, "Take photo")
    assert stored(kiosk)[0].person_code == "K72"


@pytest.fixture
def pins(monkeypatch):
    monkeypatch.setattr(Device, "pin_factory", MockFactory())
    return Device.pin_factory


def test_the_gpio_button_takes_the_photo_and_the_light_is_on_for_it(pins, screen, kiosk):
    kiosk.change_settings(button_pin=17, light_pin=27)
    pins.pin(17).drive_low()  # a press before the photo page must not fire later
    pins.pin(17).drive_high()
    assert not pins.pin(27).state
    begin(screen)
    expect(screen.locator(".hint")).to_contain_text("Ready")
    assert pins.pin(27).state
    assert stored(kiosk) == []
    pins.pin(17).drive_low()
    expect(screen.locator("h1")).to_contain_text("ask the person")
    assert len(stored(kiosk)) == 1


def test_an_unplugged_camera_gives_no_result_and_comes_back(screen, kiosk):
    begin(screen)
    expect(screen.locator(".hint")).to_contain_text("Ready")
    kiosk.feed.camera.unplugged = True
    expect(screen.locator(".hint")).to_contain_text("No picture from the camera")
    expect(screen.locator(".preview img")).to_be_hidden()
    tap(screen, "Take photo")
    expect(screen.get_by_role("alert")).to_contain_text("did not take a photo")
    kiosk.feed.camera.unplugged = False
    expect(screen.locator(".hint")).to_contain_text("Ready")
    expect(screen.locator(".preview img")).to_have_js_property("naturalWidth", 640)
    assert stored(kiosk) == []
    assert kiosk.feed.camera.captures == 0
