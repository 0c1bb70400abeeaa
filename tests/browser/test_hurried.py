"""The pages as hurried people use them: double taps, skipped steps, a second user, a sign-in that ends."""

import csv
import io
import re

import pytest
from playwright.sync_api import expect

from kiosk_support.kiosks import PASSWORD, a_record, stored
from kiosk_support.stand_ins import BLACK, drawing
from kiosk_support.taps import begin, choose, expect_outcome, screen_a_spot, send_answers, sign_in, tap


@pytest.fixture
def laptop(urls, open_page):
    def laptop(path="/records"):
        page = open_page(urls.network, (1280, 800))
        sign_in(page, "supervisor")
        page.goto(path)
        return page

    return laptop


def double_tap(page, name, loads_a_page=True):
    """The page's clock stands still, so the taps are 300 ms apart however slow this machine is."""
    target = page.get_by_role("button", name=name, exact=True)
    target.click(trial=True)
    box, before = target.bounding_box(), page.locator("main").inner_text()
    place = (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 5)
    page.mouse.click(*place)
    if not loads_a_page:
        page.clock.run_for(300)
    expect(page.locator("main")).not_to_have_text(before, use_inner_text=True)
    page.wait_for_load_state()
    if loads_a_page:
        page.clock.run_for(300)  # only now, since a page that is loading can be given the same step twice
    page.mouse.click(*place)
    page.clock.run_for(1000)
    page.clock.resume()


def test_two_taps_are_one_action(screen, kiosk):
    screen.clock.install()
    begin(screen, site="Tongue")
    double_tap(screen, "Take photo")
    for _ in range(3):
        tap(screen, "Skip this view")
    double_tap(screen, "Yes", loads_a_page=False)
    expect(screen.locator(".question:visible footer")).to_contain_text("2 of 4")
    send_answers(screen)
    double_tap(screen, "Next person")
    screen.reload()
    expect(screen.locator("h1")).to_have_text("Skin and tongue screening")
    assert [record.view for record in stored(kiosk)] == ["top"]


def test_a_spot_that_was_left_blurred_is_named_with_a_way_back(screen, kiosk):
    kiosk.feed.camera.scene = BLACK
    screen_a_spot(screen)
    kiosk.feed.camera.scene = drawing()
    tap(screen, "Another spot")
    choose(screen, "Leg")
    tap(screen, "Take photo")
    send_answers(screen)
    for path in ("/visit/slip", "/visit"):
        screen.goto(path)
        expect_outcome(screen, "incomplete")
        expect(screen.locator("main")).to_contain_text(
            re.compile(r"1\. Skin · Arm.*No usable photo", re.DOTALL)
        )
        expect(screen.locator("main")).not_to_contain_text("in a year")
        expect(screen.locator(".no_warning_signs")).to_have_count(0)
    tap(screen, "Go to it")
    tap(screen, "Take photo")
    expect_outcome(screen, "no_warning_signs", "in a year")


def test_a_visit_that_is_stopped_amid_its_questions_still_refers_and_can_be_corrected(screen, kiosk):
    begin(screen)
    tap(screen, "No photo")
    screen.get_by_role("button", name="Yes").click()
    tap(screen, "Options")
    tap(screen, "Stop this visit")
    tap(screen, "Referral slip")
    expect(screen.locator(".slip")).to_contain_text("Answered yes: Does the spot bleed?")
    tap(screen, "Go back")
    tap(screen, "Options")
    screen.get_by_role("radio", name="No", exact=True).check()
    tap(screen, "Save and carry on")
    expect_outcome(screen, "incomplete", "The questions were not answered.")
    assert [record.visit_outcome for record in stored(kiosk)] == ["incomplete"]
    tap(screen, "Options")
    screen.get_by_text("Withdraw consent").click()
    tap(screen, "Erase this visit and keep nothing")
    assert stored(kiosk) == []


def test_the_next_person_gets_neither_the_sign_in_nor_the_language(screen, kiosk):
    tap(screen, "Español")
    screen.fill("[name=person_code]", "A-1")
    for target in ("[name=keep][value=yes]", "[value=arm]", "#shutter button"):
        with screen.expect_navigation():
            screen.click(target)
    send_answers(screen)
    screen.click("[href$=earlier]")
    screen.fill("[name=name]", "operator")
    screen.fill("[name=password]", PASSWORD)
    tap(screen, "Entrar")
    tap(screen, "Volver")
    screen.click("[formaction$=end]")
    expect(screen.locator("h1")).to_have_text("Skin and tongue screening")
    screen.goto("/records/1")
    expect(screen.locator("h1")).to_have_text("Sign in")


