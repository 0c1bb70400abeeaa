import time

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kiosk_support.fake_webcam import plug_in_webcam
from kiosk_support.stand_ins import StagedCamera, drawing, encoded
from lesionscope.camera.choice import choose_camera
from lesionscope.camera.framing import ZOOMS, Framing
from lesionscope.camera.protocol import CameraError
from lesionscope.camera.usb import UsbCamera


@pytest.mark.parametrize("sharp_position", range(3))
def test_a_capture_is_the_sharpest_frame_of_its_burst(feed_of, sharp_position):
    class Shaking(StagedCamera):
        position = 0

        def read(self, fresh=False):
            self.position = 0 if fresh else self.position + 1
            return drawing() if self.position == sharp_position else cv2.blur(drawing(), (7, 1))

    assert np.array_equal(feed_of(Shaking()).capture(), drawing())


def test_viewers_share_a_preview_of_their_zoom(feed_of):
    feed = feed_of(StagedCamera())
    now = time.monotonic()
    whole = feed.preview(1, now, seconds=10)
    assert cv2.imdecode(np.frombuffer(whole.jpeg, np.uint8), cv2.IMREAD_COLOR).shape == (480, 640, 3)
    assert np.array_equal(feed.look(2, np.copy), drawing()[120:360, 160:480])


def test_a_fault_in_a_hint_is_not_the_cameras(feed_of):
    feed = feed_of(StagedCamera())
    with pytest.raises(ZeroDivisionError):
        feed.look(1, lambda rgb: 1 / 0)
    assert feed.look(1, len) == 480 and feed.problem is None


@given(st.integers(1, 900), st.integers(1, 900), st.sampled_from(ZOOMS), st.integers(0, 3))
def test_framing_turns_clockwise_and_never_resamples_a_photo(width, height, zoom, turns):
    frame = np.arange(height * width * 3, dtype=np.uint8).reshape(height, width, 3)
    framing = Framing(90 * turns)
    assert np.array_equal(framing.photo(frame, zoom), np.rot90(Framing().photo(frame, zoom), -turns))
    assert Framing().photo(frame, zoom).shape[:2] == (max(1, height // zoom), max(1, width // zoom))
    assert max(framing.preview(frame, zoom).shape[:2]) <= 640


def test_a_usb_camera_gives_rgb_and_never_a_frame_left_in_its_queue(feed_of, monkeypatch):
    webcam = plug_in_webcam(monkeypatch, np.full((48, 64, 3), (0, 0, 255), np.uint8))
    feed = feed_of(UsbCamera())
    assert feed.capture()[0, 0].tolist() == [0, 0, 255]
    webcam.scene = np.full((48, 64, 3), (255, 0, 0), np.uint8)
    assert feed.capture()[0, 0].tolist() == [255, 0, 0]


def test_a_folder_shows_its_photos_in_turn_and_gets_past_a_bad_one(feed_of, tmp_path):
    with pytest.raises(CameraError, match="holds no photos"):
        choose_camera(str(tmp_path)).open()
    for name, level in (("a.PNG", 10), ("c.png", 30), ("._a.png", 99)):
        (tmp_path / name).write_bytes(encoded(np.full((8, 8, 3), level, np.uint8), "PNG"))
    (tmp_path / "b.jpg").touch()
    feed = feed_of(choose_camera(str(tmp_path)))
    assert feed.capture()[0, 0, 0] == 10
    with pytest.raises(CameraError, match=r"b\.jpg: the file is empty"):
        feed.capture()
    assert [feed.capture()[0, 0, 0] for _ in range(2)] == [30, 10]
