"""Follow-up, intake, review and reports, through the pages and the API."""

import csv
import io
import json
import random
import re
import zipfile
from datetime import date, datetime, timedelta

import pytest
import time_machine
from click.testing import CliRunner
from fhirclient.models.bundle import Bundle
from fhirclient.models.fhirabstractbase import FHIRValidationError

from kiosk_support.clients import Visitor, api_client, send_photo
from kiosk_support.kiosks import PASSWORD, staged_kiosk, stored
from kiosk_support.programme import PASSPHRASE, PHONE, OpenedFile, screened
from kiosk_support.stand_ins import drawing, encoded
from lesionscope.causes import Cause
from lesionscope.cli import main
from lesionscope.records.backups.making import make_backup
from lesionscope.records.record import new_uid
from lesionscope.records.settings import INTAKE_FIELDS
from lesionscope.records.visit_tables import VisitTables
from lesionscope.web.app import create_app

CLEAR = 0.1
SMALL = encoded(drawing()[::8, ::8])


@pytest.fixture
def reviewer(network_app):
    return Visitor(network_app, "reviewer")


def listed(api, stage="due"):
    return [row["person_code"] for row in api.get(f"/api/v1/referrals?stage={stage}").json["referrals"]]


def enter(staff, record, what, **fields):
    return staff.post(f"/referrals/{record['visit']}", what=what, uid=new_uid(), **fields)


def judge(reviewer, record, opinion):
    reviewer.get(path := f"/review/cases/{record['visit']}")
    return reviewer.post(path, opinion=opinion)


def now(api, record):
    return api.get(f"/api/v1/records/{record['id']}").json


def totals(staff, query=""):
    return dict(re.findall(r'data-total="(\w+)">([^<]*)', staff.get(f"/report{query}").text))


def days_ago(days):
    return time_machine.travel(datetime.now() - timedelta(days))


def test_the_list_has_each_person_once_gravest_and_most_overdue_first(kiosk, api, network_app):
    with days_ago(30):
        screened(kiosk, api, "dark", CLEAR, dark_skin="yes")
    screened(kiosk, api, "new")
    with days_ago(20):
        first = screened(kiosk, api, "twice")
    screened(kiosk, api, "TWICE", CLEAR, grows="yes")
    screened(kiosk, api, "cleared", CLEAR)
    screened(kiosk, api, "urgent", CLEAR, neck_lump="yes")
    rows = api.get("/api/v1/referrals").json["referrals"]
    assert [(row["person_code"], row["days_overdue"]) for row in rows] == [
        *(("urgent", 0), ("twice", 6), ("new", 0), ("dark", 16))
    ]
    operator = Visitor(network_app, "operator")
    for refused in (date.today() + timedelta(1), date.today() - timedelta(21)):
        assert enter(operator, first, "attended", day=refused).status_code == 400
    assert enter(operator, first, "treated").status_code == 403
    for _ in range(2):  # one form, sent twice
        operator.post(f"/referrals/{first['visit']}", what="no_answer", uid="a" * 24)
    assert len(api.get("/api/v1/referrals?q=twi").json["referrals"][0]["attempts"]) == 1
    enter(operator, first, "attended")
    assert totals(operator)["median_days"] == "10"  # one journey answered both, after 20 days and after none
    assert (listed(api), listed(api, "seen")) == (["urgent", "new", "dark"], ["twice"])
    assert "moved on" in enter(operator, first, "missed").text and listed(api, "seen") == ["twice"]


