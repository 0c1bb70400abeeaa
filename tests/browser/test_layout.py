"""Every page at every size. Set SCREENSHOTS to a folder to get a picture of each."""

import os
from functools import partial
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from kiosk_support.kiosks import PASSWORD, a_record
from kiosk_support.stand_ins import BLACK, drawing, encoded, stage_second_opinion
from kiosk_support.system import StagedSystem
from kiosk_support.taps import send_answers
from lesionscope.kiosk.printing import Printing
from lesionscope.kiosk.stick import Stick

SIZES = {"kiosk": (800, 480), "portrait": (720, 1280), "phone": (360, 740), "desktop": (1440, 900)}
FAULTS = """(mustFit) => {
    const root = document.documentElement, faults = [];
    const name = (element) => element.outerHTML.slice(0, 90);
    if (root.scrollWidth > innerWidth) faults.push("scrolls sideways");
    if (mustFit && root.scrollHeight > innerHeight) faults.push("scrolls down");
    const boxes = "main > :not(.slip, .review), .verdict, button, .button, .choice";
    for (const part of document.querySelectorAll(boxes)) {
        if (part.scrollHeight > part.clientHeight + 2) faults.push("overflows: " + name(part));
    }
    for (const target of document.querySelectorAll("a, button, input, select, textarea, summary")) {
        const {width, height} = target.getBoundingClientRect();
        if (target.checkVisibility() && Math.min(width, height) < 47.9) faults.push("small: " + name(target));
    }
    for (const part of document.querySelectorAll("main *, nav *")) {
        const {left, right, width} = part.getBoundingClientRect();
        if (!width || !part.checkVisibility()) continue;
        if (part.closest("svg, select, .timeline, .scrolls > *")) continue;
        if (left < -1 || right > innerWidth + 1) faults.push("off the side: " + name(part));
        const texts = [...part.childNodes].filter((node) => node.nodeType === 3 && node.data.trim());
        const isCut = texts.length && part.clientWidth && part.scrollWidth > part.clientWidth + 1;
        if (isCut) faults.push("cut: " + name(part));
        for (const text of part.closest("code, pre, textarea") ? [] : texts) {
            for (const word of text.data.matchAll(/\\p{L}+/gu)) {
                const range = new Range();
                range.setStart(text, word.index), range.setEnd(text, word.index + word[0].length);
                if (range.getClientRects().length > 1) faults.push("broken word: " + word[0]);
            }
        }
    }
    for (const part of document.querySelectorAll(".setup .primary, .setup [role=alert], [name=sure]")) {
        const isHidden = innerWidth === 800 && part.getBoundingClientRect().bottom > innerHeight;
        if (isHidden) faults.push("below the screen: " + name(part));
    }
    const layers = [...document.querySelectorAll(".advice, .hint, .preview .tag, .own-camera, .flash")];
    for (const [one, other] of layers.flatMap((one, at) => layers.slice(at + 1).map((next) => [one, next]))) {
        const [a, b] = [one, other].map((part) => part.getBoundingClientRect());
        const meet = a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
        if (meet) faults.push("covered: " + name(one) + name(other));
    }
    return faults;
}"""


class Inspector:
    def __init__(self, page, language):
        self.page, self.language, self.faults = page, language, []

    def click(self, selector):
        with self.page.expect_navigation():
            self.page.locator(selector).click()

    def sign_in(self):
        self.page.fill("[name=name]", "supervisor")
        self.page.fill("[name=password]", PASSWORD)
        self.click("main button")

    def look(self, name, must_fit=("kiosk", "portrait", "desktop"), devices=tuple(SIZES)):
        page = self.page
        if page.locator("[data-stream]").count():
            expect(page.locator("[data-stream][data-state] img")).to_have_js_property("naturalWidth", 640)
        for device in reversed(devices):
            width, height = SIZES[device]
            page.set_viewport_size({"width": width, "height": height})
            self.faults += [(name, device, fault) for fault in page.evaluate(FAULTS, device in must_fit)]
            if folder := os.environ.get("SCREENSHOTS"):
                page.screenshot(path=Path(folder) / f"{self.language}-{device}-{name}.png", full_page=True)
        if self.language == "en":
            found = Axe().run(page).response["violations"]
            serious = [fault for fault in found if fault["impact"] in ("serious", "critical")]
            self.faults += [(name, fault["id"], fault["nodes"][0]["html"]) for fault in serious]


