"""What refers a photo, and scoring a close call again, flipped."""

from copy import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lesionscope import Screener
from lesionscope.camera.drawings import draw
from lesionscope.models import scoring
from lesionscope.models.bundle import find_bundle, read_bundle, write_bundle
from lesionscope.models.classifier import Classifier
from lesionscope.models.manifest import CloseCalls
from lesionscope_host.training.bundling import assemble

BUNDLE = read_bundle(find_bundle("skin", None))
PICTURE = draw("skin", 5, (224, 224)).rgb
OTHER_FIELDS = ("recipe", "not_validated_on", "measurement_levels")
EVERY_FLIP = ("left_right", "top_bottom", "both")


def risks_of_each_flip(**settings):
    settings |= {"melanoma_threshold": None}
    classifier = Classifier.load(BUNDLE.files, replace(BUNDLE.manifest.classifier, **settings))
    views = (PICTURE, PICTURE[::-1], PICTURE[:, ::-1], PICTURE[::-1, ::-1])
    return [classifier.classify(np.ascontiguousarray(view), {}).risk for view in views]


def test_a_close_call_gets_one_risk_whichever_way_up_it_is():
    single = risks_of_each_flip(close_calls=None)
    averaged = risks_of_each_flip(threshold=single[0], close_calls=CloseCalls(flips=EVERY_FLIP, margin=6))
    assert averaged == pytest.approx([averaged[0]] * 4)
    assert min(single) < averaged[0] < max(single)


def test_a_photo_far_from_the_threshold_is_scored_once():
    calls = CloseCalls(flips=EVERY_FLIP, margin=2)
    assert risks_of_each_flip(threshold=1e-9, close_calls=calls) == risks_of_each_flip(close_calls=None)


@pytest.mark.parametrize(("factor", "outcome"), [(0.9, "refer"), (1.1, "no_warning_signs")])
def test_melanomas_own_threshold_refers_whatever_the_risk(factor, outcome):
    def screened(**settings):
        familiar = replace(BUNDLE.manifest.classifier.familiarity, max_distance=1e9)
        settings |= {"threshold": 1.0, "close_calls": None, "familiarity": familiar}
        classifier = replace(BUNDLE.manifest.classifier, **settings)
        others = {name: getattr(BUNDLE.manifest, name) for name in OTHER_FIELDS}
        bundle = assemble(dict(BUNDLE.files), "skin", BUNDLE.manifest.pipeline, classifier, {}, **others)
        return Screener(bundle).screen(draw("skin", 5).rgb)

    chance = screened(melanoma_threshold=None).probabilities["melanoma"]
    assert screened(melanoma_threshold=factor * chance).outcome == outcome


@given(st.floats(0, 1), st.floats(1, 5))
def test_no_risk_jumps_at_the_edge_of_the_margin(threshold, margin):
    weights = scoring.closeness(1 / (1 + np.exp(np.linspace(-12, 12, 2401))), threshold, margin)
    assert np.abs(np.diff(weights)).max() < 0.011
    assert scoring.closeness(np.array(threshold), threshold, margin) == pytest.approx(1)


@pytest.mark.parametrize(("calls", "version"), [(None, 1), (CloseCalls(flips=("both",), margin=2), 2)])
def test_a_bundle_is_written_in_the_oldest_format_that_holds_it(tmp_path, calls, version):
    manifest = BUNDLE.manifest
    classifier = replace(manifest.classifier, close_calls=calls, melanoma_threshold=None)
    others = {name: getattr(manifest, name) for name in OTHER_FIELDS}
    write_bundle(
        assemble(dict(BUNDLE.files), "skin", manifest.pipeline, classifier, {}, **others), tmp_path / "b"
    )
    stored = Screener.load("skin", model=tmp_path / "b").manifest
    assert (stored.format_version, stored.classifier.close_calls) == (version, calls)
