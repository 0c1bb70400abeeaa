"""Intake, the follow-up list, the review queue and its file, as people use them."""

import pytest
from playwright.sync_api import expect

from browser.test_layout import Inspector
from kiosk_support.clients import api_client
from kiosk_support.kiosks import stored
from kiosk_support.programme import PASSPHRASE, PHONE, screened
from kiosk_support.stand_ins import drawing, encoded
from kiosk_support.taps import send_answers, sign_in, tap
from lesionscope.records.settings import INTAKE_FIELDS
from lesionscope.sites import SITES
from lesionscope.web.app import create_app

SMALL_SCREENS = ["kiosk", "phone"]


@pytest.fixture
def people(kiosk):
    """In the order of the queue."""
    api, photo = (
        api_client(create_app(kiosk), kiosk.accounts.add_token("desk", "operator")),
        encoded(drawing()),
    )
    about = {
        "photo": photo,
        "age": 58,
        "sex": "female",
        "tobacco": "yes",
        "bleeds": "no",
        "village": "Hilltop",
    }
    kiosk.change_settings(review_percent=100)
    return [
        screened(kiosk, api, "A-1041", neck_lump="yes", region="neck", **about),
        screened(kiosk, api, "A-1042", grows="yes", region="arm", phone=PHONE, **about),
        screened(kiosk, api, "A-1043", 0.1, region="back", **about),
    ]


def opinions(kiosk, people):
    return [kiosk.store.standing(person["visit"]).opinion for person in people]


def test_a_referral_from_the_list_to_treatment(urls, open_page, people):
    page = open_page(urls.network)
    sign_in(page, "operator")
    for name in ("Records", "Follow-up"):
        tap(page, name)
    expect(page.locator(".person")).to_have_text(["A-1041", "A-1042"])
    page.emulate_media(media="print")
    expect(page.get_by_text(PHONE)).to_be_visible()
    expect(page.locator("nav:visible, form:visible")).to_have_count(0)
    page.emulate_media(media="screen")
    page.get_by_text("A-1042").click()
    page.get_by_label("Note").fill("<b>try after five")
    tap(page, "No answer")
    expect(page.locator("#events")).to_contain_text("<b>try after five")
    page.get_by_label("Phone").fill("5550 9999")
    tap(page, "Save")
    tap(page, "Attended")
    expect(page.locator("[value=treated], [name=diagnosis]")).to_have_count(0)
    tap(page, "Follow-up")
    expect(page.locator(".person")).to_have_text(["A-1041"])

    page = open_page(urls.network)
    sign_in(page, "supervisor")
    page.goto("/referrals?stage=seen")
    page.get_by_text("5550 9999").click()
    page.get_by_label("Confirmed diagnosis").select_option("melanoma")
    with page.expect_navigation():
        page.locator("[action$=diagnosis] button").click()
    tap(page, "Treated")
    page.goto("/report")
    for name, count in {"referred": "2", "attended": "1", "cancers": "1", "treated": "1"}.items():
        expect(page.locator(f"[data-total={name}]")).to_have_text(count)


def test_a_reviewer_works_through_the_queue_by_keyboard(urls, open_page, kiosk, people):
    page = open_page(urls.network, (1200, 800))
    sign_in(page, "reviewer")
    tap(page, "Start reviewing")
    expect(page.locator("[value=no_visit]")).to_be_disabled()
    page.keyboard.press("z")
    expect(page.locator("#zoom img")).to_have_js_property("naturalWidth", 640)
    width = page.locator("#zoom img").bounding_box()["width"]
    page.keyboard.press("+")
    assert page.locator("#zoom img").bounding_box()["width"] > 1.9 * width
    for key, case in (("n", 2), ("p", 1), ("1", 2)):
        with page.expect_navigation():
            page.keyboard.press(key)
        expect(page.locator("h1")).to_contain_text(f"#{case}")
    page.keyboard.type("c1 mm across\n")
    for key in "32":
        with page.expect_navigation():
            page.keyboard.press(key)
    expect(page.locator("h1")).to_have_text("Cases waiting: 0")
    assert opinions(kiosk, people) == ["refer", "another_photo", "no_visit"]
    assert "1 mm across" in kiosk.store.personal_text.of_visit(people[1]["visit"]).values()


