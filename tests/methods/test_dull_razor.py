"""DullRazor and the histogram stretch, on pictures whose right answer is known."""

import cv2
import numpy as np
import pytest
from skimage.exposure import rescale_intensity

from lesionscope.methods.sdp_rbm.dull_razor import dull_razor, find_hair
from lesionscope.methods.sdp_rbm.stretch import stretch_histogram

HAIR = (40, 30, 25)


def shaded_skin():
    rows, columns = np.mgrid[:160, :160]
    return (np.array([150, 110, 100]) + (0.3 * rows + 0.25 * columns)[..., None]).astype(np.uint8)


@pytest.mark.parametrize("seed", range(6))
def test_crossing_hairs_at_any_angle_give_way_to_the_skin_beneath(seed):
    skin, random = shaded_skin(), np.random.default_rng(seed)
    hairy = skin.copy()
    for angle in random.uniform(0, np.pi) + np.array([0, 1.1]):
        reach = 65 * np.array([np.cos(angle), np.sin(angle)])
        cv2.line(hairy, (80 - reach).astype(int), (80 + reach).astype(int), HAIR, int(random.integers(1, 4)))
    assert np.abs(dull_razor(hairy).astype(int) - skin).max() <= 3


def test_a_hair_along_the_edge_is_filled_from_one_side():
    hairy = shaded_skin()
    hairy[1:3] = HAIR
    assert np.abs(dull_razor(hairy).astype(int) - shaded_skin()).max() <= 3


def test_a_lesion_and_its_dots_are_not_hair():
    picture = cv2.circle(shaded_skin(), (60, 60), 35, HAIR, -1)
    for centre in ((120, 120), (135, 110), (110, 140)):
        cv2.circle(picture, centre, 2, HAIR, -1)
    assert not find_hair(picture).any()
    assert np.array_equal(dull_razor(picture), picture)


@pytest.mark.parametrize("seed", range(3))
def test_the_stretch_agrees_with_scikit_image(seed):
    picture = np.random.default_rng(seed).normal(120, 15, (40, 50, 3)).astype(np.uint8)
    ends = tuple(np.percentile(picture, [1, 99], method="inverted_cdf"))
    expected = rescale_intensity(picture.astype(float), ends, (0, 255))
    assert np.abs(stretch_histogram(picture) - expected).max() <= 0.5001


def test_a_flat_picture_is_not_stretched():
    assert (stretch_histogram(np.full((8, 8, 3), 90, np.uint8)) == 90).all()
