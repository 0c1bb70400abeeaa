"""What refers a photo: the thresholds, the second stage, and an older bundle's flips."""

from copy import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lesionscope import Screener
from lesionscope.camera.drawings import draw
from lesionscope.models import scoring
from lesionscope.models.bundle import find_bundle, read_bundle
from lesionscope.models.classifier import Classifier
from lesionscope.models.manifest import FlipAugmentation

BUNDLE = read_bundle(find_bundle("skin", None))
SETTINGS = BUNDLE.manifest.classifier
PICTURE = draw("skin", 5, (224, 224)).rgb
EVERY_FLIP = ("left_right", "top_bottom", "both")


def risks_of_each_flip(**settings):
    classifier = Classifier(
        BUNDLE.files, replace(SETTINGS, melanoma_threshold=None, second_stage=None, **settings)
    )
    views = (PICTURE, PICTURE[::-1], PICTURE[:, ::-1], PICTURE[::-1, ::-1])
    return [classifier.classify(np.ascontiguousarray(view), {}).risk for view in views]


def test_a_photo_near_the_threshold_gets_one_risk_whichever_way_up_it_is():
    single = risks_of_each_flip()
    averaged = risks_of_each_flip(threshold=single[0], close_calls=FlipAugmentation(EVERY_FLIP, margin=6))
    assert averaged == pytest.approx([averaged[0]] * 4)
    assert min(single) < averaged[0] < max(single)


def test_a_photo_far_from_the_threshold_is_scored_once():
    flips = FlipAugmentation(EVERY_FLIP, margin=2)
    assert risks_of_each_flip(threshold=1e-9, close_calls=flips) == risks_of_each_flip()


@pytest.mark.parametrize(
    ("clear_below", "threshold", "refer_from", "stage"),
    [(1.1, 1.2, 1.3, 1), (0.9, 1.2, 1.3, 2), (0.7, 0.8, 1.1, 2), (0.7, 0.8, 0.9, 1), (1.1, 0.8, 1.3, 2)],
)
def test_the_strong_network_sees_what_the_first_stage_leaves_in_doubt(
    clear_below, threshold, refer_from, stage
):
    first = risks_of_each_flip()[0]
    limits = replace(SETTINGS.second_stage, clear_below=clear_below * first, refer_from=refer_from * first)
    settings = replace(SETTINGS, threshold=threshold * first, melanoma_threshold=None, second_stage=limits)
    score = Classifier(BUNDLE.files, settings).classify(PICTURE, {})
    assert score.stage == stage and (score.risk == first) == (stage == 1)


@pytest.mark.parametrize(("factor", "outcome"), [(0.9, "refer"), (1.1, "no_warning_signs")])
def test_melanomas_own_threshold_refers_whatever_the_risk(factor, outcome):
    def screened(melanoma_threshold):
        settings = replace(
            SETTINGS,
            threshold=1.0,
            melanoma_threshold=melanoma_threshold,
            familiarity=replace(SETTINGS.familiarity, max_distance=1e9),
            second_stage=replace(SETTINGS.second_stage, clear_below=0, refer_from=1),
        )
        return Screener(replace(BUNDLE, manifest=replace(BUNDLE.manifest, classifier=settings))).screen(
            PICTURE
        )

    assert screened(factor * screened(None).probabilities["melanoma"]).outcome == outcome


@given(st.floats(0, 1), st.floats(1, 5))
def test_no_risk_jumps_at_the_edge_of_the_margin(threshold, margin):
    weights = scoring.closeness(1 / (1 + np.exp(np.linspace(-12, 12, 2401))), threshold, margin)
    assert np.abs(np.diff(weights)).max() < 0.011
    assert scoring.closeness(np.array(threshold), threshold, margin) == pytest.approx(1)
