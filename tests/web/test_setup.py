import io
import re

import numpy as np
import pytest
from PIL import Image

from kiosk_support import wait_until
from kiosk_support.clients import Visitor
from kiosk_support.kiosks import a_cleared_record, add_staff, staged_kiosk, stored
from kiosk_support.stand_ins import drawing, encoded
from lesionscope.camera.choice import choose_camera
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
        Visitor(create_app(restarted), "supervisor")  # whose key opens the photos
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
    kiosk.store.add(a_cleared_record(taken_at="2001-01-01T00:00:00+00:00"), b"jpeg")
    kiosk.database.set_state("kiosk_day", 9000)
    kiosk.store.add(a_cleared_record(), b"jpeg")
    assert "erased for good: 1" in supervisor.post("/setup", **CLINIC, retention_days="30").text
    kiosk.housekeeper.do_round()
    assert len(stored(kiosk)) == 2
    supervisor.post("/setup", **CLINIC, retention_days="30", sure="1")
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


def test_a_form_left_open_undoes_no_other_change(supervisor, kiosk):
    form = {"clinic_name": "", "language": "en", "idle_seconds": "180", "retention_days": "30"}
    kiosk.change_settings(retention_days=30)
    supervisor.get("/setup")
    kiosk.change_settings(retention_days=None)
    supervisor.post("/setup", **form | {"clinic_name": "Mine"})
    assert (kiosk.settings.clinic_name, kiosk.settings.retention_days) == ("Mine", None)
    kiosk.change_settings(clinic_name="Theirs")
    assert "someone else" in supervisor.post("/setup", **form | {"clinic_name": "Mine again"}).text
    assert kiosk.settings.clinic_name == "Theirs"


def test_the_scale_follows_the_frames_size_and_is_forgotten_only_after_a_question(supervisor, kiosk):
    page = supervisor.post("/setup/scale", site="dermoscopy", span="0.5", millimetres="32").text
    assert re.findall(r'value="(\w+)" checked', page) == ["dermoscopy"]
    for shape, scales in (((960, 1280), [0.05]), ((720, 1280), []), ((480, 640), [0.1])):
        kiosk.feed.camera.scene = np.zeros((*shape, 3), np.uint8)
        kiosk.feed.capture()
        assert list(kiosk.calibration.mm_per_pixel.values()) == scales
    assert "forgotten: 1" in supervisor.post("/setup/scale", site="skin", clear="").text
    assert kiosk.calibration.mm_per_pixel
    supervisor.post("/setup/scale", site="skin", clear="", sure="1")
    assert not kiosk.calibration.mm_per_pixel


def test_a_busy_pin_and_an_empty_camera_folder_stop_no_start(tmp_path, monkeypatch):
    def busy(*arguments, **options):
        raise Exception("GPIO busy")  # as lgpio does

    monkeypatch.setattr("gpiozero.Button", busy)
    for _ in range(2):
        with staged_kiosk(tmp_path / "data", choose_camera(str(tmp_path))) as kiosk:
            kiosk.change_settings(button_pin=17)
            assert "GPIO busy" in kiosk.gpio_problem
            wait_until(lambda: "no photos" in (kiosk.feed.problem or ""))
