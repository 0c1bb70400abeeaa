"""Remakes docs/images with the practice camera and the shipped models.

Run: python tests/browser/screenshots.py
"""

import io
import random
import re
import shutil
import sys
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

import time_machine
from PIL import Image
from playwright.sync_api import expect, sync_playwright

sys.path.insert(0, str(Path(__file__).parents[1]))

from kiosk_support.clients import api_client
from kiosk_support.kiosks import PASSWORD, add_staff, real_serve, staged_kiosk
from kiosk_support.programme import screened
from kiosk_support.stand_ins import drawing, encoded
from kiosk_support.taps import begin, choose, screen_a_spot, send_answers, sign_in, tap
from lesionscope.records.settings import INTAKE_FIELDS
from lesionscope.web.app import create_app
from lesionscope.web.server import serving

IMAGES = Path(__file__).parents[2] / "docs" / "images"


def save(page, name):
    page.wait_for_load_state()
    page.mouse.move(0, 0)
    picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    picture.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=2).save(IMAGES / f"{name}.png", optimize=True)


def walk(page, setup_code):
    page.goto("/")
    screen_a_spot(page, code="A-1041", region="Back")
    tap(page, "Next person")
    save(page, "start")
    page.get_by_label("Person code").fill("A-1042")
    tap(page, "Yes, screen and keep them")
    save(page, "site")
    choose(page, "Arm")
    expect(page.locator(".hint")).to_contain_text("Ready")
    page.wait_for_timeout(500)
    save(page, "photo")
    tap(page, "Take photo")
    save(page, "questions")
    send_answers(
        page, changes="yes"
    )  # so that the picture shows a referral, whatever a model makes of a drawing
    save(page, "result")
    page.get_by_role("radio", name="Heat map").check()
    save(page, "heat-map")
    tap(page, "Options")
    save(page, "options")
    tap(page, "Save and carry on")
    tap(page, "Next person")
    screen_a_spot(page, code="A-1043", site="Dermatoscope", region="Leg")
    tap(page, "Next person")
    begin(page, code="A-1044", region="Neck")
    tap(page, "Take photo")
    send_answers(page, neck_lump="yes")
    tap(page, "Next person")

    page.set_viewport_size({"width": 1100, "height": 680})
    tap(page, "Sign in")
    page.get_by_label("Set-up code").fill(setup_code)
    sign_in(page, "supervisor", PASSWORD)
    save(page, "records")
    page.set_viewport_size({"width": 1100, "height": 860})
    page.goto("/records/2")
    save(page, "record")


def walk_programme(browser, data_dir):
    """With stand-in models and made-up visits, since practice visits are in no report."""
    chance = random.Random(1)
    with staged_kiosk(Path(data_dir)) as kiosk, serving(app := create_app(kiosk), "127.0.0.1", 0) as port:
        add_staff(kiosk)
        kiosk.change_settings(intake=INTAKE_FIELDS, review_percent=0)
        api = api_client(app, kiosk.accounts.add_token("desk", "supervisor"))
        for number in range(40):
            about = {"age": chance.randint(30, 80), "sex": chance.choice(["female", "male"]), "region": "arm"}
            about |= {"village": "Hilltop", "phone": f"555 01{number:02d}", "grows": number % 8 == 0}
            with time_machine.travel(datetime.now() - timedelta(80 - 2 * number)):
                risk = 0.9 if number % 5 == 0 else 0.1
                record = screened(kiosk, api, f"A-{1041 + number}", risk, encoded(drawing()), **about)
            if record["visit_outcome"] == "refer" and number < 22:
                status, diagnosis = ("attended", "nevus") if number else ("treated", "basal_cell_carcinoma")
                with time_machine.travel(datetime.now() - timedelta(71 - 2 * number)):
                    api.patch(
                        f"/api/v1/records/{record['id']}",
                        json={"referral_status": status, "diagnosis": diagnosis},
                    )
        page = browser.new_page(base_url=f"http://127.0.0.1:{port}", viewport={"width": 800, "height": 480})
        page.goto("/")
        tap(page, "Yes, screen and keep them")
        save(page, "intake")
        sign_in(page, "supervisor")
        for name, path, height in (
            ("follow-up", "/referrals", 540),
            ("case", "/review/next", 620),
            ("report", "/report", 900),
        ):
            page.set_viewport_size({"width": 1100, "height": height})
            page.goto(path)
            save(page, name)
        page.close()


if __name__ == "__main__":
    IMAGES.mkdir(exist_ok=True)
    with (
        tempfile.TemporaryDirectory() as data_dir,
        real_serve(data_dir, "--camera", "practice") as served,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(base_url=served.url, viewport={"width": 800, "height": 480})
        walk(page, re.search(r"Set-up code: (\S+)", served.printed)[1])
        walk_programme(browser, Path(data_dir, "programme"))
