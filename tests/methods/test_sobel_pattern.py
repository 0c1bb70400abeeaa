"""Sobel directional patterns, against OpenCV, SciPy and their definition."""

import cv2
import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from scipy.special import binom

from lesionscope.methods.sdp_rbm.sobel_pattern import (
    BINS,
    LENGTH,
    PAIRS,
    colour_spaces,
    fractional_masks,
    maximum_responses,
    sobel_pattern,
)


def noise(seed, shape=(30, 36)):
    return np.random.default_rng(seed).integers(0, 256, (*shape, 3), np.uint8)


@pytest.mark.parametrize("seed", range(3))
def test_order_one_is_opencvs_sobel(seed):
    picture = noise(seed)
    for (_, neighbours), response in zip(PAIRS, maximum_responses(picture, 1), strict=True):
        along = [cv2.Sobel(picture[..., neighbours], cv2.CV_32F, *axis) for axis in ((1, 0), (0, 1))]
        assert np.array_equal(response, np.abs(along).max(axis=0))


@pytest.mark.parametrize("alpha", [0.1, 0.5, 0.9])
def test_a_response_is_the_grunwald_letnikov_sum_over_a_mixed_window(alpha):
    picture = noise(0, (3, 3))
    coefficients = [(-1) ** j * binom(alpha, j) for j in range(3)]
    for (centre, neighbours), response in zip(PAIRS, maximum_responses(picture, alpha), strict=True):
        window = picture[..., neighbours].astype(float)
        window[1, 1] = picture[1, 1, centre]
        lines = [[1, 2, 1] @ np.rot90(window, turns) for turns in range(4)]
        sums = [sum(coefficients[j] * line[x - j] for x in (1, 2) for j in range(x + 1)) for line in lines]
        assert response[1, 1] == pytest.approx(max(sums), abs=1e-2)


@pytest.mark.parametrize("alpha", [0, -1, 1.1, float("nan")])
def test_an_order_out_of_range_is_refused(alpha):
    with pytest.raises(ValueError, match="alpha"):
        fractional_masks(alpha)


def test_the_histograms_count_a_difference_of_gaussians_inside_the_mask():
    picture, mask = cv2.blur(noise(1), (3, 3)), (noise(2)[..., 0] > 80).astype(np.uint8) * 255
    found = sobel_pattern(picture, mask, 0.5).reshape(3, len(PAIRS), 3, 3, BINS)
    edges = [-np.inf, -81, -27, -9, -3, -1, 0, 1, 3, 9, 27, 81, np.inf]
    for pair, response in enumerate(maximum_responses(picture, 0.5)):
        narrow, wide = (gaussian_filter(response, sigma, mode="mirror", truncate=2) for sigma in (1, 2))
        cell = np.s_[10:20, 24:36]
        counts, _ = np.histogram((narrow - wide)[cell][mask[cell] > 0], edges)
        assert found[1, pair, 1, 2] * 120 == pytest.approx(counts, abs=1.01)


def test_hue_has_no_seam_among_reds():
    hues = colour_spaces(np.array([[[200, 100, 104], [200, 104, 100]]], np.uint8))[0][0, :, 0]
    assert np.ptp(hues) < 6


@pytest.mark.parametrize("shape", [(1, 1), (2, 40), (7, 5)])
def test_a_tiny_lesion_gives_a_whole_pattern(shape):
    pattern = sobel_pattern(noise(3, shape), np.full(shape, 255, np.uint8), 0.3)
    assert pattern.shape == (LENGTH,)
    assert set(pattern.reshape(-1, BINS).sum(axis=1).round(4).tolist()) <= {0, 1}