def test_a_cancer_in_someone_who_was_cleared_calls_them_back_until_it_is_treated(kiosk, api, supervisor):
    screened(kiosk, api, "flagged")
    record = screened(kiosk, api, "missed", CLEAR)
    path, slip = f"/api/v1/records/{record['id']}", f"/records/{record['id']}/slip"
    api.patch(path, json={"diagnosis": "nevus"})
    assert "in a year" in supervisor.get(slip).text and listed(api) == ["flagged"]

    found = api.patch(path, json={"diagnosis": "melanoma"}).json
    assert (found["visit_outcome"], found["referral_status"]) == ("refer", "waiting")
    page = supervisor.get(slip).text
    assert "in a year" not in page + json.dumps(found) and "Referral slip" in page and "Melanoma" in page
    assert listed(api) == ["missed", "flagged"]
    api.patch(path, json={"diagnosis": ""})  # it was entered on the wrong record
    assert now(api, record)["visit_outcome"] == "no_warning_signs" and listed(api) == ["flagged"]

    api.patch(path, json={"diagnosis": "melanoma"})
    enter(supervisor, record, "attended")
    assert listed(api) == ["missed", "flagged"]
    enter(supervisor, record, "treated")
    assert (listed(api), listed(api, "done")) == (["flagged"], ["missed"])


def test_treating_one_spot_does_not_settle_a_later_cancer_in_another(kiosk, api, supervisor):
    treated = screened(kiosk, api, "P")
    other = screened(kiosk, api, "P", CLEAR, visit=treated["visit"], region="leg")
    enter(supervisor, treated, "treated")
    api.patch(f"/api/v1/records/{other['id']}", json={"diagnosis": "melanoma"})
    assert listed(api) == ["P"] and now(api, treated)["referral_status"] == "treated"


def test_a_reviewer_closes_only_what_they_saw_and_nothing_urgent(kiosk, api, reviewer, supervisor):
    urgent, plain, growing = (screened(kiosk, api, code, neck_lump=code == "U") for code in "UPG")
    assert "keeps the referral open" in judge(reviewer, urgent, "no_visit").text
    judge(reviewer, plain, "no_visit")
    judge(reviewer, growing, "no_visit")
    assert (listed(api), listed(api, "to_tell")) == (["U"], ["P", "G"])
    assert (now(api, plain)["referral_status"], now(api, plain)["diagnosis"]) == ("closed", "")
    assert f"(reviewer, {date.today()})" in supervisor.get(f"/records/{plain['id']}/slip").text

    screened(kiosk, api, "G", visit=growing["visit"], grows="yes")  # the visit was still going on
    assert listed(api) == ["U", "G"] and growing["visit"] in kiosk.reviews.queue(9)
    stale = reviewer.post(f"/review/cases/{growing['visit']}", opinion="no_visit", basis="old", uid=new_uid())
    assert "has changed" in stale.text and listed(api) == ["U", "G"]
    enter(supervisor, plain, "reached")
    assert listed(api, "done") == ["P"]
    judge(supervisor, plain, "refer")
    judge(reviewer, plain, "no_visit")  # the graver of two reviewers counts
    assert "P" in listed(api)


def test_the_queue_holds_a_share_of_the_cleared_and_shows_nobody_else(kiosk, api, reviewer):
    kiosk.change_settings(review_percent=0)
    unseen = screened(kiosk, api, "SECRET", CLEAR, region="leg")
    kiosk.change_settings(review_percent=100)
    drawn = screened(kiosk, api, "SECRET", CLEAR, village="Hilltop", phone=PHONE)
    assert kiosk.reviews.queue(9) == [drawn["visit"]]
    for visit in (unseen["visit"], drawn["visit"]):
        assert reviewer.get(f"/review/cases/{visit}/{unseen['uid']}.jpg").status_code == 404
    pages = reviewer.get("/review").text + reviewer.get("/review/next").text
    assert drawn["uid"] in pages and not re.search("SECRET|Hilltop|5550", pages)
    judge(reviewer, drawn, "refer")
    assert now(api, drawn)["grounds"][0]["kind"] == "reviewer" and listed(api) == ["SECRET"]


