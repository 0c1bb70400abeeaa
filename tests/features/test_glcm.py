import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.feature import graycomatrix, graycoprops

from lesionscope.features.glcm import glcm, glcm_properties

DIRECTIONS = [(y, x) for y in (-1, 0, 1) for x in (-1, 0, 1) if y or x]
any_offsets = st.lists(st.tuples(st.integers(-12, 12), st.integers(-12, 12)), min_size=1, max_size=5)
one_distance = st.builds(
    lambda directions, distance: [(y * distance, x * distance) for y, x in directions],
    st.lists(st.sampled_from(DIRECTIONS), min_size=3, max_size=8),
    st.integers(0, 4),
)
offsets = st.one_of(any_offsets, one_distance)


@st.composite
def images(draw, most_levels=256):
    levels = draw(st.one_of(st.sampled_from([2, 3, 4, 8, most_levels]), st.integers(2, most_levels)))
    random = np.random.default_rng(draw(st.integers(0, 2**32 - 1)))
    shape = draw(st.tuples(st.integers(1, 90), st.integers(1, 90)))
    return random.integers(0, levels, shape).astype(np.uint8), levels, random.random(shape) < 0.6


def reference(image, offset, levels, symmetric=False):
    return graycomatrix(image, [np.hypot(*offset)], [np.arctan2(*offset)], levels, symmetric)


@given(images(), offsets, st.booleans())
def test_counts_equal_scikit_image(case, offsets, symmetric):
    image, levels, _ = case
    for counts, offset in zip(glcm(image, offsets, levels, symmetric=symmetric), offsets, strict=True):
        assert np.array_equal(counts, reference(image, offset, levels, symmetric)[:, :, 0, 0])


@given(images(), offsets)
def test_masked_counts_equal_scikit_image_with_the_outside_as_an_extra_level(case, offsets):
    image, levels, mask = case
    marked = np.where(mask, image.astype(np.uint16), levels)
    for counts, offset in zip(glcm(image, offsets, levels, mask), offsets, strict=True):
        assert np.array_equal(counts, reference(marked, offset, levels + 1)[:levels, :levels, 0, 0])


@pytest.mark.parametrize("levels", [2, 8, 15, 16, 32, 35, 36, 85, 255, 256])
def test_a_large_picture_is_counted_as_exactly_as_a_small_one(levels):
    random = np.random.default_rng(levels)
    image = random.integers(0, levels, (601, 607)).astype(np.uint8)
    mask, four = random.random(image.shape) < 0.8, [(0, 2), (-2, 2), (2, 0), (2, 2)]
    marked = np.where(mask, image.astype(np.uint16), levels)
    for counts, offset in zip(glcm(image, four, levels, mask), four, strict=True):
        assert np.array_equal(counts, reference(marked, offset, levels + 1)[:levels, :levels, 0, 0])


@given(images(64), st.booleans())
def test_properties_equal_scikit_image(case, symmetric):
    image, levels, _ = case
    found = glcm_properties(glcm(image, [(1, -1)], levels, symmetric=symmetric))
    matrix = reference(image, (1, -1), levels, symmetric)
    for name, values in found.items():
        assert values[0] == pytest.approx(
            graycoprops(matrix, {"energy": "ASM"}.get(name, name))[0, 0], abs=1e-6
        )


def test_counts_past_the_exact_range_of_float32_stay_exact():
    assert glcm(np.zeros((4201, 4202), np.uint8), [(0, 1)], 8)[0, 0, 0] == 4201 * 4201


@pytest.mark.parametrize(
    ("image", "mask", "message"),
    [
        (np.zeros((4, 4)), None, "2-D uint8"),
        (np.full((4, 4), 8, np.uint8), None, "quantise it to 8 levels"),
        (np.zeros((4, 4), np.uint8), np.ones((4, 5)), "mask's shape"),
    ],
)
def test_bad_input_is_refused(image, mask, message):
    with pytest.raises(ValueError, match=message):
        glcm(image, [(0, 1)], 8, mask)
