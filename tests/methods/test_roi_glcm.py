"""The region of interest and the eleven features, against scikit-image and known shapes."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.ndimage import convolve
from skimage.feature import graycomatrix, graycoprops
from skimage.filters import butterworth

from lesionscope.methods.roi_glcm.frame_texture import NAMES, frame_texture
from lesionscope.methods.roi_glcm.otsu_roi import enhance, find_roi, high_pass

greys = arrays(np.uint8, st.tuples(st.integers(2, 24), st.integers(2, 24)))


def overlap(found, truth):
    return np.count_nonzero(found & truth) / np.count_nonzero(found | truth)


def lesion_on_skin():
    truth = cv2.ellipse(np.zeros((512, 512), np.uint8), (270, 240), (110, 70), 30, 0, 360, 255, -1)
    noise = np.random.default_rng(0).normal(0, 5, truth.shape)
    return (np.where(truth, 110, 190) + noise).astype(np.uint8), truth


def test_enhancing_is_convolving_with_the_papers_kernel():
    rgb = np.random.default_rng(0).integers(256, size=(20, 30, 3), dtype=np.uint8)
    convolved = convolve(rgb.astype(float), np.pad([[1.5]], 1)[..., None]).clip(0, 255)
    assert enhance(rgb) == pytest.approx(convolved @ (0.299, 0.587, 0.114), abs=1.1)


@pytest.mark.parametrize(("cut_off", "order"), [(0.5, 1), (4, 2), (12, 4)])
def test_the_high_pass_agrees_with_scikit_image(cut_off, order):
    grey = np.random.default_rng(1).integers(256, size=(64, 64), dtype=np.uint8)
    expected = butterworth(grey.astype(float), cut_off / 64, high_pass=True, order=order)
    assert high_pass(grey, cut_off, order) == pytest.approx(expected, abs=0.01)


def test_the_region_is_the_largest_dark_patch_without_hair_specks_or_holes():
    grey, truth = lesion_on_skin()
    cv2.line(grey, (20, 30), (490, 470), 60, 3)
    cv2.circle(grey, (80, 420), 25, 110, -1)
    cv2.circle(grey, (290, 220), 20, 190, -1)
    roi = find_roi(grey, 0.5, 2)
    assert overlap(roi, truth) > 0.96
    assert (roi[220, 290], roi[420, 80], roi[442, 460]) == (255, 0, 0)


def test_a_higher_cut_off_sees_past_a_shadow():
    grey, truth = lesion_on_skin()
    shaded = (grey + 55 * np.sin(np.linspace(0, 2 * np.pi, 512))[:, None]).clip(0, 255).astype(np.uint8)
    assert overlap(find_roi(shaded, 1.5, 4), truth) > 0.85 > overlap(find_roi(shaded, 0.01, 4), truth)


@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_flat_frame_has_no_region(level):
    assert not find_roi(np.full((512, 512), level, np.uint8), 1, 1).any()


@given(greys)
def test_the_features_agree_with_scikit_image_and_numpy(grey):
    matrix, shares = graycomatrix(grey // 32, [1], [0], 8, symmetric=True, normed=True), grey / 255
    p, (i, j) = matrix[:, :, 0, 0], np.indices((8, 8))
    expected = {name: graycoprops(matrix, name).item() for name in ("contrast", "correlation", "homogeneity")}
    expected |= {
        "energy": graycoprops(matrix, "ASM").item(),
        "entropy": -np.sum(p[p > 0] * np.log2(p[p > 0])),
        "idm": np.sum(p * 64 / (64 + (i - j) ** 2)),
        "mean": shares.mean(),
        "deviation": shares.std(),
        "rms": np.sqrt(np.mean(shares**2)),
        "variance": shares.var(),
        "smoothness": shares.var() / (1 + shares.var()),
    }
    assert frame_texture(grey) == pytest.approx(expected, abs=1e-6) and set(expected) == set(NAMES)


def test_a_plain_white_region_gives_the_figures_that_the_paper_prints():
    region = cv2.circle(np.zeros((512, 512), np.uint8), (256, 256), 131, 255, -1)
    found = frame_texture(region)
    assert [found["mean"], found["deviation"]] == pytest.approx([0.205, 0.404], abs=0.002)
    assert found["entropy"] == pytest.approx(0.733, abs=0.03)  # pairs across the edge add a little
