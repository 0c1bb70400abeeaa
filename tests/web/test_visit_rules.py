"""What a visit keeps, and that no order of taps can lose a referral."""

import io
import re
from datetime import date

import numpy as np
import pytest
from PIL import ExifTags, Image

from kiosk_support.kiosks import stored
from kiosk_support.stand_ins import BLACK, drawing, encoded
from lesionscope.records import photos

GOOD, DARK = encoded(drawing()[::4, ::4]), encoded(BLACK[::4, ::4])


def outcome(page):
    return re.search(r'class="verdict \w+" data-outcome="(\w+)"', page.text)[1]


def test_a_photo_is_stored_upright_and_without_metadata_before_any_result(screen, kiosk):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation], exif[ExifTags.Base.Artist] = 6, "Somebody"
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitude] = (1.0, 2.0, 3.0)
    screen.begin()
    screen.upload(encoded(drawing(), exif=exif, comment="Somebody"))
    [record] = stored(kiosk)
    jpeg = kiosk.store.photo(record)
    image = Image.open(io.BytesIO(jpeg))
    assert [name for name, _ in image.applist] == ["APP0"] and b"Somebody" not in jpeg
    assert np.abs(np.asarray(image, int) - np.rot90(drawing(), -1)).mean() < 3
    assert (record.model, record.photo_size, record.answers) == ("skin-staged-1", [480, 640], {})


@pytest.mark.parametrize(
    ("region", "answers", "cause"),
    [
        ("arm", {"trouble_swallowing_or_breathing": "yes", "grows": "yes"}, "urgent_sign"),
        ("arm", {"does_not_heal": "yes"}, "warning_sign"),
        ("arm", {"does_not_heal": "unknown"}, "low_risk"),
        ("nail", {}, "not_validated"),
        ("arm", {"child": "yes"}, "not_validated"),
        ("arm", {"dark_skin": "yes"}, "not_validated"),
    ],
)
def test_the_region_and_every_kind_of_answer_reach_the_triage(screen, kiosk, region, answers, cause):
    screen.begin(site="skin", region=region)
    screen.upload(GOOD)
    screen.answer(**answers)
    assert stored(kiosk)[0].result["cause"] == cause


def test_answers_about_the_person_carry_to_the_next_spot(screen, kiosk):
    screen.begin()
    screen.upload(GOOD)
    screen.answer(child="yes")
    screen.post("/visit/next", wish="another")
    screen.post("/visit/site", site="skin", region="leg")
    screen.upload(GOOD)
    screen.answer()
    assert [record.result["cause"] for record in stored(kiosk)] == ["not_validated"] * 2


def test_questions_cannot_be_left_out_or_answered_again(screen, kiosk):
    screen.begin()
    screen.upload(GOOD)
    assert screen.post("/visit/answers", bleeds="no").status_code == 400
    assert screen.post("/visit/end").request.path == screen.get("/visit/slip").request.path == "/visit"
    screen.answer(bleeds="yes")
    assert outcome(screen.post("/visit/answers", **dict.fromkeys(stored(kiosk)[0].answers, "no"))) == "refer"


def test_a_visit_left_before_its_questions_reassures_nobody(screen, supervisor, kiosk):
    screen.begin()
    screen.upload(GOOD)
    for path in ("/records/changes", "/records/1", "/records/1/slip"):
        page = supervisor.get(path).text
        assert "ncomplete" in page and "No warning signs were found" not in page
    assert kiosk.listing.counts(*[date.today()] * 2)["no_warning_signs"] == 0
    screen.answer()
    assert kiosk.listing.counts(*[date.today()] * 2)["no_warning_signs"] == 1


def test_a_double_tap_takes_one_photo(screen, kiosk):
    screen.begin(tongue="")
    step = screen.hidden["step"]
    for _ in range(2):
        screen.post("/visit/capture", step=step)
    assert [record.view for record in stored(kiosk)] == ["top"]


def test_failed_tries_are_counted_for_each_view_of_the_tongue(screen, kiosk):
    screen.begin(tongue="")
    for photo in (DARK, DARK, GOOD, DARK, GOOD, DARK, DARK, DARK, GOOD):
        screen.upload(photo)
    page = screen.answer()
    assert outcome(page) == "refer" and "three photos were not usable" in page.text
    assert [record.view for record in stored(kiosk) if record.result["cause"] == "too_many_tries"] == [
        "right"
    ]


def test_a_partly_seen_tongue_gets_no_green_light(screen):
    screen.begin(tongue="")
    screen.upload(GOOD)
    for _ in range(3):
        screen.post("/visit/skip")
    page = screen.answer().text
    assert "Screening incomplete" in page and "Not screened: left side, right side, underside." in page


def test_a_result_is_saved_without_a_photo_that_the_disk_refuses_and_gets_it_later(
    screen, kiosk, monkeypatch
):
    def full_disk(path, data):
        raise OSError(28, "No space left on device")

    screen.begin()
    with monkeypatch.context() as patch:
        patch.setattr(photos, "write_private", full_disk)
        screen.upload(GOOD)
        page = screen.answer(grows="yes")
    assert outcome(page) == "refer" and "Saved without its photo." in page.text
    assert [(one.visit_outcome, one.has_photo) for one in stored(kiosk)] == [("refer", False)]
    assert "Saved." in screen.get("/visit").text and stored(kiosk)[0].has_photo
    assert kiosk.store.photo(stored(kiosk)[0])


def test_a_visit_does_not_undo_the_supervisors_review(screen, supervisor, kiosk):
    screen.begin()
    screen.upload(GOOD)
    supervisor.post("/records/1", diagnosis="nevus", note="seen")
    screen.answer(grows="yes")
    [record] = stored(kiosk)
    assert (record.diagnosis, record.note, record.outcome, record.referral_status) == (
        "nevus",
        "seen",
        "refer",
        "waiting",
    )


@pytest.mark.parametrize(
    ("data", "cause"), [(b"", "is empty"), (GOOD[:900], "cut short"), (b"text", "not an image")]
)
def test_a_bad_file_is_named_and_costs_no_try(screen, kiosk, data, cause):
    screen.begin()
    page = screen.upload(data).text
    assert "photo.jpg" in page and cause in page
    assert stored(kiosk) == []


def test_only_a_photo_may_be_large(screen):
    screen.begin()
    assert screen.upload(GOOD + bytes(2_000_000)).status_code == 200
    assert screen.post("/visit", keep="yes", person_code="x" * 70_000).status_code == 413
