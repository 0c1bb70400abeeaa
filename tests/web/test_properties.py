"""Whatever is typed into the settings or sent to the API is taken as meant, or refused with its cause."""

import json
from contextlib import closing

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from kiosk_support.clients import send_photo
from kiosk_support.kiosks import a_record
from kiosk_support.stand_ins import drawing, encoded
from lesionscope.records.database import Database, StorageError
from lesionscope.records.settings import Settings, load_settings, save_settings
from lesionscope.sites import SITES

sharing_a_kiosk = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=70)
JSON = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(), inner, max_size=2),
    max_leaves=3,
)
NUMBERS = st.integers(-5, 2000).map(str) | st.text("0123456789 .,-+e_٣", max_size=5)
FIELDS = "site region view zoom keep visit person_code diagnosis referral_status note age q since before"
PHOTO = encoded(drawing()[::4, ::4])


def is_clear(reply):
    return reply.status_code == 200 or (reply.status_code in (400, 410) and reply.json["error"])


@sharing_a_kiosk
@given(st.dictionaries(st.sampled_from(FIELDS.split()), JSON, max_size=2))
def test_any_body_or_query_gets_an_answer_or_a_clear_refusal(api, kiosk, body):
    kiosk.store.add(record := a_record(), None)
    as_text = {name: str(value) for name, value in body.items()}
    assert is_clear(api.post("/api/v1/captures", json={"site": "skin", "keep": True} | body))
    assert is_clear(send_photo(api, PHOTO, **as_text))
    assert is_clear(api.get("/api/v1/records", query_string=as_text))
    reply = api.patch(f"/api/v1/records/{record.id}", json=body)
    assert is_clear(reply)
    changes = body if reply.status_code == 200 else {}
    assert vars(kiosk.store.get(record.id)) | {"revision": 0} == vars(record) | changes | {"revision": 0}


@sharing_a_kiosk
@given(st.binary(max_size=3), st.integers(0, 40), st.integers(0, 2))
def test_a_body_with_any_bytes_changed_does_too(api, typed, place, cut):
    body = b'{"site": "skin", "grows": "no", "zoom": 2}'
    assert is_clear(api.post("/api/v1/captures", data=body[:place] + typed + body[place + cut :]))


@sharing_a_kiosk
@given(
    name=st.sampled_from([question.name for question in SITES["skin"].questions]),
    spelling=st.sampled_from([str, str.upper, " {} ".format, lambda name: name.replace("_", "-")]),
    yes=st.sampled_from([True, 1, 1.0, "yes", " YES", "y", "true", "sí", ["yes"]]),
    also_no=st.booleans(),
    start=st.sampled_from(["", "\ufeff", "\r\n"]),
)
def test_no_way_of_sending_a_warning_sign_reassures(api, name, spelling, yes, also_no, start):
    pairs = [("site", "skin"), (spelling(name), yes), *([(name, "no")] if also_no else [])]
    body = start + "{" + ",".join(f"{json.dumps(key)}:{json.dumps(value)}" for key, value in pairs) + "}"
    reply = api.post("/api/v1/captures", data=body.encode())
    assert (
        reply.json["outcome"] == "refer"
        if reply.status_code == 200
        else name in reply.json["error"].lower().replace("-", "_")
    )


@sharing_a_kiosk
@given(name=st.text(max_size=70), idle=NUMBERS, days=NUMBERS)
def test_the_settings_form_stores_what_was_typed_or_nothing(supervisor, kiosk, name, idle, days):
    before = kiosk.settings
    reply = supervisor.post("/setup", clinic_name=name, language="en", idle_seconds=idle, retention_days=days)
    after = load_settings(kiosk.database)
    assert after == kiosk.settings
    if reply.status_code == 400:
        assert after == before
    else:
        typed = (" ".join(name.split()), float(idle), float(days) if days.strip() else None)
        assert (after.clinic_name, after.idle_seconds, after.retention_days) == typed


@sharing_a_kiosk
@given(
    st.dictionaries(st.sampled_from(Settings.__struct_fields__), JSON, max_size=2)
    | st.fixed_dictionaries(
        {
            "calibrations": st.fixed_dictionaries(
                {"pi": st.fixed_dictionaries({"mm_per_pixel": st.dictionaries(st.just("skin"), SCALARS)})}
            )
        }
    )
)
def test_stored_settings_are_refused_or_survive_being_saved_again(tmp_path, stored):
    with closing(Database(tmp_path)) as database:
        database.set_state("settings", json.dumps(stored))
        try:
            loaded = load_settings(database)
        except StorageError as error:
            assert "settings" in str(error)
        else:
            save_settings(database, loaded)
            assert load_settings(database) == loaded
