import cv2
import numpy as np
import pytest
from scipy.ndimage import correlate
from skimage.feature import graycomatrix, graycoprops
from skimage.filters import gabor_kernel

from lesionscope.methods.firefly_cnn import gabor
from lesionscope.methods.firefly_cnn.suspect_areas import HEIGHT, WIDTH, search_region, suspect_areas
from lesionscope.methods.firefly_cnn.suspect_measures import suspect_measures

OUTLINE = np.array([(0.2, 0.1), (0.8, 0.1), (0.8, 0.9), (0.2, 0.9)])
WHITE, RED = (235, 225, 200), (170, 30, 40)


def tongue_with(*spots):
    """Pink, grainy and lit from the left, with discs of (centre, radius, colour)."""
    rgb = np.full((HEIGHT, WIDTH, 3), (205, 115, 125), np.uint8)
    for spot in spots:
        cv2.circle(rgb, *spot, -1)
    grain = np.random.default_rng(0).normal(0, 4, rgb.shape)
    return gabor.gabor_filter(
        (rgb * np.linspace(1, 0.85, WIDTH)[:, None] + grain).clip(0, 255).astype(np.uint8)
    )


def test_gabor_filtering_is_the_mean_response_of_scikit_images_bank():
    rgb = np.random.default_rng(0).integers(0, 256, (40, 50, 3), np.uint8)
    bank = [
        gabor_kernel(1 / gabor.WAVELENGTH, angle, sigma_x=gabor.SIGMA, sigma_y=gabor.SIGMA, n_stds=5).real
        for angle in np.radians([0, 45, 90, 135])
    ]
    responses = sum(correlate(rgb.astype(float), kernel[..., None], mode="mirror") for kernel in bank)
    assert gabor.gabor_filter(rgb) == pytest.approx(responses / sum(map(np.sum, bank)), abs=0.6)


def test_a_white_and_a_red_patch_are_marked_and_measured():
    picture = tongue_with(((100, 70), 16, WHITE), ((170, 130), 12, RED))
    areas = suspect_areas(picture, search_region(OUTLINE))
    assert {areas[70, 100], areas[130, 170]} == {1, 2}
    measured = suspect_measures(picture, areas)
    assert measured["suspect_patches"] == 2
    sizes = sorted([measured["suspect_first_area_px"], measured["suspect_second_area_px"]])
    assert sizes == pytest.approx([np.pi * 12**2, np.pi * 16**2], rel=0.25)


@pytest.mark.parametrize(
    "spots",
    [[], [((20, 100), 16, WHITE)], [((140, 100), 2, (255, 255, 255))]],
    ids=["even", "outside the tongue", "a glint"],
)
def test_nothing_is_marked(spots):
    assert not suspect_areas(tongue_with(*spots), search_region(OUTLINE)).any()


@pytest.mark.parametrize("outline", [None, OUTLINE / 20], ids=["none", "tiny"])
def test_without_a_usable_outline_the_middle_is_searched(outline):
    assert suspect_areas(tongue_with(((140, 100), 16, WHITE)), search_region(outline))[100, 140] == 1


def test_measurements_match_their_definitions():
    picture = np.random.default_rng(0).integers(0, 256, (30, 40, 3), np.uint8)
    areas = np.zeros((30, 40), np.uint8)
    areas[5:25, 10:30] = 1
    kept = picture * areas[..., None]
    levels = cv2.cvtColor(kept, cv2.COLOR_RGB2GRAY) // 32
    matrix = graycomatrix(levels, [1], [0], 8)
    expected = {
        "mse": np.square(picture - kept.astype(float)).mean(),
        "autocorrelation": ((levels[:, :-1] + 1.0) * (levels[:, 1:] + 1)).mean(),
        "contrast": graycoprops(matrix, "contrast").item(),
        "energy": graycoprops(matrix, "ASM").item(),
        "entropy": graycoprops(matrix, "entropy").item(),
    }
    measured = suspect_measures(picture, areas)
    assert {name: measured[f"suspect_{name}"] for name in expected} == pytest.approx(expected)
