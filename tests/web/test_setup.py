import io
import re

import numpy as np
import pytest
from PIL import Image

from kiosk_support.clients import Visitor
from kiosk_support.kiosks import a_record, add_staff, staged_kiosk, stored
from kiosk_support.stand_ins import drawing, encoded
from lesionscope.camera.practice import PracticeCamera
from lesionscope.web.app import create_app

CLINIC = {
    "clinic_name": "<b>Río</b>",
    "referral_text": "Ward <i>5</i>",
    "language": "es",
    "idle_seconds": "60",
}


def test_settings_and_calibrations_survive_a_restart_and_belong_to_their_camera(tmp_path):
    with staged_kiosk(tmp_path) as kiosk:
        add_staff(kiosk)
        supervisor = Visitor(create_app(kiosk), "supervisor")
        supervisor.post("/setup", **CLINIC)
        supervisor.post("/setup/camera", rotation="90")
        assert "tarjeta blanca" in supervisor.post("/setup/colour").text and not kiosk.calibration.colour
        kiosk.feed.camera.scene = np.full((480, 640, 3), (220, 210, 200), np.uint8)
        supervisor.post("/setup/colour")
        supervisor.post("/setup/scale", site="skin", span="0.5", millimetres="12")  # 240 of 480 pixels

    with staged_kiosk(kiosk.database.folder) as restarted:
        restarted.feed.camera.scene = kiosk.feed.camera.scene
        worker = Visitor(create_app(restarted))
        worker.begin()
        worker.post("/visit/capture")
        page = worker.answer(grows="yes").text
        assert "Acuda a consulta" in page and "&lt;b&gt;Río" in page and "Ward &lt;i&gt;5" in page
        worker.post("/visit/next", wish="retake")
        worker.upload(encoded(drawing()))
        captured, uploaded = stored(restarted)
        photo = np.asarray(Image.open(io.BytesIO(restarted.store.photo(captured))), int)
        assert photo.shape == (640, 480, 3) and np.abs(photo - 230).max() <= 1
        assert (captured.diameter_mm, uploaded.diameter_mm) == (6.0, None)
    with staged_kiosk(kiosk.database.folder, PracticeCamera()) as practising:
        assert practising.feed.framing.colour is None and practising.calibration.mm_per_pixel == {}
        assert practising.settings.last_real_camera == "usb"


@pytest.mark.parametrize(
    ("path", "fields"),
    [
        ("/setup", CLINIC | {"idle_seconds": "1"}),
        ("/setup", CLINIC | {"retention_days": "0"}),
        ("/setup", CLINIC | {"language": "../x"}),
        ("/setup/camera", {"rotation": "45"}),
        ("/setup/camera", {"rotation": "0", "button_pin": "17", "light_pin": "17"}),
        ("/setup/scale", {"site": "skin", "span": "0", "millimetres": "10"}),
        ("/setup/scale", {"site": "skin", "span": "0.5", "millimetres": "nan"}),
    ],
)
def test_bad_settings_change_nothing(supervisor, kiosk, path, fields):
    before = kiosk.settings
    assert supervisor.post(path, **fields).status_code == 400
    assert kiosk.settings == before


def test_nothing_is_deleted_by_default_or_without_a_second_yes(supervisor, kiosk):
    kiosk.store.add(a_record(taken_at="2001-01-01T00:00:00+00:00"), b"jpeg")
    kiosk.database.set_state("kiosk_day", 9000)
    kiosk.store.add(a_record(), b"jpeg")
    assert "Not saved yet" in supervisor.post("/setup", **CLINIC, retention_days="30").text
    kiosk.housekeeper.do_round()
    assert len(stored(kiosk)) == 2
    supervisor.post("/setup", **CLINIC, retention_days="30", erase_older="30")
    kiosk.housekeeper.do_round()
    assert [record.id for record in stored(kiosk)] == [2]
    assert (
        kiosk.audit.latest(1)[0].items() >= {"who": "(retention)", "action": "erased", "subject": "1"}.items()
    )


def test_a_supervisor_manages_staff_and_tokens_but_cannot_lock_everyone_out(supervisor, kiosk):
    supervisor.post("/setup/users", name="Night Shift", role="operator", password="long enough")
    assert kiosk.accounts.check_password("night shift", "long enough").role == "operator"
    assert "only supervisor" in supervisor.post("/setup/users", remove="supervisor", sure="").text
    assert kiosk.accounts.has_supervisor()
    page = supervisor.post("/setup/tokens", name="sync", role="viewer").text
    token = re.search(r"<code>(ls_.+?)</code>", page)[1]  # a form's random secret can hold "ls_" too
    assert kiosk.accounts.check_token(token).role == "viewer"
    assert token not in supervisor.get("/setup/tokens").text
