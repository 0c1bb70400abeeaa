import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lesionscope.features.colour import colour_statistics
from lesionscope.features.shape import shape_measures
from lesionscope.imaging.crop import Box
from lesionscope.segmentation.outline import fill_outline, trace_outlines

ANGLES = np.linspace(0, 2 * np.pi, 200, endpoint=False)
CIRCLE = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])


@given(st.integers(0, 2**32 - 1))
def test_colour_statistics_equal_numpy(seed):
    random = np.random.default_rng(seed)
    rgb, inside = random.integers(0, 256, (30, 40, 3), np.uint8), random.random((30, 40)) < 0.4
    found = colour_statistics(rgb, inside.astype(np.uint8) * 255)
    for plane, channel in zip(rgb.transpose(2, 0, 1), ("red", "green", "blue"), strict=True):
        assert found[f"{channel}_mean"] == pytest.approx(plane[inside].mean())
        assert found[f"{channel}_deviation"] == pytest.approx(plane[inside].std())
        assert found[f"{channel}_median"] == np.quantile(plane[inside], 0.5, method="lower")
        assert found[f"{channel}_vs_surround"] == pytest.approx(plane[inside].mean() - plane[~inside].mean())


@given(st.floats(0, np.pi), st.floats(5, 900))
def test_known_shapes_at_any_size_and_angle(angle, scale):
    turn = scale * np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    circle, ellipse = shape_measures(CIRCLE @ turn), shape_measures(CIRCLE * (2, 1) @ turn + 300)
    assert circle["border_irregularity"] == pytest.approx(1, abs=0.01)
    assert ellipse["oblongness"] == pytest.approx(2, abs=0.01)
    assert ellipse["diameter_px"] == pytest.approx(4 * scale, rel=0.001)
    assert max(circle["asymmetry"], ellipse["asymmetry"]) < 0.02
    # A triangle folds exactly on its own axis, and across it leaves a third uncovered.
    triangle = shape_measures(np.array([[-1, 0], [1, 0], [0, 5]]) @ turn)
    assert triangle["asymmetry"] == pytest.approx(1 / 6, abs=0.025)
    corner = shape_measures(np.array([[0, 0], [2, 0], [2, 1], [1, 1], [1, 2], [0, 2]]) @ turn)
    assert corner["solidity"] == pytest.approx(3 / 3.5, abs=0.001)
    assert corner["border_irregularity"] == pytest.approx(64 / (12 * np.pi), abs=0.001)


def test_a_line_has_no_shape():
    assert shape_measures(np.array([[0.0, 0], [1, 1], [2, 2]])) == {}


def test_a_traced_disc_is_round_and_lands_where_its_box_is():
    y, x = np.indices((160, 160))
    disc = (np.hypot(x - 79.5, y - 79.5) < 50).astype(np.uint8) * 255
    assert shape_measures(trace_outlines(disc)[0])["border_irregularity"] < 1.02
    (outline,) = trace_outlines(disc, Box(0.5, 0, 1, 0.5))
    refilled = fill_outline(outline, (320, 320))[:160, 160:]
    assert (refilled & disc).sum() / (refilled | disc).sum() > 0.97


def test_every_region_is_outlined_and_the_largest_comes_first():
    mask = np.zeros((160, 160), np.uint8)
    mask[70:90, 70:90] = mask[:32, :32] = 255
    assert [outline.mean() for outline in trace_outlines(mask)] == pytest.approx([0.1, 0.5], abs=0.02)
