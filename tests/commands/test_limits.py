"""With little memory, a file past a limit is refused by name, and one just under it is screened."""

import json

import cv2
import numpy as np
import pytest

from lesionscope import Screener
from lesionscope.camera.drawings import draw
from oversized import start_capped, with_card, write_bundles, write_photos
from saved_photos import encode, turned

RGB = draw("skin", 1, (640, 480), suspicious=True).rgb


def screen(*arguments):
    process = start_capped(*arguments)
    output, errors = process.communicate()
    return process.returncode, [json.loads(line) for line in output.splitlines()], errors


def test_each_photo_past_a_limit_is_refused_and_the_next_is_screened(tmp_path):
    files = write_photos(tmp_path)
    (tmp_path / "good.jpg").write_bytes(encode(RGB, "JPEG"))
    status, reports, errors = screen(*files, tmp_path / "good.jpg")
    for report, (path, limit) in zip(reports[:-1], files.items(), strict=True):
        assert report["error"].startswith(f"{path}: ") and report["error"].endswith(
            f"over the limit of {limit}"
        )
    assert (status, errors) == (1, "") and reports[-1]["outcome"]


def test_each_bundle_past_a_limit_is_refused(tmp_path):
    for path, message in write_bundles(tmp_path).items():
        status, reports, errors = screen("--model", path, "unread.jpg")
        assert (status, reports, errors.count("\n")) == (1, [], 1)
        assert f"{path}: " in errors and message in errors


def test_a_bundle_just_under_the_limits_is_used(tmp_path):
    entry = "[" * 190 + f'"{"a" * 14_000_000}"' + ",0" * 200_000 + "]" * 190
    (tmp_path / "good.jpg").write_bytes(encode(RGB, "JPEG"))
    status, (report,), _ = screen("--model", with_card(tmp_path / "full.zip", entry), tmp_path / "good.jpg")
    assert (status, report["risk"]) == (0, Screener.load("skin").screen(tmp_path / "good.jpg").risk)


@pytest.mark.parametrize(
    ("kind", "size", "options"),
    [("JPEG", (12000, 9000), {}), ("PNG", (8320, 6240), {"compress_level": 1})],
    ids=["108-megapixel JPEG", "52-megapixel PNG"],
)
def test_a_very_large_photo_is_screened(tmp_path, kind, size, options):
    large = cv2.resize(RGB, size, interpolation=cv2.INTER_NEAREST)
    (tmp_path / "large").write_bytes(turned(large, kind, 3, **options))
    status, (report,), _ = screen(tmp_path / "large")
    small = Screener.load("skin").screen(RGB).measurements
    assert status == 0 and np.isclose(
        report["measurements"]["area_fraction"], small["area_fraction"], rtol=0.1
    )