def test_the_photo_that_was_asked_for_is_reviewed_and_answers_the_first_referral(kiosk, api, reviewer):
    kiosk.change_settings(review_percent=0)
    judge(reviewer, first := screened(kiosk, api, "P"), "another_photo")
    assert listed(api) == ["P"] and kiosk.reviews.waiting() == 0
    again = screened(kiosk, api, "P", CLEAR)
    assert first["uid"] in reviewer.get("/review/next").text
    judge(reviewer, again, "no_visit")
    assert (listed(api), listed(api, "to_tell")) == ([], ["P"])


def test_opinions_come_back_once_and_only_whole(kiosk, api, supervisor):
    kept, erased, urgent = (
        screened(kiosk, api, f"CODE-{n}", neck_lump=n == 2, phone=PHONE) for n in range(3)
    )
    assert "12 characters" in supervisor.post("/review/file", reviewer="Skin clinic", passphrase="short").text
    html = supervisor.post("/review/file", reviewer="Skin clinic", passphrase=PASSPHRASE).text
    file = OpenedFile(html)
    assert len(file.cases) == 3 and "data:image" not in html and kept["visit"] not in html
    assert not re.search(f"CODE-|{re.escape(PHONE)}", json.dumps(file.cases))
    data = file.opinions({one["visit"]: "no_visit" for one in (kept, erased, urgent)})
    api.delete(f"/api/v1/records/{erased['id']}")

    def send(data):
        return supervisor.post("/review/opinions", opinions=(io.BytesIO(data), "opinions.json")).text

    for wrong in (b"", b"[]", html.encode(), data[:-14] + b'AAAAAAAAAAAA"}'):
        assert "not a file of opinions" in send(wrong)
    assert "another kiosk" in send(data.replace(file.about["file"].encode(), b"other"))
    assert re.search("added: 1.*erased: 1.*open: 1", send(data), re.DOTALL)
    assert re.search("added: 0.*before, and left out: 1", send(data), re.DOTALL)
    assert [(one.who, one.detail) for one in kiosk.store.events(kept["visit"])] == [
        ("skin clinic", "no_visit")
    ]
    assert listed(api) == ["CODE-2"]


def test_intake_is_asked_as_chosen_can_be_skipped_and_corrected(kiosk, screen, supervisor):
    supervisor.get("/setup/programme")
    supervisor.post("/setup/programme", intake=["age", "sex", "phone"], review_percent="5")
    page = screen.post("/visit", keep="yes").text
    assert 'name="sex"' in page and 'name="tobacco"' not in page
    wrong = screen.post("/visit/intake", age="12", phone="ask her son")
    assert wrong.status_code == 400 and 'value="12"' in wrong.text
    screen.post("/visit/intake", age="12", sex="", phone=PHONE)
    screen.post("/visit/site", site="skin", region="arm")
    assert 'name="child"' not in screen.upload(SMALL).text
    assert 'data-outcome="refer"' in screen.answer().text  # no model is validated on children
    assert 'data-outcome="no_warning_signs"' in screen.post("/visit/options", **{"0.age": "21"}).text
    assert "sex" not in stored(kiosk)[0].answers and stored(kiosk)[0].answers["age"] == "21"
    assert 'name="age"' not in screen.post("/visit", keep="no").text