@pytest.mark.parametrize("language", ["en", "es"])
def test_the_pages_of_a_visit(urls, open_page, kiosk, language):
    directions = "District Hospital, skin and mouth clinic, second floor, weekdays from eight until two. " * 3
    kiosk.change_settings(
        language=language, clinic_name="Riverside Health Post", referral_text=directions[:200]
    )
    kiosk.change_calibration(mm_per_pixel={"skin": 0.05})
    kiosk.store.add(a_record(person_code="A-1042", region="scalp"), encoded(drawing()))
    page = open_page(urls.screen)
    inspector = Inspector(page, language)
    click, look, camera = inspector.click, inspector.look, kiosk.feed.camera

    look("start")
    page.click("[name=person_code]")
    expect(page.locator(".keyboard")).to_be_visible()
    look("keyboard", devices=["kiosk", "portrait"])
    page.click(".keyboard .primary")
    page.fill("[name=person_code]", "A-1042")
    click("[name=keep][value=yes]")
    look("site")
    click("[value=scalp]")
    camera.scene = BLACK
    click("#shutter button")
    look("questions")
    send_answers(page)
    look("result-retake")
    camera.scene = drawing()
    for target in ("[value=another]", "[value=arm]", "#shutter button"):
        click(target)
    send_answers(page)
    look("result-incomplete")
    click("[href$=options]")
    page.click("summary")
    look("options", must_fit=["kiosk"])
    click("#options .primary")
    camera.scene = drawing()
    stage_second_opinion(kiosk, "skin", 0.02)
    click("[value=spot-1]")
    look("photo")
    click("#shutter button")
    look("result-clear")
    kiosk.screeners["skin"].risk, kiosk.screeners["skin"].lesser_spots = 0.9, 1
    click("[value=retake]")
    click("#shutter button")
    look("result-refer")

    # The fullest result there is: a referral that stands, unscreened views and the longest directions.
    camera.scene = drawing("tongue")
    click("[value=another]")
    click("[name=tongue]")
    click("#shutter button")
    look("photo-tongue")
    for _ in range(3):
        click("[action$=skip] button:not([formaction])")
    send_answers(page)
    look("result-tongue")
    click("[href$=slip]")
    look("slip", must_fit=["kiosk"])

    page.goto("/visit")
    camera.scene = drawing()
    click("[value=another]")
    click("[value=scalp]")
    click("#shutter button")
    send_answers(page, bleeding_does_not_stop="yes")
    look("result-urgent")
    click("[href$=earlier]")
    look("sign-in")
    inspector.sign_in()
    look("earlier", must_fit=["kiosk"])

    # Fuller still, with a second opinion.
    stage_second_opinion(kiosk, "tongue", 0.9)
    camera.scene = drawing("tongue")
    page.goto("/visit")
    for target in ("[value=another]", "[name=tongue]", "#shutter button", "[formaction$=back]"):
        click(target)
    page.check("[value=suspect]")
    expect(page.locator(".suspect-key[data-state]")).to_be_visible()
    look("result-tongue-second-opinion")
    assert inspector.faults == []


@pytest.mark.parametrize("language", ["en", "es"])
def test_the_pages_of_the_network_view(urls, open_page, kiosk, language):
    kiosk.change_settings(language=language, clinic_name="Riverside Health Post")
    kiosk.screeners["skin"].risk = 0.9
    stage_second_opinion(kiosk, "skin", 0.02)
    page = open_page(urls.network)
    inspector = Inspector(page, language)
    inspector.sign_in()
    page.goto("/")
    page.fill("[name=person_code]", "A-1042")
    inspector.click("[name=keep][value=yes]")
    inspector.click("[value=arm]")
    inspector.look("photo-phone")
    for data in (encoded(BLACK), b"no photo"):
        with page.expect_navigation():
            page.locator("[capture]").set_input_files(
                {"name": "a.jpg", "mimeType": "image/jpeg", "buffer": data}
            )
        if page.locator(".question").count():
            send_answers(page, grows="yes")
            inspector.click("[value=retake]")
        inspector.look(f"photo-phone-again-{len(data)}", devices=["kiosk", "phone"])
    inspector.click("[formaction$=camera]")
    inspector.click("#shutter button")
    kiosk.store.add(a_record(person_code="a 1042"), None)
    kiosk.store.review(
        kiosk.store.get(2), {"referral_status": "missed", "diagnosis": "melanoma"}, "supervisor"
    )
    kiosk.accounts.add_token("district laptop", "viewer")

    set_up = ("", "/camera", "/colour", "/scale", "/models", "/network", "/users", "/tokens", "/log")
    for path in ("/records?site=skin", "/records/2", "/records/1/erase", "/password", "/camera", "/nowhere"):
        page.goto(path)
        inspector.look(path.partition("?")[0][1:].replace("/", "-"), must_fit=())
    for path in set_up:
        page.goto("/setup" + path)
        page.locator(".shipped").evaluate_all("lists => lists.forEach(list => list.open = true)")
        inspector.look("setup" + path.replace("/", "-"), must_fit=())
    page.goto("/setup/users")
    inspector.click("[name=remove][value=viewer]")
    inspector.look("setup-remove", must_fit=())
    assert inspector.faults == []


