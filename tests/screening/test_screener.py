from concurrent.futures import ThreadPoolExecutor
from functools import cache

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from lesionscope import LesionscopeError, Screener
from lesionscope.camera.drawings import draw
from lesionscope.sites import SITES

load = cache(Screener.load)
every_site = pytest.mark.parametrize("site", SITES)


def jaccard(first, second):
    return (first & second).sum() / (first | second).sum()


@every_site
@pytest.mark.parametrize("suspicious", [False, True])
def test_a_result_is_whole_and_consistent(site, suspicious):
    drawing = draw(site, 3, suspicious=suspicious)
    result = load(site).screen(drawing.rgb)
    assert result.outcome == "refer" or not suspicious
    assert tuple(result.probabilities) == SITES[site].classes and result.label in SITES[site].classes
    assert sum(result.probabilities.values()) == pytest.approx(1)
    assert sum(result.probabilities[name] for name in SITES[site].refer_classes) == pytest.approx(result.risk)
    assert {"glcm_contrast", "red_mean", "asymmetry", "area_fraction"} <= set(result.measurements)
    assert jaccard(result.mask(), drawing.mask) > 0.7
    assert result.heat_map().shape == (7, 7) and result.heat_map().max() == 1


@every_site
@pytest.mark.parametrize(
    ("spoil", "causes"),
    [
        (np.zeros_like, ["too_dark"]),
        (lambda rgb: rgb // 8, ["too_dark"]),
        (lambda rgb: np.full_like(rgb, 255), ["too_bright"]),
        (lambda rgb: np.full_like(rgb, (200, 160, 140)), ["blank"]),
        (lambda rgb: rgb[..., [1, 1, 1]], ["greyscale"]),
        (lambda rgb: rgb[::8, ::8], ["too_small"]),
        (lambda rgb: cv2.GaussianBlur(rgb, (0, 0), 12), ["blurred"]),
        (lambda rgb: cv2.blur(rgb, (60, 1)), ["blurred"]),
        (
            lambda rgb: np.random.default_rng(0).integers(0, 256, rgb.shape, np.uint8),
            ["not_skin", "not_a_mouth"],
        ),
    ],
)
def test_a_spoilt_frame_gets_a_retake_with_its_cause_and_no_risk(site, spoil, causes):
    frame = spoil(draw(site, 1).rgb)
    result = load(site).screen(frame)
    assert result.outcome == "retake" and result.cause in causes
    assert result.risk is result.label is result.probabilities is None
    assert load(site).hint(frame) == result.cause


@every_site
def test_glare_on_the_subject_gets_a_retake(site):
    rgb = draw(site, 1).rgb
    radius = {"skin": 42, "dermoscopy": 62, "tongue": 90}[site]
    assert load(site).screen(cv2.circle(rgb, (320, 240), radius, (255, 255, 255), -1)).outcome == "retake"


@pytest.mark.parametrize(
    ("site", "shown", "cause"), [("skin", "tongue", "is_a_mouth"), ("tongue", "skin", "not_a_mouth")]
)
def test_the_wrong_site_gets_a_retake(site, shown, cause):
    assert load(site).screen(draw(shown, 1).rgb).cause == cause


@pytest.mark.parametrize("site", ["skin", "dermoscopy"])
def test_a_spot_that_was_not_found_is_never_cleared(site, monkeypatch):
    monkeypatch.setattr("lesionscope.segmentation.locator.trace_outlines", lambda mask, box: [])
    result = load(site).screen(draw(site, 3).rgb)
    assert (result.outcome, result.cause) == ("retake", "no_lesion")


def test_a_mouth_with_no_tongue_outline_is_still_screened(monkeypatch):
    monkeypatch.setattr("lesionscope.segmentation.locator.trace_outlines", lambda mask, box: [])
    assert load("tongue").screen(draw("tongue", 3, suspicious=True).rgb).cause == "high_risk"


def test_a_warning_sign_refers_even_without_a_usable_photo():
    result = load("skin").screen(np.zeros((300, 300, 3), np.uint8), answers={"bleeds": "yes"})
    assert (result.outcome, result.risk, result.urgent) == ("refer", None, False)
    assert load("skin").decide(None, {"neck_lump": "yes"}).urgent


def test_a_small_lesion_in_a_camera_frame_is_outlined_from_the_full_pixels():
    drawing = draw("skin", 2, (360, 360), suspicious=True)
    margins = ((400, 536), (1100, 844))
    skin = np.pad(drawing.rgb[:70], ((0, 1226), (0, 1944), (0, 0)), "symmetric")
    opacity = cv2.GaussianBlur(np.pad(np.ones((280, 280), np.float32), np.add(margins, 40)), (0, 0), 12)
    frame = cv2.blendLinear(np.pad(drawing.rgb, (*margins, (0, 0)), "edge"), skin, opacity, 1 - opacity)
    result = load("skin").screen(frame)
    assert result.outcome == "refer" and result.crop.width < 0.2
    assert jaccard(result.mask(), np.pad(drawing.mask, margins)) > 0.7


@every_site
def test_a_file_and_its_pixels_give_the_same_result(site, tmp_path):
    rgb = draw(site, 5).rgb
    Image.fromarray(rgb).save(tmp_path / "a photo é.png")
    assert load(site).screen(str(tmp_path / "a photo é.png")).risk == load(site).screen(rgb).risk


def test_threads_sharing_a_screener_each_get_their_own_result():
    frames = [draw("skin", seed, (320, 240), bool(seed % 2)).rgb for seed in range(24)]
    with ThreadPoolExecutor(6) as pool:
        together = [result.risk for result in pool.map(load("skin").screen, frames)]
    assert together == [load("skin").screen(frame).risk for frame in frames]


@every_site
@settings(max_examples=25)
@given(width=st.integers(1, 700), height=st.integers(1, 700), seed=st.integers(0, 999))
def test_any_part_of_a_picture_gets_an_outcome_and_finite_numbers(site, width, height, seed):
    result = load(site).screen(cv2.resize(draw(site, seed, (200, 200)).rgb[seed % 150 :], (width, height)))
    assert (result.outcome == "retake") == (result.risk is None)
    assert np.isfinite(list(result.measurements.values())).all()
    assert result.mask().shape == (height, width)


@pytest.mark.parametrize("array", [np.zeros((200, 200, 3)), np.zeros((200, 200), np.uint8), None])
def test_an_array_of_the_wrong_kind_is_refused(array):
    with pytest.raises(LesionscopeError, match="uint8 RGB array"):
        load("skin").screen(array)


def test_an_unknown_site_is_refused():
    with pytest.raises(LesionscopeError, match="choose from skin, dermoscopy, tongue"):
        Screener.load("eye")
