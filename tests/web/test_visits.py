"""What a visit's referral keeps, and what becomes of a visit that is corrected, stopped or cut off."""

import html
import re
import sqlite3
from dataclasses import replace

import numpy as np
import pytest

from kiosk_support.clients import Visitor, api_client, send_photo
from kiosk_support.kiosks import PASSWORD, a_record, add_staff, staged_kiosk, stored
from kiosk_support.stand_ins import BLACK, drawing, encoded
from lesionscope.kiosk import open_visits, progress
from lesionscope.records.database import StorageError
from lesionscope.sites import SITES
from lesionscope.web.app import create_app

GOOD, DARK = encoded(drawing()[::4, ::4]), encoded(BLACK[::4, ::4])


def text(page):
    return " ".join(re.sub(r"<[^>]*>", " ", page.text.partition("<main")[2]).split())


def another(worker, region="leg", site="skin"):
    worker.post("/visit/next", wish="another")
    return worker.post("/visit/site", site=site, region=region)


def on_disk(kiosk):
    return b"".join(path.read_bytes() for path in kiosk.database.folder.rglob("*") if path.is_file())


@pytest.mark.parametrize(
    ("first", "later"), [({"Age": "9"}, {}), ({}, {"child": "yes"}), ({"age": "9"}, {"age": "40"})]
)
def test_an_answer_about_the_person_refers_earlier_and_later_spots(api, kiosk, first, later):
    reply = send_photo(api, GOOD, region="arm", **first).json
    send_photo(api, GOOD, region="leg", visit=reply["visit"], **later)
    assert [(one.outcome, one.referral_status) for one in stored(kiosk)] == [("refer", "waiting")] * 2
    assert len(api.get(f"/api/v1/records?changed_after={reply['revision']}").json["records"]) == 2


@pytest.mark.parametrize("photo", [GOOD[:900], b"", None])
def test_an_urgent_sign_refers_whatever_became_of_the_photo(api, kiosk, photo):
    kiosk.feed.camera.unplugged = photo is None
    fields = {"site": "skin", "keep": "true", "neck_lump": "yes"}
    reply = api.post("/api/v1/captures", json=fields) if photo is None else send_photo(api, photo, **fields)
    assert reply.status_code == 200 and reply.json["error"] and reply.json["saved"]
    assert [(one.urgent, one.source, one.visit_outcome) for one in stored(kiosk)] == [(True, "none", "refer")]


def test_the_slip_gives_every_ground_with_its_view_and_speaks_to_the_clinic(screen, kiosk):
    screen.begin(tongue="")
    for photo in (GOOD, DARK, DARK, DARK, DARK):
        screen.upload(photo)
    screen.post("/visit/skip")
    screen.post("/visit/skip")
    screen.answer(sore_over_two_weeks="yes", bleeding_does_not_stop="unknown", neck_lump="unknown")
    screen.post("/visit/next", wish="retake")
    kiosk.screeners["tongue"].risk = 0.9
    screen.upload(GOOD)
    screen.post("/visit/back")
    slip = text(screen.get("/visit/slip"))
    assert (
        "Left side: The photo was flagged. Answered yes: Has a sore, patch, lump or numbness lasted over two "
        "weeks? Left side: Three photos were not usable. Not screened: right side, underside. "
        "Answered “don’t know”: Is there bleeding that does not stop?"
    ) in slip
    assert "Answered “don’t know”: Is there a lump in the neck?" in slip
    assert not re.search("Add light|Asymmetry|Border|spot", slip)


def test_of_five_referred_spots_the_flagged_one_comes_first(screen, kiosk):
    screen.begin(site="skin", region="face")
    for region in ("neck", "chest", "back", "foot", None):
        kiosk.screeners["skin"].risk = 0.1 if region else 0.9
        screen.upload(GOOD)
        screen.answer(grows="yes")
        region and another(screen, region)
    names = re.findall(r"\d\. Skin · (\w+)", text(screen.get("/visit/slip")))
    assert names == ["Foot", "Face", "Neck", "Chest", "Back"]


def test_a_corrected_answer_undoes_its_referral_and_both_answers_are_kept(screen, supervisor, kiosk):
    screen.begin()
    screen.upload(GOOD)
    screen.answer(neck_lump="yes")
    assert "No warning signs found" in screen.post("/visit/options", **{"0.neck_lump": "no"}).text
    [record] = stored(kiosk)
    assert (record.outcome, record.urgent, record.referral_status) == ("no_warning_signs", False, "")
    assert "Corrected: Is there a lump in the neck? Yes → No" in text(supervisor.get("/records/1"))