@pytest.mark.parametrize("language", ["en", "es"])
def test_the_pages_of_a_kiosk_in_trouble(urls, open_page, kiosk, language):
    kiosk.change_settings(language=language)
    kiosk.feed.camera.kind = "practice"  # whose notice shares the start page
    kiosk.database.found_damaged("database disk image is malformed")
    kiosk.housekeeper.do_round()
    kiosk.visits.save_failed = True
    page = open_page(urls.screen)
    inspector = Inspector(page, language)
    expect(page.locator(".kiosk-problem")).to_have_count(1)
    inspector.look("start-problem")
    page.goto("/setup/storage")
    inspector.sign_in()
    inspector.look("setup-storage", must_fit=())
    inspector.click("[name=delete]")
    inspector.click("[name=sure]")
    expect(page.locator("[name=delete]")).to_have_count(0)
    assert inspector.faults == []


def test_the_page_that_claims_a_new_kiosk(urls, open_page, kiosk):
    kiosk.database.query("DELETE FROM users")
    inspector = Inspector(open_page(urls.network), "en")
    inspector.look("claim", must_fit=["kiosk"])
    assert inspector.faults == []


@pytest.mark.parametrize("language", ["en", "es"])
def test_the_pages_of_an_installed_kiosk(urls, open_page, kiosk, tmp_path, language):
    kiosk.system = system = StagedSystem(tmp_path / "stick")
    kiosk.stick, kiosk.printing = Stick(system), Printing(system)
    kiosk.change_settings(language=language, retention_days=365)
    kiosk.store.add(a_record(), encoded(drawing()))
    kiosk.database.set_state("kiosk_day", 7)  # so that a backup is due
    page = open_page(urls.screen)
    inspector = Inspector(page, language)
    click, look = inspector.click, partial(inspector.look, must_fit=["kiosk"], devices=["kiosk"])
    look("start-installed")
    click("[href$=shut-down]")
    look("shut-down")
    page.goto("/recover")
    look("recover")
    page.goto("/records/1/slip")
    inspector.sign_in()
    look("slip-no-printer")
    page.goto("/setup")
    look("setup-recovery-code", must_fit=())
    click("[name=written]")
    look("setup-encryption")
    page.goto("/setup/clock")
    look("setup-clock")
    page.goto("/setup/printer?search")
    look("setup-printers")
    click("[value^=usb]")
    look("setup-printer")
    click("[href$=test]")
    look("setup-test-page")
    page.goto("/setup/storage")
    look("setup-stick")
    click("[href$=backup]")
    for field in page.locator("[type=password]").all():
        field.fill("a long passphrase")
    look("setup-backup")
    page.click("main .primary")
    expect(page.locator("main code")).to_contain_text(".backup")
    look("setup-backed-up")
    kiosk.accounts.remove("users", "viewer")
    page.goto("/setup/stick/restore")
    page.fill("[name=passphrase]", "a long passphrase")
    look("setup-restore")
    page.click("main .primary")
    expect(page.locator("[name=users]")).not_to_be_checked()
    look("setup-offer")
    page.click("main .primary")
    expect(page.locator("main li").first).to_be_visible()
    look("setup-restored")
    page.goto("/setup/models")
    click("#skin [name=stick] >> nth=0")
    look("setup-choose-file")
    page.goto("/setup/programme")
    look("setup-programme", must_fit=())
    if language == "es":  # it takes seconds
        page.goto("/setup/doctor")
        look("setup-doctor", must_fit=())
    assert inspector.faults == []


def test_the_scale_is_set_by_touch(urls, open_page, kiosk):
    page = open_page(urls.screen, has_touch=True)
    page.goto("/setup/scale")
    inspector = Inspector(page, "es")
    inspector.sign_in()
    expect(page.locator(".preview img")).to_have_js_property("naturalWidth", 640)
    box = page.locator(".calipers").bounding_box()
    for start, end in ((0.25, 0.1), (0.75, 0.5)):
        page.mouse.move(box["x"] + start * box["width"], box["y"] + 50)
        page.mouse.down()
        page.mouse.move(box["x"] + end * box["width"], box["y"] + 50)
        page.mouse.up()

    def type_in(field, *keys):
        page.tap(f"[name={field}]")
        for key in keys:
            page.locator(".keyboard").get_by_role("button", name=key, exact=True).tap()

    type_in("millimetres", *"12.8", "Done")
    inspector.click("main .primary")
    assert kiosk.calibration.mm_per_pixel["skin"] == pytest.approx(12.8 / (0.4 * 640), rel=0.01)
    inspector.look("setup-scale-saved", must_fit=(), devices=["kiosk"])
    inspector.click("[name=clear]")
    inspector.look("setup-question", must_fit=["kiosk"], devices=["kiosk"])
    kiosk.change_settings(clinic_name="Old name")
    page.goto("/setup")
    type_in("clinic_name", "Clear", "⇧", "?!#", "Á")
    expect(page.locator("[name=clinic_name]")).to_have_value("Á")
    assert inspector.faults == []
