import io

import pytest

from kiosk_support.clients import api_client
from kiosk_support.kiosks import a_record, stored
from kiosk_support.stand_ins import BLACK, drawing, encoded


@pytest.fixture
def client_of(network_app, kiosk):
    return lambda role: api_client(network_app, kiosk.accounts.add_token(role, role))


@pytest.fixture
def api(client_of):
    return client_of("supervisor")


def screen(client, rgb=None, **fields):
    photo = (io.BytesIO(encoded(drawing() if rgb is None else rgb)), "a.jpg")
    return client.post("/api/v1/screenings", data={"site": "skin", "photo": photo} | fields)


def test_nothing_is_kept_unless_asked(api, kiosk):
    reply = screen(api).json
    assert (reply["outcome"], reply["saved"], reply["id"]) == ("no_warning_signs", False, None)
    assert reply["result"]["risk"] == 0.02 and stored(kiosk) == []


def test_a_record_from_screening_to_erasure(api):
    reply = screen(api, keep="true", person_code="A-1", region="back", grows="yes").json
    assert (reply["outcome"], reply["saved"], reply["operator"]) == ("refer", True, "token:supervisor")
    url, revision = f"/api/v1/records/{reply['id']}", api.get("/api/v1/status").json["revision"]
    assert api.get(url + "/photo.jpg").data.startswith(b"\xff\xd8")
    assert api.get(f"/api/v1/records?changed_after={revision}").json["records"] == []

    assert api.patch(url, json={"diagnosis": "melanoma"}).json["referral_status"] == "waiting"
    [changed] = api.get(f"/api/v1/records?changed_after={revision}&confirmed=true").json["records"]
    assert changed["diagnosis"] == "melanoma"

    assert api.post("/api/v1/captures", json={"site": "skin", "keep": True, "person_code": "a-1"}).json[
        "saved"
    ]
    assert api.delete(url + "/person").json == {"erased": 2}
    assert api.get(url).status_code == 404
    assert reply["uid"] in api.get(f"/api/v1/erasures?changed_after={revision}").json["uids"]


def test_photos_of_one_visit_share_their_history(api, client_of):
    visit = screen(api, BLACK).json["visit"]
    causes = [screen(api, rgb, visit=visit).json["result"]["cause"] for rgb in (BLACK, BLACK, drawing())]
    assert causes == ["too_dark", "too_many_tries", "referred_earlier"]
    elsewhere = screen(api, visit=visit, region="leg").json
    assert (elsewhere["outcome"], elsewhere["visit_referred"]) == ("no_warning_signs", True)
    assert screen(api, visit=visit, keep="true").status_code == 400
    assert screen(client_of("operator"), visit=visit).status_code == 410


def test_an_answer_about_the_person_counts_for_every_spot_of_the_visit(api):
    visit = screen(api, age="9").json["visit"]
    assert screen(api, visit=visit, region="leg").json["result"]["cause"] == "not_validated"


def test_an_operator_gets_no_class_probabilities(client_of):
    result = screen(client_of("operator")).json["result"]
    assert (result["label"], result["probabilities"], result["risk"]) == (None, None, 0.02)


def test_pages_of_records_join_up(api, kiosk):
    with kiosk.database.transaction():
        for _ in range(130):
            kiosk.store.add(a_record(), None)
    first = api.get("/api/v1/records").json
    second = api.get(f"/api/v1/records?before={first['next_before']}").json
    assert [record["id"] for record in first["records"] + second["records"]] == list(range(130, 0, -1))
    assert second["next_before"] is None


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"site": "elbow"}, "site"),
        ({"bleedz": "yes"}, "bleedz"),
        ({"bleeds": "maybe"}, "bleeds"),
        ({"bleeds": ["no", "yes"]}, "bleeds"),
        ({"region": "toenail"}, "region"),
        ({"person_code": "x" * 41}, "person_code"),
        ({"photo": "text"}, "photo"),
    ],
)
def test_a_bad_field_is_named_and_nothing_is_screened(api, kiosk, fields, named):
    reply = screen(api, keep="true", **fields)
    assert reply.status_code == 400 and named in reply.json["error"]
    assert stored(kiosk) == []


def test_answers_in_the_address_are_refused_and_not_ignored(api):
    assert api.post("/api/v1/captures?bleeds=yes", json={"site": "skin"}).status_code == 400


def test_a_misspelt_filter_does_not_export_everything(api):
    reply = api.get("/api/v1/export.zip?outcom=refer")
    assert reply.status_code == 400 and "outcom" in reply.json["error"]


def test_a_removed_token_stops_working_and_none_is_stored(api, kiosk):
    token = api.environ_base["HTTP_AUTHORIZATION"].split()[1]
    assert not any(token.encode() in path.read_bytes() for path in kiosk.database.folder.glob("kiosk.*"))
    kiosk.accounts.remove("tokens", "supervisor")
    assert api.get("/api/v1/status").status_code == 401
