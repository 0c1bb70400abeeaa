import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from kiosk_support.taps import begin, send_answers, sign_in, tap

ULCER = (340, 220)


def screen_a_tongue(page, kiosk, with_ulcer, keep=True):
    scene = np.full((480, 640, 3), (205, 115, 125), np.uint8)
    kiosk.feed.camera.scene = cv2.circle(scene, ULCER, 30, (235, 225, 200), -1) if with_ulcer else scene
    begin(page, site="Tongue", keep=keep)
    for _ in range(4):
        tap(page, "Take photo")
    send_answers(page)


def expect_the_ulcer_marked(page):
    page.get_by_role("radio", name="Suspect areas").check()
    expect(page.locator(".suspect-key")).to_contain_text("colour that stands out")
    expect(page.locator(".outline").first).to_be_hidden()
    boxes = page.locator(".suspect").evaluate_all(
        "layers => layers.map(layer => layer.getBBox()).map(box => [box.x, box.y, box.width, box.height])"
    )
    assert boxes
    for left, top, width, height in boxes:
        assert (left + width / 2, top + height / 2) == pytest.approx(ULCER, abs=3)
        assert 40 <= width <= 64 and 40 <= height <= 64  # its filtered edge may fall in other clusters


def test_they_are_found_only_on_request_even_where_nothing_is_kept(screen, kiosk):
    asked = []
    screen.on("request", lambda request: request.url.endswith("suspect-areas") and asked.append(request))
    screen_a_tongue(screen, kiosk, with_ulcer=True, keep=False)
    assert asked == []
    expect_the_ulcer_marked(screen)
    assert len(asked) == 4


def test_the_record_shows_them_too(screen, kiosk):
    screen_a_tongue(screen, kiosk, with_ulcer=True)
    screen.goto("/records/1")
    sign_in(screen, "viewer")
    expect_the_ulcer_marked(screen)


def test_a_failure_is_not_taken_for_an_even_tongue(screen, kiosk):
    screen_a_tongue(screen, kiosk, with_ulcer=False)
    screen.route("**/suspect-areas", lambda route: route.abort(), times=1)
    screen.get_by_role("radio", name="Suspect areas").check()
    expect(screen.locator(".suspect-key")).to_have_text("The areas could not be shown.")
    screen.get_by_role("radio", name="Outline").check()
    screen.get_by_role("radio", name="Suspect areas").check()
    expect(screen.locator(".suspect-key")).to_contain_text("That rules nothing out.")
