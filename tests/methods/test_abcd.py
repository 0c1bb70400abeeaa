"""The ABCD steps, against shapes whose measures are known and against scikit-image."""

import statistics

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from skimage.feature import graycomatrix, graycoprops

from lesionscope.features.shape import shape_measures
from lesionscope.methods.abcd import OFFSETS, measure_box, modified_deviation, texture_names
from lesionscope.methods.abcd.folding import fold_measures
from lesionscope.methods.abcd.light_map import correct_illumination, sample_light

TURN = np.linspace(0, 2 * np.pi, 360, endpoint=False)
SKIN = np.array([180, 140, 120])


def turned(points, degrees):
    moved = points @ (1, 1j) * np.exp(1j * np.radians(degrees))
    return np.column_stack([moved.real, moved.imag]) + 300


def ellipse(long, short):
    return np.column_stack([long * np.cos(TURN), short * np.sin(TURN)])


@given(st.integers(0, 17), st.floats(1, 4))
def test_an_ellipse_is_symmetric_and_as_oblong_as_its_axes(step, ratio):
    found = fold_measures(turned(ellipse(40 * ratio, 40), 10 * step))
    assert found["asymmetry"] < 0.5 and found["oblongness"] == pytest.approx(ratio, rel=0.02)


def test_a_rectangle_with_a_notch_is_asymmetric_by_the_notch():
    notched = np.array([(0, 0), (20, 0), (20, 30), (50, 30), (50, 0), (200, 0), (200, 100), (0, 100)], float)
    found = fold_measures(notched)
    assert found["asymmetry"] == pytest.approx(100 * 900 / 19100, abs=0.3)
    assert found["oblongness"] == pytest.approx(2)


@given(st.integers(0, 1000), st.floats(0.2, 20))
def test_folding_ignores_size_and_place(seed, scale):
    radii = 50 + np.random.default_rng(seed).normal(0, 5, 4) @ np.sin(np.outer([1, 2, 3, 5], TURN + seed))
    blob = np.column_stack([radii * np.cos(TURN), radii * np.sin(TURN)])
    assert fold_measures(blob * scale + 700)["asymmetry"] == pytest.approx(
        fold_measures(blob)["asymmetry"], abs=0.1
    )


def test_a_line_has_no_shape():
    assert fold_measures(np.array([(0.0, 0), (5, 5), (9, 9)])) == {}


def test_the_border_is_1_for_a_circle_and_4_over_pi_for_a_square():
    square = np.array([(0.0, 0), (50, 0), (50, 50), (0, 50)])
    borders = [shape_measures(shape)["border_irregularity"] for shape in (ellipse(50, 50), square)]
    assert borders == pytest.approx([1, 4 / np.pi], abs=0.001)


@given(arrays(np.uint8, st.tuples(st.integers(2, 9), st.integers(2, 9), st.just(3))))
def test_the_modified_deviation_is_the_deviation_of_the_rows_deviations(rgb):
    planes = rgb.transpose(2, 0, 1).tolist()
    expected = [statistics.stdev(statistics.stdev(row) for row in plane) for plane in planes]
    assert modified_deviation(rgb) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("offset", OFFSETS)
def test_the_offset_bank_agrees_with_scikit_image(offset):
    rgb = cv2.resize(np.random.default_rng(offset).integers(256, size=(8, 9, 3), dtype=np.uint8), (90, 70))
    levels, found = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY) // 32, measure_box(rgb, [offset])
    # scikit-image's angles run clockwise, and its distances along the diagonal itself.
    matrices = [
        graycomatrix(levels, [offset * np.sqrt(1 + step % 2)], [-step * np.pi / 4], 8) for step in range(4)
    ]
    expected = [
        graycoprops(m, name).item()
        for name in ("contrast", "correlation", "ASM", "homogeneity")
        for m in matrices
    ]
    assert [found[name] for name in texture_names(offset)] == pytest.approx(expected)


def test_a_box_smaller_than_the_offsets_is_still_measured():
    assert np.isfinite(list(measure_box(np.full((1, 5, 3), 90, np.uint8), OFFSETS).values())).all()


def test_curved_light_is_divided_out_and_the_lesion_stays_dark():
    mask = cv2.circle(np.zeros((224, 224), np.uint8), (112, 112), 50, 255, -1)
    even = np.where(mask[..., None], SKIN / 2, SKIN)
    y, x = np.indices((224, 224)) / 223 - 0.5
    light = 1 + 0.35 * x - 0.5 * (x * x + y * y)
    shaded = (even * light[..., None]).round().astype(np.uint8)
    gains = correct_illumination(shaded, mask) / even
    assert gains.std() < 0.015 and light.std() > 0.1
    assert gains.mean() == pytest.approx(light[mask == 0].mean(), abs=0.02)


def test_sampling_evens_out_texture_and_keeps_an_edge():
    clean = np.where(np.arange(32) < 16, 80.0, 200.0) * np.ones((32, 1))
    noisy = clean * np.random.default_rng(0).normal(1, 0.03, clean.shape)
    assert np.std(sample_light(noisy) / clean) < np.std(noisy / clean) / 2


def test_with_no_skin_in_view_the_light_is_left_alone():
    rgb = np.random.default_rng(0).integers(256, size=(64, 64, 3), dtype=np.uint8)
    assert np.array_equal(correct_illumination(rgb, np.full((64, 64), 255, np.uint8)), rgb)
