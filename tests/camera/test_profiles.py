from pathlib import Path

import pytest

from lesionscope.camera import profiles
from lesionscope.camera.pi import PiCamera
from lesionscope.camera.protocol import CameraError

FOLDER = Path(__file__).parents[2] / "firmware_config/cameras"
TEXT = (FOLDER / "v2.toml").read_text()


@pytest.mark.parametrize(
    ("sensor", "shape", "autofocus"),
    [
        ("imx708", (1296, 2304), True),
        ("imx708_wide", (1296, 2304), True),
        ("imx219", (1232, 1640), False),
        ("imx477", (1520, 2028), False),
        ("unheard-of", (90, 160), True),
    ],
)
def test_each_module_is_driven_as_its_file_says(hardware, feed_of, sensor, shape, autofocus):
    hardware.sensor = sensor
    assert feed_of(PiCamera()).capture().shape[:2] == shape
    [camera] = hardware.opened
    assert (camera._set.get("AfRange") == 2) == autofocus
    assert camera._set["FrameDurationLimits"] == (33_333, 33_333)


@pytest.fixture
def read(tmp_path, monkeypatch):
    def read(data):
        (tmp_path / "mine.toml").write_bytes(data)
        (tmp_path / "._mine.toml").write_bytes(b"\0\5\x16\7")
        monkeypatch.setattr(profiles, "FOLDER", tmp_path)
        return profiles.read_profiles()

    return read


def test_a_profile_saved_by_notepad_is_the_same(read):
    assert read(TEXT.replace("\n", "\r\n").encode("utf-8-sig")) == read(TEXT.encode())


def test_a_quoted_number_stays_a_number(read):
    [profile] = read(TEXT.encode() + b'[controls]\nAfRange = "1"\nAeEnable = true').values()
    assert repr(profile.controls) == "{'AfRange': 1, 'AeEnable': True}"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (TEXT.encode("utf-16"), "save it as UTF-8"),
        (TEXT.replace('"', "”").encode(), "not valid TOML.*line 1"),
        (TEXT.replace("size =", "sise =").encode(), "sise: unknown field"),
        (TEXT.replace("= 30", "= 0").encode(), "frames_per_second"),
    ],
    ids=["utf-16", "curly quotes", "misspelt", "out of range"],
)
def test_a_bad_profile_is_named(read, data, message):
    with pytest.raises(CameraError, match=f"mine.toml: {message}"):
        read(data)
