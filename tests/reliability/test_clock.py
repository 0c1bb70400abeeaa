"""A Pi has no clock of its own, so the time can jump at any moment."""

from datetime import UTC, datetime

import pytest
import time_machine

from kiosk_support.clients import Visitor, api_client, send_photo
from kiosk_support.field import exported, small_photo
from kiosk_support.kiosks import stored
from lesionscope.web import rates
from lesionscope.web.app import create_app

JUMPS = [datetime(year, 1, 1, 0, 5, tzinfo=UTC) for year in (1970, 2099, 2038, 1970, 9998)]


@pytest.mark.parametrize("jump", JUMPS[:2], ids=["1970", "2099"])
def test_a_visit_and_a_sign_in_carry_on_across_a_jump(kiosk, jump):
    worker = Visitor(create_app(kiosk), "operator")
    worker.begin()
    kiosk.screeners["skin"].risk = 0.9
    worker.post("/visit/capture")
    with time_machine.travel(jump):
        assert 'data-outcome="refer"' in worker.answer().text
        assert worker.get("/records/1").request.path == "/records/1"


def test_no_jump_reorders_or_deletes_records(kiosk):
    kiosk.change_settings(retention_days=2)
    api, sent = api_client(create_app(kiosk), kiosk.accounts.add_token("sync", "supervisor")), []
    for jump in (datetime.now(UTC), *JUMPS, datetime.now(UTC)):
        with time_machine.travel(jump):
            kiosk.housekeeper.do_round()
            sent.append(send_photo(api, small_photo(), person_code="P").json["uid"])
            kiosk.housekeeper.do_round()
            assert [row["uid"] for row in api.get("/api/v1/records").json["records"]] == sent[::-1]
            assert list(exported(api)[1]) == sent[::-1]
    assert len({record.taken_at[:4] for record in stored(kiosk)}) >= 4


@pytest.mark.parametrize("jump", JUMPS[:2], ids=["1970", "2099"])
def test_a_jump_neither_ends_nor_prolongs_the_wait_after_wrong_passwords(kiosk, monkeypatch, jump):
    app, now = create_app(kiosk, network=True), rates.time.monotonic
    for _ in range(5):
        Visitor(app).post("/sign-in", name="viewer", password="guess")
    with time_machine.travel(jump):
        assert Visitor(app).post("/sign-in", name="viewer", password="guess").status_code == 429
        monkeypatch.setattr(rates.time, "monotonic", lambda: now() + 301)
        assert Visitor(app, "viewer").get("/records").status_code == 200