def test_withdrawing_consent_erases_the_visit_and_still_gives_the_slip(screen, kiosk):
    screen.begin(code="SECRET-7")
    screen.upload(GOOD)
    screen.answer(grows="yes")
    assert "Nothing is kept." in screen.post("/visit/options", withdraw="").text
    slip = screen.get("/visit/slip").text
    assert (
        "Referral slip" in slip
        and screen.get(re.search(r"/visit/photos/\w+.jpg", slip)[0]).status_code == 200
    )
    another(screen)
    screen.upload(GOOD)
    assert stored(kiosk) == [] and not re.search(b"(?i)secret-7|JFIF|grows", on_disk(kiosk))


@pytest.mark.parametrize("keep", ["yes", "no"])
@pytest.mark.parametrize("restart", ["server", "server and browser", "machine"])
def test_a_visit_that_a_restart_cut_off(tmp_path, monkeypatch, keep, restart):
    with staged_kiosk(tmp_path) as kiosk:
        add_staff(kiosk)
        worker = Visitor(create_app(kiosk))
        worker.begin(keep, code="P-1")
        kiosk.screeners["skin"].risk = 0.9
        worker.upload(GOOD)
        worker.answer(child="yes")
        another(worker)
        worker.upload(GOOD)
    if restart == "machine":
        monkeypatch.setattr(progress, "boot_id", lambda: "another boot")
    with staged_kiosk(tmp_path) as kiosk:
        after = Visitor(create_app(kiosk))
        assert after.client.head("/").status_code == 200  # the watchdog
        if restart == "server":
            after.client.set_cookie("lesionscope", worker.client.get_cookie("lesionscope").value)
        page = after.get("/").text
        if keep == "no":
            assert "was lost" in page and "was lost" not in after.get("/").text
            return
        if restart == "machine":  # anyone may stand there by now
            assert "was cut off" in page and after.get("/visit/resume").request.path == "/sign-in"
            page = after.post("/sign-in?next=/visit/resume", name="operator", password=PASSWORD).text
        assert "Leg: ask the person" in page and 'name="child"' not in page
        assert 'data-outcome="refer"' in after.answer().text
        assert [(one.spot, one.finished, one.result["cause"]) for one in stored(kiosk)] == [
            (1, True, "high_risk"),
            (2, True, "high_risk"),
        ]
        after.post("/visit/end")
        assert kiosk.database.query("SELECT * FROM open_visits") == []


def test_a_decision_that_the_disk_refused_is_stored_even_after_its_visit_has_ended(
    screen, kiosk, monkeypatch
):
    def refuse(*arguments):
        raise StorageError("failing")

    screen.begin()
    screen.upload(GOOD)
    screen.answer()
    with monkeypatch.context() as patch:
        patch.setattr(kiosk.store, "save_visit", refuse)
        assert "NOT SAVED" in screen.post("/visit/options", **{"0.neck_lump": "yes"}).text
        screen.post("/visit/end")
    kiosk.housekeeper.do_round()
    assert [(one.visit_outcome, one.urgent) for one in stored(kiosk)] == [("refer", True)]


def test_photos_that_are_not_stored_are_bounded_and_cost_no_result(network_app, screen, kiosk, monkeypatch):
    noisy = encoded(np.random.default_rng(0).integers(50, 255, (150, 200, 3), np.uint8))
    monkeypatch.setattr(open_visits, "MAX_HELD_PHOTO_BYTES", 100_000)
    workers, visits = [screen, *(Visitor(network_app, "operator") for _ in range(8))], []
    for worker in workers:
        worker.begin("no")
        worker.upload(noisy)
        worker.answer(grows="yes")
        uid = worker.hidden["step"].partition(".")[0]
        visits.append(kiosk.visits.find("screen" if worker is screen else "network", uid))
    own, *held = (len(visit.shots[0].jpeg or b"") for visit in visits)
    assert own and held[-1] and sum(held) <= 100_000 < own * len(held)
    assert "Photo not kept" in (slip := workers[1].get("/visit/slip").text) and "Is it growing?" in slip


def test_a_status_goes_to_the_whole_visit_as_a_signed_event_that_nothing_changes(screen, supervisor, kiosk):
    screen.begin()
    for grows in ("yes", "no", "yes"):
        screen.upload(GOOD)
        screen.answer(grows=grows)
        another(screen)
    for status in ("missed", "treated"):
        supervisor.get("/records/1")
        supervisor.post("/records/1", referral_status=status)
    records = stored(kiosk)
    assert [one.referral_status for one in records] == ["treated", "", "treated"]
    events = kiosk.store.events(records[0].visit)
    assert [(one.kind, one.who, one.at[:2]) for one in events] == [
        ("missed", "supervisor", "20"),
        ("treated", "supervisor", "20"),
    ]
    with pytest.raises(sqlite3.IntegrityError), sqlite3.connect(kiosk.database.path) as other:
        other.execute("UPDATE referral_events SET who = 'someone else'")
    supervisor.post("/records/1/erase", what="person")
    for table in ("people", "visits", "visit_details", "spots", "referral_events", "open_visits"):
        assert kiosk.database.query(f"SELECT * FROM {table}") == []