def test_a_phone_number_reaches_only_those_who_follow_up_and_goes_with_the_person(
    kiosk, api, network_app, caplog
):
    intake = {"sex": "F", "tobacco": "yes", "age": 61, "village": "=Hilltop", "phone": PHONE}
    record = screened(kiosk, api, "P", **intake)
    api.patch(f"/api/v1/records/{record['id']}", json={"diagnosis": "melanoma"})
    visit = record["visit"]
    pages = ["/referrals", f"/referrals/{visit}", f"/referrals/{visit}/fhir", "/report", "/setup/log"]
    pages += ["/records", "/records/1", "/records/1/slip", "/review", f"/review/cases/{visit}"]
    calls = ["/referrals", f"/visits/{visit}/fhir", "/records", "/records/1", "/tallies", "/export.csv"]
    for role in ("viewer", "reviewer", "operator", "supervisor"):
        staff, program = (
            Visitor(network_app, role),
            api_client(network_app, kiosk.accounts.add_token(role, role)),
        )
        seen = [path for path in pages if PHONE in staff.get(path).text]
        seen += [path for path in calls if PHONE in program.get(f"/api/v1{path}").text]
        allowed = pages[:3] + calls[:2] + calls[-1:] * (role == "supervisor")
        assert seen == (allowed if role in ("operator", "supervisor") else []), role
    assert PHONE not in caplog.text
    export = zipfile.ZipFile(io.BytesIO(api.get("/api/v1/export.zip").data))
    assert [name for name in export.namelist() if PHONE.encode() in export.read(name)] == [
        "records.csv",
        "visits.jsonl",
    ]
    [row] = csv.DictReader(io.StringIO(export.read("records.csv").decode("utf-8-sig")))
    assert [row[name] for name in intake] == ["female", "yes", "61", "'=Hilltop", f"'{PHONE}"]
    assert (
        "tallies.jsonl"
        not in zipfile.ZipFile(io.BytesIO(api.get("/api/v1/export.zip?person=P").data)).namelist()
    )

    api.delete("/api/v1/records/1/person")
    assert not kiosk.database.query("SELECT * FROM personal_text") and listed(api) == []
    assert not any(b"Hilltop" in path.read_bytes() for path in kiosk.database.folder.glob("kiosk.*"))


@pytest.mark.parametrize("ending", [("/visit/end", {}), ("/visit/options", {"withdraw": ""})])
def test_a_visit_that_is_left_or_withdrawn_keeps_no_contact(kiosk, screen, ending):
    kiosk.change_settings(intake=INTAKE_FIELDS)
    screen.post("/visit", keep="yes")
    screen.post("/visit/intake", village="Hilltop")
    assert kiosk.database.query("SELECT * FROM personal_text")
    screen.post(ending[0], **ending[1])
    assert not kiosk.database.query("SELECT * FROM personal_text")
    assert not any(b"Hilltop" in path.read_bytes() for path in kiosk.database.folder.glob("kiosk.*"))


def test_a_further_view_is_never_cleared_and_goes_to_review(kiosk, api, screen):
    cheek = screened(kiosk, api, "P", CLEAR, site="tongue", view="left_cheek")
    assert [(one["kind"], one["view"]) for one in cheek["grounds"]] == [("not_assessable", "left_cheek")]
    assert (cheek["outcome"], kiosk.reviews.queue(9)) == ("refer", [cheek["visit"]])
    assert (
        api.patch("/api/v1/records/1", json={"diagnosis": "leukoplakia"}).json["diagnosis"] == "leukoplakia"
    )
    assert send_photo(api, SMALL, view="gums").json["view"] == ""  # skin has no views

    kiosk.change_settings(further_views=["palate"])
    screen.begin(tongue="")
    assert "Palate" in [screen.upload(SMALL) for _ in range(4)][-1].text
    screen.post("/visit/skip")
    page = screen.answer().text
    assert 'data-outcome="incomplete"' in page and "Not screened: palate" in page


def test_lips_that_the_model_takes_for_no_mouth_are_referred_and_not_sent_back(kiosk, api, supervisor):
    kiosk.screeners["tongue"].hint = lambda rgb: Cause.NOT_A_MOUTH
    assert screened(kiosk, api, "", site="tongue", view="top")["outcome"] == "retake"
    lips = screened(kiosk, api, "", site="tongue", view="lips")
    assert (lips["outcome"], lips["result"]["cause"]) == ("refer", "not_validated")
    assert f"/records/{lips['id']}/photo.jpg" in supervisor.get(f"/records/{lips['id']}/slip").text
    assert lips["uid"] in supervisor.get("/review/next").text