def test_a_note_on_a_cleared_photo_changes_only_the_note(laptop, kiosk):
    for view, outcome in (("top", "no_warning_signs"), ("left", "refer")):
        result = {"outcome": outcome, "cause": "low_risk", "reason": "", "risk": 0.1, "measurements": {}}
        mouth = {"visit": "v", "site": "tongue", "region": "mouth", "view": view}
        kiosk.store.add(a_record(**mouth, outcome=outcome, result=result), None)
    page = laptop("/records/1")
    kiosk.store.review(kiosk.store.get(2), {"referral_status": "treated"}, "someone")
    page.get_by_label("Note").fill("seen")
    tap(page, "Save")
    assert [(one.note, one.referral_status) for one in stored(kiosk)] == [("seen", ""), ("", "treated")]


def test_two_people_edit_one_record(laptop, kiosk):
    kiosk.store.add(a_record(note="one\ntwo"), None)
    first, second, third = (laptop("/records/1") for _ in range(3))
    first.get_by_label("Confirmed diagnosis").select_option("Melanoma")
    tap(first, "Save")
    second.get_by_label("Note").fill("rang twice")
    tap(second, "Save")
    third.get_by_label("Confirmed diagnosis").select_option("Nevus")
    tap(third, "Save")
    expect(third.locator(".clash")).to_have_text("Confirmed diagnosis: Melanoma")
    assert [(one.diagnosis, one.note) for one in stored(kiosk)] == [("melanoma", "rang twice")]
    tap(third, "Save")
    assert [(one.diagnosis, one.note) for one in stored(kiosk)] == [("nevus", "rang twice")]
    expect(third.locator("#events dd")).to_have_text([re.compile("Melanoma"), re.compile("Nevus")])


def test_an_entry_is_offered_again_after_signing_in(laptop, kiosk):
    kiosk.store.add(a_record(), None)
    page = laptop("/records/1")
    page.get_by_label("Note").fill("a long story")
    kiosk.accounts.set_password("supervisor", PASSWORD)  # which ends the sign-in
    tap(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("nothing was saved")
    sign_in(page, "supervisor")
    expect(page.locator("[name=note]")).to_have_value("a long story")
    assert stored(kiosk)[0].note == ""
    tap(page, "Save")
    assert stored(kiosk)[0].note == "a long story"


def test_search_export_and_erasure(laptop, kiosk):
    for code in ("Clínica  Sur 4", "clinica sur 4", "CLÍNICA  SUR 4", "other"):
        kiosk.store.add(a_record(person_code=code, urgent=code == "other"), b"")
    page, left_open = laptop(), laptop("/records/3/slip")
    page.get_by_text("Filters").click()
    page.locator("[name=urgent]").select_option("Yes")  # and no tap on Search
    with page.expect_download() as started:
        page.get_by_role("button", name="Export as CSV").click()
    table = csv.DictReader(io.StringIO(started.value.path().read_text("utf-8-sig")))
    assert [row["person_code"] for row in table] == ["other"]

    page.goto("/records?q=clinica sur 4")
    expect(page.locator("#total")).to_have_text("Visits: 3")
    page.goto("/records/1/erase")
    expect(page.locator("#going li")).to_have_text([re.compile("#3"), re.compile("#1")])
    expect(page.locator("#near li")).to_have_text(["clinica sur 4"])
    tap(page, "Erase all of this person’s records (2)")
    expect(left_open.locator("main")).to_contain_text("It may have been erased.")


def test_passwords_change_on_screen_and_a_token_ends_with_its_maker(laptop, urls, open_page, kiosk):
    kiosk.accounts.add_token("host", "supervisor")
    kiosk.accounts.add_user("deputy", "supervisor", "forgotten one")
    chief, deputy = laptop("/setup/users"), open_page(urls.network)

    def set_password(page, password):
        for field in ("password", "password_again"):
            page.fill(f"[name={field}]", password)
        tap(page, "Save")

    tap(chief, "New password: deputy")
    set_password(chief, "for a moment")
    sign_in(deputy, "deputy", "for a moment")
    tap(deputy, "Password")
    for present, message in (("a guess", "not your present password"), ("for a moment", "is changed")):
        deputy.get_by_label("Present password").fill(present)
        set_password(deputy, "her very own")
        expect(deputy.get_by_role("alert")).to_contain_text(message)
    assert kiosk.accounts.check_password("deputy", "her very own")

    deputy.goto("/setup/tokens")
    deputy.get_by_label("Name").fill("her laptop")
    deputy.get_by_label("Role").select_option("Supervisor")
    tap(deputy, "Add")
    bearer = {"Authorization": f"Bearer {deputy.locator('code').inner_text()}"}
    tap(chief, "Remove deputy")
    expect(chief.locator(".notice strong")).to_have_text(["her laptop", "host"])
    assert chief.request.get("/api/v1/export.csv", headers=bearer).status == 200
    tap(chief, "Remove")
    assert chief.request.get("/api/v1/export.csv", headers=bearer).status == 401
    assert [token.name for token in kiosk.accounts.all("tokens")] == ["host"]