def test_a_tongue_is_compared_view_against_view(screen, supervisor, kiosk):
    for risks in ((0.1, 0.2, 0.3, 0.4), (0.11, 0.22, 0.33, 0.44)):
        screen.begin(code="T", tongue="")
        for kiosk.screeners["tongue"].risk in risks:
            screen.upload(GOOD)
    changes = re.findall(r"Asymmetry [\d.]+ \((\S+)\)", text(supervisor.get("/records/8/earlier")))
    assert changes == ["+0.01", "+0.02", "+0.03", "+0.04"]


@pytest.mark.parametrize("query", ["", "site=skin&visit_outcome=refer"])
def test_pages_of_visits_join_up_though_their_photos_are_interleaved(supervisor, kiosk, query):
    with kiosk.database.transaction():
        for number in (*range(60), *range(60)):
            kiosk.store.add(a_record(visit=f"v{number}", person_code=f"code{number}"), None)
    first = supervisor.get(f"/records?{query}")
    second = supervisor.get(html.unescape(re.search(r'href="(/records\?before[^"]*)', first.text)[1]))
    assert re.findall(r"code(\d+)", text(first) + text(second)) == [str(n) for n in range(60)][::-1]
    assert "Visits: 60" in first.text and "Visits: 60" in second.text


def test_counts_are_for_the_dates_asked_for(api, supervisor, kiosk):
    for day in ("2026-03-01", "2026-03-31", "2026-04-01"):
        record = replace(
            stored(kiosk)[0] if send_photo(api, GOOD) else None, taken_at=f"{day}T23:59:00+00:00"
        )
        kiosk.store.add(replace(record, id=0, uid=day.replace("-", "") * 3, visit=day, spot_uid=""), None)
    page = text(supervisor.get("/records?since=2026-03-01&until=2026-03-31"))
    assert "2026-03-01 – 2026-03-31 People 2" in page and "Visits: 2" in page
    assert "Today People 3" in (page := text(supervisor.get("/records"))) and "Visits: 6" in page


@pytest.mark.parametrize("name", ["प्रिया शर्मा", "அருண்", "สมศักดิ์", "علی\u200cرضوی", "王芳", "O'Neil"])
def test_a_name_in_any_script_signs_in(supervisor, network_app, name):
    supervisor.post("/setup/users", name=name, role="viewer", password=PASSWORD)
    assert Visitor(network_app).post("/sign-in", name=name, password=PASSWORD).request.path == "/records"


def test_errors_are_translated(screen, supervisor, kiosk):
    kiosk.change_settings(language="es")
    screen.begin()
    clinic = {"clinic_name": "", "language": "es", "idle_seconds": "1"}
    for page, words in (
        (screen.upload(GOOD[:900]), "la imagen está incompleta o dañada"),
        (screen.post("/visit", keep="yes", person_code="x" * 41), "Revise este campo"),
        (supervisor.post("/setup/users", name="viewer", role="viewer", password=PASSWORD), "ya está en uso"),
        (supervisor.post("/setup", **clinic), "Revise este campo"),
    ):
        assert words in page.text and not re.search(r"\b(expected|the|is)\b", text(page))


def test_a_further_site_needs_no_change_here(tmp_path, monkeypatch):
    views = {name: SITES["tongue"].views[name] for name in ("left", "right")}
    monkeypatch.setitem(SITES, "lips", replace(SITES["tongue"], name="lips", title="Lips", views=views))
    with staged_kiosk(tmp_path) as kiosk:
        worker = Visitor(create_app(kiosk))
        assert 'name="lips"' in worker.post("/visit", keep="yes").text
        worker.post("/visit/site", lips="")
        worker.upload(GOOD)
        worker.upload(GOOD)
        assert "No warning signs found" in worker.answer().text
        assert [(one.site, one.view) for one in stored(kiosk)] == [("lips", "left"), ("lips", "right")]
        api = api_client(create_app(kiosk), kiosk.accounts.add_token("t", "operator"))
        assert send_photo(api, GOOD, site="lips", view="right").json["not_screened"] == ["left"]
