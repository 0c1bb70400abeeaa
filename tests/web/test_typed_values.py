"""Forms, addresses and JSON bodies take values as people write them, and a refusal names the field."""

import pytest

from lesionscope.records.settings import Settings
from lesionscope.shapes import MAX_NESTING, ShapeError


@pytest.mark.parametrize("typed", ["90", "090", "+90", " 90 ", "90.0", "9e1"])
def test_a_number_is_taken_however_it_is_typed(supervisor, kiosk, typed):
    supervisor.post("/setup", clinic_name="", language="en", idle_seconds=typed, retention_days="")
    assert kiosk.settings.idle_seconds == 90


@pytest.mark.parametrize(
    ("keep", "saved"), [(True, True), (1, True), ("Yes", True), ("off", False), (0, False)]
)
def test_consent_is_taken_however_it_is_written(api, keep, saved):
    assert api.post("/api/v1/captures", json={"site": "skin", "keep": keep}).json["saved"] is saved


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("confirmed=null", "confirmed: expected true or false"),
        ("before=1.5", "before: expected a whole number"),
        ("before=nan", "before: expected a whole number"),
        ("before=-1", "before: expected a whole number >= 0"),
        ("before=1e300", "before: expected a whole number <= 9223372036854775807"),
        ("since=1/2/2026", "since: expected a date as YYYY-MM-DD"),
        ("outcome=sick", "outcome: expected 'no_warning_signs' or 'refer' or 'retake'"),
        ("persn=7", "persn: unknown field"),
    ],
)
def test_a_bad_filter_is_named(api, query, message):
    reply = api.get(f"/api/v1/records?{query}")
    assert reply.status_code == 400 and reply.json["error"].startswith(message)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("{}", "site: field required"),
        ("[]", "expected named fields, got a list"),
        ('{"site": "skin", "zoom": NaN}', "not valid JSON"),
        ('{"site": "skin", "person_code": "\\ud800"}', "not valid JSON"),
        ('{"site": "skin", "person_code": "a\\nb"}', "person_code: expected one line"),
        ('{"site": "skin", "grows": null}', "grows: expected text"),
        pytest.param("[" * 300 + "]" * 300, f"nested over the limit of {MAX_NESTING}", id="deep"),
    ],
)
def test_a_bad_body_is_named(api, body, message):
    reply = api.post("/api/v1/captures", data=body)
    assert reply.status_code == 400 and reply.json["error"].startswith(message)


@pytest.mark.parametrize("scale", [float("nan"), float("inf"), float("-inf")])
def test_a_calibration_must_be_finite(scale):
    with pytest.raises(ShapeError, match=r"mm_per_pixel.*: expected a finite number$"):
        Settings().changed(calibrations={"pi": {"mm_per_pixel": {"skin": scale}}})
