"""What a person does on the pages, in Playwright."""

from playwright.sync_api import expect

from kiosk_support.kiosks import PASSWORD


def tap(page, name):
    """Tap a button or link that leads to a new page."""
    target = page.get_by_role("button", name=name, exact=True).or_(
        page.get_by_role("link", name=name, exact=True)
    )
    with page.expect_navigation():
        target.click()


def begin(page, region="Arm", site="Skin", code="", keep=True):
    if code:
        page.get_by_label("Person code").fill(code)
    tap(page, "Yes, screen and keep them" if keep else "Screen, but keep nothing")
    choose(page, region, site)


def choose(page, region="Arm", site="Skin"):
    if site == "Tongue":
        with page.expect_navigation():
            page.get_by_role("button", name="Tongue").click()
        return
    if site != "Skin":
        page.get_by_role("radio", name=site).check()
    tap(page, region)


def answer(page, **answers):
    """No to every question that is not named."""
    names = page.locator(".question input").evaluate_all("inputs => inputs.map(input => input.name)")
    assert names and set(answers) <= set(names)
    with page.expect_navigation():
        for name in names:
            page.locator(f".question:has([name={name}]) [value={answers.get(name, 'no')}]").click()


def send_answers(page, **answers):
    """As `answer`, without the taps and their pauses, for tests that are about something else."""
    send = """(inputs, answers) => {
        for (const input of inputs) input.value = answers[input.name] ?? "no";
        inputs[0].form.requestSubmit();
    }"""
    with page.expect_navigation():
        page.locator(".question input").evaluate_all(send, answers)


def screen_a_spot(page, answers=None, **visit):
    begin(page, **visit)
    tap(page, "Take photo")
    send_answers(page, **answers or {})


def sign_in(page, name, password=PASSWORD):
    if "/sign-in" not in page.url:
        tap(page, "Sign in")
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(password)
    tap(page, "Sign in")


def expect_outcome(page, outcome, reason=""):
    expect(page.locator(".verdict")).to_have_attribute("data-outcome", outcome)
    expect(page.locator(".verdict")).to_contain_text(reason)
