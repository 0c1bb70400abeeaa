"""A supervisor's laptop and an operator's phone, over HTTPS."""

import csv
import io
import zipfile

import cv2
import numpy as np
from playwright.sync_api import expect

from kiosk_support.kiosks import stored
from kiosk_support.stand_ins import drawing, encoded
from kiosk_support.taps import begin, expect_outcome, screen_a_spot, send_answers, sign_in, tap

LAPTOP, PHONE = (1280, 800), (360, 740)
CODE, NOTE = "=1+<img src=x onerror=alert(1)>", "@SUM(A1) </textarea><script>alert(2)</script>"


def download(page, name):
    with page.expect_download() as started:
        page.get_by_role("button", name=name).click()
    return started.value.path().read_bytes()


def test_a_supervisor_follows_confirms_exports_and_erases(screen, urls, open_page, kiosk):
    laptop = open_page(urls.network, LAPTOP)
    sign_in(laptop, "supervisor", "a wrong one")
    expect(laptop.get_by_role("alert")).to_have_text("Wrong name or password.")
    sign_in(laptop, "supervisor")
    expect(laptop.get_by_text("No records yet")).to_be_visible()

    screen_a_spot(screen, code="B-2")
    tap(screen, "Next person")
    screen_a_spot(screen, {"grows": "yes"}, code=CODE)
    rows = laptop.locator("#rows li")
    expect(rows.first).to_contain_text("Waiting")  # with no reload
    expect(rows.first).to_contain_text(CODE)
    expect(laptop.locator(".counts dd")).to_have_text(["2", "1", "0", "0", "1", "2", "0"])
    tap(screen, "Referral slip")
    expect(screen.locator(".slip")).to_contain_text(CODE)

    rows.first.click()
    expect(laptop.get_by_text("The model’s probabilities")).to_be_visible()
    laptop.get_by_label("Confirmed diagnosis").select_option("Melanoma")
    laptop.locator("[name=referral_status]").select_option("Attended")
    laptop.get_by_label("Note").fill(NOTE)
    tap(laptop, "Save")
    expect(laptop.locator("[name=note]")).to_have_value(NOTE)
    tap(laptop, "Earlier photos")
    expect(laptop.locator("h1")).to_contain_text(CODE)

    tap(laptop, "Records")
    laptop.get_by_label("Person code or note").fill("sum(a1")
    tap(laptop, "Search")
    expect(rows).to_have_count(1)
    expect(rows).to_contain_text("Attended · Melanoma")
    [row] = csv.DictReader(io.StringIO(download(laptop, "Export as CSV").decode("utf-8-sig")))
    assert (row["person_code"], row["note"], row["diagnosis"]) == ("'" + CODE, "'" + NOTE, "melanoma")
    archive = zipfile.ZipFile(io.BytesIO(download(laptop, "Export with photos")))
    assert archive.read(row["image"]) == kiosk.store.photo(stored(kiosk)[1])

    rows.first.click()
    tap(laptop, "Erase")
    tap(laptop, "Erase all of this person’s records (1)")
    expect(rows).to_have_count(1)
    assert [record.person_code for record in stored(kiosk)] == ["B-2"]
    expect(screen.locator("h1")).to_have_text("Skin and tongue screening")  # in place of their slip

    laptop.goto("/setup/log")
    for action in ("Failed to sign in", "Viewed a photo: 2", "Exported: csv", "Exported: zip", "Erased: 2"):
        expect(laptop.locator(".log li", has_text=action).first).to_contain_text("supervisor")


def test_a_phone_screens_with_its_own_camera(urls, open_page, kiosk):
    phone = open_page(urls.network, PHONE, has_touch=True, is_mobile=True)
    sign_in(phone, "operator")
    begin(phone)
    shutter = phone.get_by_label("Take photo")
    expect(shutter).to_have_attribute("capture", "environment")
    with phone.expect_navigation():
        shutter.set_input_files({"name": "image.jpg", "mimeType": "image/jpeg", "buffer": encoded(drawing())})
    send_answers(phone)
    expect_outcome(phone, "no_warning_signs")
    [record] = stored(kiosk)
    assert (record.source, record.operator, kiosk.feed.camera.captures) == ("upload", "operator", 0)


def test_a_new_kiosk_is_claimed_with_its_code_and_shows_a_qr_code(screen, kiosk):
    kiosk.database.query("DELETE FROM users")
    tap(screen, "Sign in")
    screen.get_by_label("Set-up code").fill(kiosk.setup_code)
    sign_in(screen, "Head Nurse", "a long password")
    tap(screen, "Set-up")
    tap(screen, "Network")
    picture = cv2.imdecode(
        np.frombuffer(screen.locator(".pairing img").screenshot(), np.uint8), cv2.IMREAD_COLOR
    )
    address = cv2.QRCodeDetector().detectAndDecode(picture)[0]
    assert address == screen.locator("code").first.inner_text()
    assert address.startswith("https://") and address.endswith(f":{kiosk.network_port}/")
