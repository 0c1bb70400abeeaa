import shutil
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect, sync_playwright

from kiosk_support import missing
from kiosk_support.fixtures import kiosk as kiosk
from lesionscope.web.app import create_app
from lesionscope.web.certificate import ensure_certificate
from lesionscope.web.server import serving

expect.set_options(timeout=15_000)


@pytest.fixture(scope="package")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=path or missing("chromium on the PATH"))
        yield chromium
        chromium.close()


@pytest.fixture
def urls(kiosk):
    """Both entrances, on loopback only."""
    certificate = ensure_certificate(kiosk.database.folder, ())
    with (
        serving(create_app(kiosk), "127.0.0.1", 0) as screen,
        serving(create_app(kiosk, network=True), "127.0.0.1", 0, certificate) as kiosk.network_port,
    ):
        yield SimpleNamespace(
            screen=f"http://127.0.0.1:{screen}", network=f"https://127.0.0.1:{kiosk.network_port}"
        )
        kiosk.feed.stop()


@pytest.fixture
def open_page(browser):
    """Every page of every test is watched for script errors and for anything asked of another site."""
    faults = []
    with ExitStack() as contexts:

        def open_page(url, size=(800, 480), **options):
            viewport = {"width": size[0], "height": size[1]}
            context = browser.new_context(
                base_url=url, viewport=viewport, ignore_https_errors=True, **options
            )
            page = contexts.enter_context(context).new_page()
            page.on("pageerror", lambda error: faults.append(str(error)))
            page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
            page.on("console", lambda note: "Content Security" in note.text and faults.append(note.text))
            page.on("request", lambda asked: asked.url.startswith((url, "data:")) or faults.append(asked.url))
            page.on("response", lambda reply: reply.status == 500 and faults.append(reply.url))
            page.goto("/")
            return page

        yield open_page
    assert faults == []


@pytest.fixture
def screen(urls, open_page):
    return open_page(urls.screen)
