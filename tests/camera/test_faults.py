"""Through HTTP: a camera that fails between two people never shows the second one the first one's picture."""

import io
import shutil
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from kiosk_support import wait_until
from kiosk_support.clients import Visitor
from kiosk_support.fake_webcam import plug_in_webcam
from kiosk_support.kiosks import staged_kiosk, stored
from kiosk_support.stand_ins import drawing, encoded
from lesionscope.camera import feed, freeze
from lesionscope.camera.choice import choose_camera
from lesionscope.camera.freeze import FreezeGuard
from lesionscope.web.app import create_app

RED, BLUE = 0, 2


def scene(colour):
    return np.broadcast_to(np.where(np.arange(3) == colour, 200, 40).astype(np.uint8), (96, 128, 3)).copy()


@pytest.fixture
def pi(hardware):
    hardware.sensor = "small"
    change = partial(setattr, hardware)

    def unplug(out):
        hardware.hung, hardware.attached = out, not out

    def show(colour):
        if not hardware.frozen:
            hardware.reflectance = scene(colour)[0, 0] / 255

    return SimpleNamespace(
        choice="pi",
        show=show,
        unplugged=unplug,
        hung=partial(change, "hung"),
        frozen=partial(change, "frozen"),
    )


@pytest.fixture
def usb(monkeypatch):
    hardware = plug_in_webcam(monkeypatch, scene(RED))
    change = partial(setattr, hardware)
    return SimpleNamespace(
        choice="usb",
        show=lambda colour: change("scene", scene(colour)),
        unplugged=lambda out: change("attached", not out),
        frozen=partial(change, "frozen"),
    )


@pytest.fixture
def folder(tmp_path):
    stick, elsewhere = tmp_path / "stick", tmp_path / "elsewhere"
    stick.mkdir()

    def show(colour):
        place = stick if stick.exists() else elsewhere
        (place / "draft").write_bytes(encoded(scene(colour), "PNG"))
        (place / "draft").replace(place / "photo.png")

    show(RED)
    return SimpleNamespace(
        choice=str(stick),
        show=show,
        unplugged=lambda out: shutil.move(*(stick, elsewhere) if out else (elsewhere, stick)),
    )


@pytest.mark.parametrize("watched", [False, True], ids=["idle", "previewing"])
@pytest.mark.parametrize(
    ("kind", "fault"),
    [
        ("pi", "unplugged"),
        ("pi", "hung"),
        ("pi", "frozen"),
        ("usb", "unplugged"),
        ("usb", "frozen"),
        ("folder", "unplugged"),
    ],
)
def test_no_result_comes_from_an_old_frame_and_the_camera_comes_back(
    request, monkeypatch, tmp_path, kind, fault, watched
):
    monkeypatch.setattr(freeze, "_PATIENCE_SECONDS", 0.1)
    rig = request.getfixturevalue(kind)
    with staged_kiosk(tmp_path / "data", choose_camera(rig.choice)) as kiosk:
        app = create_app(kiosk)
        screen, api = Visitor(app), app.test_client()
        api.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {kiosk.accounts.add_token('t', 'supervisor')}"

        def colour_screened():
            record = api.post("/api/v1/captures", json={"site": "skin", "keep": True}).json
            photo = Image.open(io.BytesIO(api.get(f"/api/v1/records/{record['id']}/photo.jpg").data))
            return np.argmax(photo.getpixel((20, 20)))

        rig.show(RED)
        assert colour_screened() == RED
        if watched:
            wait_until(lambda: screen.get("/camera/status").json["state"] == "live")

        getattr(rig, fault)(True)
        rig.show(BLUE)
        with monkeypatch.context() as hurried:
            hurried.setattr(feed, "_CAPTURE_SECONDS", 0.4)
            refused = api.post("/api/v1/captures", json={"site": "skin", "keep": True})
            assert refused.status_code == 503 and "outcome" not in refused.json
            screen.begin()
            assert 'class="measures"' not in screen.post("/visit/capture", zoom=1).text
        wait_until(lambda: api.get("/api/v1/status").json["camera"]["problem"])
        assert len(stored(kiosk)) == 1
        upload = {"site": "skin", "photo": (io.BytesIO(encoded(drawing())), "a.jpg")}
        assert api.post("/api/v1/screenings", data=upload).status_code == 200

        getattr(rig, fault)(False)
        rig.show(BLUE)
        wait_until(lambda: not api.get("/api/v1/status").json["camera"]["problem"])
        assert colour_screened() == BLUE


def test_a_covered_lens_and_a_few_repeated_frames_are_no_fault():
    guard, black, first, second = FreezeGuard(), np.zeros((32, 32, 3), np.uint8), drawing(), drawing("tongue")
    frames = iter([black, black, first, first, first, second])
    assert [id(guard.first_new(frames.__next__)) for _ in range(4)] == [
        *map(id, (black, black, first, second))
    ]