def test_a_visit_is_a_valid_fhir_bundle(kiosk, api, reviewer):
    record = screened(kiosk, api, "P", sex="male", age=50, grows="yes", village="Hilltop", phone=PHONE)
    judge(reviewer, record, "refer")
    api.patch("/api/v1/records/1", json={"diagnosis": "melanoma", "referral_status": "attended"})
    for one in (screened(kiosk, api, "", CLEAR, site="tongue"), record):
        bundle = api.get(f"/api/v1/visits/{one['visit']}/fhir").json
        assert Bundle(bundle, strict=True).as_json() == bundle
        addresses = [entry["fullUrl"] for entry in bundle["entry"]]
        assert set(re.findall(r'"reference": "(\S+)"', text := json.dumps(bundle))) <= set(addresses)
        assert len(set(addresses)) == len(addresses) and not re.search(r': (""|\[\]|{}|null)', text)
    resources = {entry["resource"]["resourceType"]: entry["resource"] for entry in bundle["entry"]}
    assert (resources["Patient"]["gender"], resources["ServiceRequest"]["status"]) == ("male", "completed")
    assert resources["Condition"]["code"]["text"] == "Melanoma"
    del resources["ServiceRequest"]["intent"]
    with pytest.raises(FHIRValidationError):
        Bundle(bundle, strict=True)


def test_the_report_warns_when_a_rate_shifts_and_not_before(kiosk, api, supervisor):
    with days_ago(40):
        for number in range(20):
            screened(kiosk, api, "", 0.9 if number < 2 else CLEAR)
    for _ in range(19):
        screened(kiosk, api, "")
    assert "moved from" not in supervisor.get("/report").text
    screened(kiosk, api, "")
    page = supervisor.get("/report").text
    assert re.findall(r"“(.*)” moved from (\S+) to (\S+),", page) == [
        ("Referred by the photo", "10%", "100%")
    ]
    assert "2.8%–30% · 2/20" in page  # Wilson's interval for 2 of 20 is 0.028 to 0.301
    assert totals(supervisor, f"?since={date.today()}")["screened"] == "20"
    assert supervisor.get(f"/report?since={date.today()}&until=2001-01-01").status_code == 400


@pytest.mark.parametrize("seed", range(2))
def test_a_restore_and_a_rebuild_leave_every_list_and_count_as_it_was(kiosk, api, supervisor, tmp_path, seed):
    chance = random.Random(seed)
    kiosk.change_settings(review_percent=100)
    people = [
        screened(kiosk, api, chance.choice("ABCDE"), chance.choice([0.9, CLEAR]), phone=PHONE)
        for _ in range(8)
    ]
    screened(kiosk, api, "", keep="false")
    for record in chance.choices(people, k=16):
        match chance.randrange(3):
            case 0:
                judge(supervisor, record, chance.choice(["refer", "no_visit", "another_photo"]))
            case 1:
                enter(supervisor, record, chance.choice(["reached", "attended", "missed", "treated"]))
            case 2:
                diagnosis = chance.choice(["melanoma", "nevus", ""])
                api.patch(f"/api/v1/records/{record['id']}", json={"diagnosis": diagnosis})

    def state(kiosk):
        api = api_client(create_app(kiosk), token)
        lists = [api.get(f"/api/v1/referrals?stage={one}").json for one in ("due", "to_tell", "seen", "done")]
        return lists, kiosk.reviews.queue(99), sorted(api.get("/api/v1/tallies").text.splitlines()[1:])

    token = kiosk.accounts.add_token("copy", "supervisor")
    before = state(kiosk)
    make_backup(kiosk.database, tmp_path / "backup", PASSWORD)
    with kiosk.database.transaction():
        VisitTables(kiosk.database.query).rebuild()
    assert state(kiosk) == before and any(",null]" in line[-7:] for line in before[2])
    for _ in range(2):
        words = ["restore", tmp_path / "backup", "--without-erased-list", "--data-dir", tmp_path / "new"]
        assert CliRunner().invoke(main, [*map(str, words), "--passphrase-stdin"], PASSWORD).exit_code == 0
    with staged_kiosk(tmp_path / "new") as restored:
        assert state(restored) == before
