"""The fixed-point steps against float references. docs/pipeline.md states the same tolerances."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage import transform

from lesionscope.camera.drawings import draw
from lesionscope.imaging import colour_constancy, illumination
from lesionscope.imaging.grey_levels import quantise_grey
from lesionscope.imaging.hair import WIDEST_HAIR, remove_hair
from lesionscope.imaging.resize import resize

BT601 = np.array([0.299, 0.587, 0.114])
seeds = st.integers(0, 2**32 - 1)


def noise(seed, size=64):
    random = np.random.default_rng(seed)
    low = random.integers(0, 200, 3)
    return random.integers(low, random.integers(low + 1, 257), (size, size, 3)).astype(np.uint8)


def largest_gap(found, reference):
    assert found.dtype == np.uint8
    return np.abs(found.astype(float) - reference).max()


@given(seeds)
def test_colour_constancy_is_within_0_55_levels_of_float(seed):
    rgb = noise(seed)
    light = np.mean(rgb.astype(float) ** 6, axis=(0, 1)) ** (1 / 6)
    gains = np.clip(colour_constancy.REFERENCE_TONE / np.maximum(light, 1), *colour_constancy.GAIN_LIMITS)
    assert largest_gap(colour_constancy.correct_colour(rgb), np.minimum(rgb * gains, 255)) <= 0.55


@given(seeds, st.tuples(*[st.floats(0.75, 1.0)] * 3))
def test_colour_constancy_undoes_a_cast(seed, cast):
    rgb = draw("skin", seed, (96, 96)).rgb
    tinted = np.rint(rgb * cast).astype(np.uint8)
    assert largest_gap(colour_constancy.correct_colour(tinted), colour_constancy.correct_colour(rgb)) <= 3


@given(seeds, st.floats(-0.5, 0.5), st.floats(-0.5, 0.5))
def test_flattening_is_within_4_levels_of_float_and_keeps_the_lesion_dark(seed, slope_x, slope_y):
    size, cells = 224, illumination.CELLS
    drawing = draw("skin", seed, (size, size))
    y, x = np.indices((size, size)) / size - 0.5
    rgb = np.clip(drawing.rgb * 0.8 * (1 + slope_x * x + slope_y * y)[..., None], 0, 255).astype(np.uint8)

    def blocks(plane):
        return plane.reshape(cells, size // cells, cells, size // cells).mean(axis=(1, 3)).ravel()

    terms = np.column_stack([np.ones(cells**2), blocks(y), blocks(x)])
    around = blocks(drawing.mask) == 0
    plane = np.linalg.lstsq(terms[around], blocks(rgb @ BT601)[around], rcond=None)[0]
    gains = np.clip(plane[0] / (terms @ plane), *illumination.GAIN_LIMITS).reshape(cells, cells)
    reference = np.minimum(rgb * transform.resize(gains, (size, size), order=1, mode="edge")[..., None], 255)

    flat = illumination.flatten_illumination(rgb, drawing.mask)
    assert largest_gap(flat, reference) <= 4
    assert abs(flat[:, :30].mean() - flat[:, -30:].mean()) < 8
    assert flat[drawing.mask > 0].mean() < 0.8 * flat[drawing.mask == 0].mean()


def test_flattening_leaves_a_picture_with_no_surrounding_skin():
    rgb = noise(1)
    assert np.array_equal(illumination.flatten_illumination(rgb, np.full((64, 64), 255, np.uint8)), rgb)


@given(seeds, st.integers(2, 256))
def test_grey_levels_are_within_0_51_grey_values_of_float(seed, levels):
    rgb = noise(seed)
    lowest, highest = (np.floor(np.floor(rgb @ BT601 + shift) * levels / 256) for shift in (0.49, 0.51))
    found = quantise_grey(rgb, levels)
    assert ((lowest <= found) & (found <= highest)).all()


@pytest.mark.parametrize("levels", [1, 257])
def test_impossible_level_counts_are_refused(levels):
    with pytest.raises(ValueError, match="from 2 to 256"):
        quantise_grey(noise(0), levels)


@given(seeds, st.integers(1, 3))
def test_hair_is_replaced_by_exactly_the_float_closing_and_the_rest_is_kept(seed, thickness):
    random = np.random.default_rng(seed)
    clean = draw("skin", seed, (224, 224)).rgb
    strands = np.zeros((224, 224), np.uint8)
    for start in (15, 190):
        cv2.line(strands, (start, 0), (start + int(random.integers(-10, 20)), 223), 255, thickness)
    hairy = np.where(strands[..., None] > 0, np.uint8(30), clean)
    shaved = remove_hair(hairy)
    closing = ndimage.grey_closing(hairy.astype(float), (WIDEST_HAIR, WIDEST_HAIR, 1), mode="nearest")
    assert np.array_equal(shaved[strands > 0], closing[strands > 0])
    assert np.abs(shaved.astype(int) - clean)[strands > 0].mean() < 12
    far_from_hair = cv2.dilate(strands, np.ones((11, 11), np.uint8)) == 0
    assert np.array_equal(shaved[far_from_hair], clean[far_from_hair])


def test_dark_dots_are_not_taken_for_hair():
    rgb = np.full((224, 224, 3), 190, np.uint8)
    for x in range(20, 200, 15):
        cv2.circle(rgb, (x, x), 2, (40, 30, 30), -1)
    assert np.array_equal(remove_hair(rgb), rgb)


@given(seeds, st.sampled_from([(300, 225), (640, 480), (1152, 648)]))
def test_resizing_is_on_average_within_1_5_levels_of_an_area_mean(seed, size):
    rgb = draw("skin", seed, size).rgb
    reference = cv2.resize(rgb.astype(np.float32), (224, 224), interpolation=cv2.INTER_AREA)
    assert np.abs(resize(rgb, 224, 224) - reference).mean() <= 1.5