def test_the_queue_goes_out_as_a_file_and_the_opinions_come_back(
    urls, open_page, browser, kiosk, people, tmp_path
):
    office = open_page(urls.network)
    sign_in(office, "supervisor")
    office.goto("/review")
    office.get_by_label("Reviewer’s name").fill("Skin clinic")
    office.get_by_label("Passphrase").fill(PASSPHRASE + " ñ")
    with office.expect_download() as cases:
        office.get_by_role("button", name="Save the cases").click()
    cases.value.save_as(file := tmp_path / "cases.html")

    with browser.new_context(offline=True, viewport={"width": 360, "height": 740}) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda note: note.type == "error" and faults.append(note.text))
        page.on("dialog", lambda dialog: dialog.accept())

        def unlock(passphrase):
            page.goto(file.as_uri())
            page.get_by_label("Passphrase").fill(passphrase)
            page.keyboard.press("Enter")

        def judge(name, done):
            page.wait_for_timeout(450)
            page.get_by_role("button", name=name).dblclick()
            expect(page.locator("#progress")).to_contain_text(f"skin clinic: {done}.")

        unlock(PASSPHRASE)
        expect(page.get_by_text("not this file’s passphrase")).to_be_visible()
        unlock(PASSPHRASE + " n\u0303")
        page.locator(".zoomable").click()
        expect(page.locator("#zoom img")).to_have_js_property("naturalWidth", 640)
        page.get_by_role("button", name="Done").click()
        judge("Refer", 1)
        unlock(PASSPHRASE + " ñ")  # a second sitting
        expect(page.locator("#progress")).to_contain_text("Case 2 of 3")
        inspector = Inspector(page, "")
        inspector.look("review-file", must_fit=(), devices=["phone"])
        judge("No visit needed", 2)
        judge("Refer", 3)
        with page.expect_download() as saved:
            page.get_by_role("button", name="Save opinions").click()
        saved.value.save_as(tmp_path / "opinions.json")
    assert faults == inspector.faults == []

    for added in (3, 0):
        with office.expect_navigation():
            office.locator("[name=opinions]").set_input_files(tmp_path / "opinions.json")
        expect(office.locator(".flash").first).to_have_text(f"Opinions added: {added}")
    assert opinions(kiosk, people) == ["refer", "no_visit", "refer"]


@pytest.mark.parametrize("language", ["en", "es"])
def test_the_pages_of_a_programme(urls, open_page, kiosk, people, language):
    kiosk.change_settings(
        language=language, intake=INTAKE_FIELDS, further_views=[*SITES["tongue"].further_views]
    )
    kiosk.feed.camera.scene = drawing("tongue")
    inspector = Inspector(page := open_page(urls.screen), language)
    inspector.click("[name=keep][value=yes]")
    inspector.look("intake", devices=SMALL_SCREENS)
    page.fill("[name=age]", "47")
    page.check("[name=areca][value=yes]")
    for target in (".onward .primary", "[name=tongue]"):
        inspector.click(target)
    for _ in range(9):
        with page.expect_navigation():
            page.locator("#shutter button").dispatch_event("click")
    send_answers(page)
    inspector.look("result-mouth", devices=SMALL_SCREENS)
    mouth = stored(kiosk)[-1]
    assert {"age": "47", "areca": "yes"}.items() <= mouth.answers.items()
    page.goto("/setup/programme")
    inspector.sign_in()
    inspector.look("setup-programme-with-code", must_fit=(), devices=["kiosk"])
    kiosk.database.vault.confirm_code()
    page.reload()
    inspector.look("setup-programme", devices=SMALL_SCREENS)
    pages = {"follow-up": "/referrals", "referral": f"/referrals/{people[1]['visit']}", "queue": "/review"}
    for name, path in (pages | {"case": f"/review/cases/{mouth.visit}", "report": "/report"}).items():
        page.goto(path)
        inspector.look(name, must_fit=(), devices=SMALL_SCREENS)
    assert inspector.faults == []
