"""No ordinary scene clears a drawn cancer. tests/benchmarks/cleared_cancers.py does this with real ones."""

from functools import cache

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import scenes
from lesionscope import Screener
from lesionscope.camera.drawings import draw
from lesionscope.imaging.quality import sharpness
from lesionscope.segmentation.outline import edge_contact, split_at_necks, trace_outlines

load = cache(Screener.load)
SPOT_SITES = ("skin", "dermoscopy")
HARMLESS_SEEDS = {"skin": (1, 4, 5), "dermoscopy": (1, 2, 4), "tongue": ()}


@cache
def lesion(site, seed, suspicious):
    drawing = draw(site, seed, suspicious=suspicious)
    mask = drawing.mask if site in SPOT_SITES else np.full_like(drawing.mask, 255)
    result = load(site).screen(drawing.rgb)
    assert result.outcome == ("refer" if suspicious else "no_warning_signs")
    return scenes.Lesion(drawing.rgb, mask, result.crop.longer_side((640, 480)))


def cancer(site="skin"):
    return lesion(site, 3, True)


def moles(site="skin"):
    return [lesion(site, seed, False) for seed in HARMLESS_SEEDS[site]]


def screened(scene, *arguments, **options):
    return load("skin").screen(scene(*arguments, **options))


@pytest.mark.parametrize(
    ("site", "name"),
    [(site, name) for site in SPOT_SITES for name in scenes.SPOTS | scenes.ANY_SITE]
    + [("tongue", name) for name in scenes.MOUTHS | scenes.ANY_SITE],
)
def test_a_cancer_is_not_cleared(site, name):
    scene = ((scenes.SPOTS if site in SPOT_SITES else scenes.MOUTHS) | scenes.ANY_SITE)[name]
    frame = scene(cancer(site), moles(site), np.random.default_rng(0))
    assert load(site).screen(frame).outcome != "no_warning_signs"


def test_the_result_is_the_gravest_spots_and_lists_the_others():
    frame = scenes.among(cancer(), moles(), np.random.default_rng(0), [(0, 0, 1.3)], own=(2.6, 0))
    result = load("skin").screen(frame)
    gravest, other = result.to_dict()["spots"]
    assert result.cause == "high_risk" and gravest["risk"] == result.risk > other["risk"]
    assert abs(np.mean(result.outline, axis=0)[0] - 0.5) > 0.25
    assert np.mean(other["outline"], axis=0) == pytest.approx((0.5, 0.5), abs=0.05)
    assert load("skin").hint(frame) == "several_spots"


@pytest.mark.parametrize(("size", "spots"), [(1, 2), (0.6, 2), (0.25, 1)])
def test_harmless_moles_are_cleared_together_and_a_speck_is_passed_over(size, spots):
    one, *others = moles()
    result = screened(scenes.among, one, others, np.random.default_rng(0), [(2.4, 0.3, size)])
    assert (result.outcome, len(result.spots)) == ("no_warning_signs", spots)


@pytest.mark.parametrize(
    ("middle", "outcome", "cause"), [(False, "retake", "several_spots"), (True, "refer", "high_risk")]
)
def test_a_spot_that_cannot_be_assessed_stops_a_clearing_and_not_a_referral(middle, outcome, cause):
    random, it = np.random.default_rng(0), cancer() if middle else moles()[0]
    frame = scenes.place(scenes.among(it, [], random, []), cancer(), (-30, 360), 260, it.tone)
    result = load("skin").screen(frame)
    assert (result.outcome, result.cause) == (outcome, cause)


def test_more_spots_than_can_be_assessed_ask_for_a_closer_photo():
    places = [(-3.4, 1, 1), (-1.9, -1.3, 0.9), (1.8, 1.4, 0.8), (3.5, -0.9, 1), (-1.5, 1.6, 0.7)]
    result = screened(scenes.among, moles()[0], [moles()[0]] * 5, np.random.default_rng(0), places, width=120)
    assert (result.outcome, result.cause) == ("retake", "several_spots")


def test_each_way_of_missing_the_spot_gets_its_own_advice():
    assert load("skin").screen(cancer().rgb[:, : round(cancer().centre[0])]).cause == "cut_off"
    assert screened(scenes.far, cancer(), np.random.default_rng(0), 20).cause == "too_far"


def test_a_spot_that_the_edge_cuts_at_all_has_no_diameter():
    whole, across = load("skin").screen(cancer().rgb), 2 * np.sqrt(np.count_nonzero(cancer().mask) / np.pi)
    _, top, _, down = cv2.boundingRect(whole.mask())
    zoomed = load("skin").screen(cancer().rgb[top + 15 : top + down - 15])
    assert across < whole.measurements["diameter_px"] < cancer().width
    assert zoomed.risk is not None and "diameter_px" not in zoomed.measurements


@given(st.integers(0, 3), st.integers(25, 70), st.floats(0.5, 0.7))
def test_a_disc_is_largely_beyond_any_edge_from_half_its_width(turns, radius, share):
    def contact(x):
        mask = cv2.circle(np.zeros((160, 160), np.uint8), (round(x), 80), radius, 255, -1)
        (outline,) = trace_outlines(np.ascontiguousarray(np.rot90(mask, turns)))
        return edge_contact(outline, (800, 800))

    assert contact(radius * (1 - 2 * share)) == (True, True, False)
    assert contact(80) == (False, False, False)


@pytest.mark.parametrize(("apart", "lobes"), [(20, 1), (56, 2)])
def test_discs_are_told_apart_only_where_a_narrow_neck_joins_them(apart, lobes):
    mask = np.zeros((160, 160), np.uint8)
    for x in (50, 50 + apart):
        cv2.circle(mask, (x, 80), 29, 255, -1)
    (outline,) = trace_outlines(mask)
    assert len(split_at_necks(outline, (800, 800))) == lobes


@given(st.floats(0, 180), st.integers(0, 4))
def test_a_shake_is_seen_in_any_direction_and_under_noise(degrees, noise):
    sharp = scenes.Lesion(draw("skin", 3, (224, 224), True).rgb, None, 224)
    random, least = np.random.default_rng(0), load("skin").manifest.pipeline.min_sharpness
    assert sharpness(scenes.noisy(sharp.rgb, random, noise)) > least
    assert sharpness(scenes.noisy(scenes.shaken(sharp, 18, degrees), random, noise)) < least
