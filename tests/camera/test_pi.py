import ast
import inspect
import json
import subprocess
import sys
from importlib.metadata import PackageNotFoundError, distribution

import numpy as np
import pytest

from kiosk_support import fake_picamera2, missing, stubbed_libcamera, wait_until
from kiosk_support.stand_ins import StagedCamera
from lesionscope.camera import usb
from lesionscope.camera.choice import choose_camera
from lesionscope.camera.framing import Framing
from lesionscope.camera.pi import PiCamera
from lesionscope.camera.protocol import CameraError
from lesionscope.camera.white_card import NotAWhiteCardError, calibrate


@pytest.fixture(autouse=True)
def small_frames(hardware):
    hardware.sensor = "one without a profile"


@pytest.mark.parametrize(
    ("name", "file"), [("Picamera2", "picamera2.py"), ("CompletedRequest", "request.py")]
)
def test_the_fake_accepts_only_calls_that_the_real_package_does(name, file):
    try:
        source = distribution("picamera2").locate_file(f"picamera2/{file}").read_text()
    except PackageNotFoundError:
        missing("picamera2's source (pip install --no-deps picamera2)")
    [real] = [node for node in ast.parse(source).body if getattr(node, "name", "") == name]
    methods = {node.name: node for node in real.body if isinstance(node, ast.FunctionDef)}
    fake = getattr(fake_picamera2, name)
    for method in (
        method for method in vars(fake) if method == "__init__" or not method.startswith(("_", "hardware"))
    ):
        if isinstance(vars(fake)[method], property):
            assert "property" in map(ast.unparse, methods[method].decorator_list)
            continue
        if (name, method) == ("CompletedRequest", "__init__"):  # only the camera makes one
            continue
        arguments = methods[method].args
        names = [argument.arg for argument in arguments.args]
        ours = inspect.signature(getattr(fake, method)).parameters.values()
        by_position = [parameter.name for parameter in ours if parameter.kind != parameter.KEYWORD_ONLY]
        assert by_position == names[: len(by_position)]
        assert {parameter.name for parameter in ours} <= set(names)
        assert len(by_position) >= len(names) - len(arguments.defaults)
    assert name != "Picamera2" or "self.sensor_resolution =" in source


def test_a_red_frame_stays_red_and_is_fresh_and_focuses_at_any_distance(hardware, feed_of):
    feed = feed_of(PiCamera())
    photos = [feed.capture() for _ in range(3)]  # more frames than the camera has buffers
    red, green, blue = photos[-1][0, 0]
    assert photos[-1].shape == (90, 160, 3)
    assert red > 150 and green < 60 and blue < 60
    [camera] = hardware.opened
    assert (camera._set["AfMode"], camera._set["AfRange"], camera._flushes) == (2, 2, 3)
    assert camera._tuning == {"rpi.contrast": {"ce_enable": 0}}


def test_a_module_without_autofocus_works(hardware, feed_of):
    hardware.controls -= {"AfMode", "AfRange"}
    assert feed_of(PiCamera()).capture().shape == (90, 160, 3)


@pytest.mark.parametrize(
    ("fault", "message"), [({"attached": False}, "no Pi camera"), ({"busy": True}, "busy")]
)
def test_a_missing_or_busy_camera_says_so(hardware, fault, message):
    vars(hardware).update(fault)
    with pytest.raises(CameraError, match=message):
        PiCamera().open()


def test_a_numpy_that_picamera2_cannot_use_is_named_and_brings_no_drawings(monkeypatch, tmp_path):
    (tmp_path / "picamera2.py").write_text("raise ValueError('numpy.dtype size changed')")
    monkeypatch.delitem(sys.modules, "picamera2")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(CameraError, match="system's own NumPy"):
        choose_camera("auto").open()


def test_a_camera_that_hangs_comes_back_with_its_colour_lock(hardware, feed_of):
    hardware.reflectance = (0.9, 0.9, 0.9)
    feed = feed_of(PiCamera())
    feed.framing = Framing(colour=feed.calibrate())
    hardware.hung = True
    with pytest.raises(CameraError, match="stopped sending"):
        feed.capture()
    wait_until(lambda: feed.problem)
    hardware.hung = False
    wait_until(lambda: not feed.problem)
    assert np.abs(feed.capture()[0, 0] - 230.0).max() <= 2
    assert [camera.is_open for camera in hardware.opened].count(True) == 1


def test_a_white_card_locks_colour_and_exposure(hardware, feed_of):
    feed = feed_of(PiCamera())
    with pytest.raises(NotAWhiteCardError):
        feed.calibrate()
    hardware.reflectance = (0.9, 0.9, 0.9)
    feed.framing = Framing(colour=feed.calibrate())
    assert np.abs(feed.capture()[0, 0] - 230.0).max() <= 2
    hardware.reflectance = (0.45, 0.45, 0.45)  # automatic exposure would hide that this is half as bright
    assert np.abs(feed.capture()[0, 0] - 230 * 0.5 ** (1 / 2.2)).max() <= 3
    feed.framing = Framing()
    assert feed.capture()[0, 0, 1] == pytest.approx(255 * 0.18 ** (1 / 2.2), abs=2)


def test_auto_never_swaps_a_real_camera_for_drawings(hardware, monkeypatch):
    monkeypatch.setattr(usb, "is_attached", lambda: False)
    assert choose_camera("auto").kind == "pi"
    hardware.attached = False
    assert choose_camera("auto").kind == "practice"
    assert choose_camera("auto", last_real_kind="pi").kind == "pi"


def test_tries_for_a_missing_or_busy_camera_leave_nothing_open_in_the_real_picamera2():
    try:
        distribution("picamera2")
    except PackageNotFoundError:
        missing("picamera2's source (pip install --no-deps picamera2)")
    found = json.loads(subprocess.check_output([sys.executable, stubbed_libcamera.__file__, "2000"]))
    for fault, words in (("missing", "no Pi camera"), ("busy", "busy")):
        assert words in found[fault]["error"] and found[fault]["after"] == found[fault]["before"]
    assert found["adaptive contrast when libcamera started"] == 0


def test_a_libcamera_that_fails_stops_no_start_and_brings_no_drawings(monkeypatch):
    monkeypatch.setattr(fake_picamera2.Picamera2, "global_camera_info", lambda: 1 / 0)
    assert choose_camera("auto").kind == "pi"


def test_skin_is_no_white_card(hardware, feed_of):
    camera, card = StagedCamera(), np.full((240, 320, 3), (220, 210, 200), np.uint8)
    freckled = card.copy()
    freckled[100:106, 150:156] = 170
    for camera.scene in (np.full_like(card, (235, 210, 202)), freckled):
        with pytest.raises(NotAWhiteCardError):
            calibrate(camera)
    hardware.reflectance, hardware.kelvin = (0.9, 0.9, 0.9), 2900  # as automatic colour leaves it
    with pytest.raises(NotAWhiteCardError):
        feed_of(PiCamera()).calibrate()
