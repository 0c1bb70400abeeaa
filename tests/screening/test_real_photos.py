"""The shipped int8 bundles on the public test splits. The floors guard against getting worse."""

from functools import cache

import cv2
import numpy as np
import pytest
from scipy.stats import fisher_exact

import scenes
from benchmarks import robustness
from lesionscope import Screener
from lesionscope.imaging.photo import read_photo
from lesionscope.sites import NEEDS_REFERRAL, SITES
from lesionscope_host.datasets.labels import read_datasets
from lesionscope_host.datasets.pixels import load_mask
from lesionscope_host.evaluation.trials import evaluate_screener
from lesionscope_host.recipes.mobile.data.grafts import draw_lesion

SITE_OF = {
    "ham10000": "dermoscopy",
    "isic2017": "dermoscopy",
    "pad_ufes_20": "skin",
    "waterloo": "skin",
    "milk10k_skin": "skin",
    "slice3d": "skin",
    "milk10k_dermoscopy": "dermoscopy",
    "acral": "dermoscopy",
    "oral": "tongue",
    "tongue_masks": "tongue",
}
load = cache(Screener.load)


def photos_of(folder):
    return [sample for sample in read_datasets([folder]) if sample.split == "test"]


def measured(site):
    """The card's figures, which another test holds to what the bundle really scores."""
    return load(site).card["test_results"]


@pytest.mark.parametrize(
    ("section", "figure", "floor"),
    [
        ("ham10000", "refer_auc", 0.91),
        ("ham10000", "sensitivity", 0.93),
        ("milk10k_dermoscopy", "refer_auc", 0.88),
        ("acral", "refer_auc", 0.95),
        ("milk10k_skin", "refer_auc", 0.86),
        ("slice3d", "refer_auc", 0.86),
        ("pad_ufes_20", "refer_auc", 0.96),
        ("pad_ufes_20", "sensitivity", 0.93),
        ("oral", "refer_auc", 0.97),
        ("oral, showing a tongue", "refer_auc", 0.97),
        ("oral, showing a tongue", "sensitivity", 0.93),
        ("isic2017", "jaccard", 0.75),
        ("tongue_masks", "jaccard", 0.92),
    ],
)
def test_accuracy(section, figure, floor):
    assert measured(SITE_OF[section.partition(",")[0]])[section][figure]["value"] >= floor


@pytest.mark.parametrize("name", [name for name in SITE_OF if name != "slice3d"])  # whose spots are tiny
def test_few_real_photos_are_sent_back_and_the_sick_no_more_than_others(name):
    figures = measured(SITE_OF[name])[name]
    assert figures["retake_rate"]["value"] <= (0.07 if name == "acral" else 0.05)
    kinds = [figures[key] for key in ("retake_rate_sick", "retake_rate_well") if key in figures]
    if len(kinds) == 2:
        table = [[round(kind["n"] * share) for share in (kind["value"], 1 - kind["value"])] for kind in kinds]
        assert fisher_exact(table, alternative="greater").pvalue > 0.05


def test_ordinary_tongues_are_cleared_only_while_they_have_no_lesion(shared_data):
    folder, random = shared_data / "tongue_masks", np.random.default_rng(0)
    assert measured("tongue")["tongue_masks"]["referred_of_undiagnosed"]["value"] < 0.25
    photos = ((read_photo(sample.image), sample) for sample in photos_of(folder))
    sore = [draw_lesion(random, photo.pixels(), load_mask(sample, photo.size)) for photo, sample in photos]
    assert np.mean([load("tongue").screen(rgb).outcome == "refer" for rgb in sore]) >= 0.9


@pytest.mark.parametrize("name", ["ham10000", "pad_ufes_20"])
@pytest.mark.parametrize("change", robustness.CHANGES_AROUND_A_LESION.values())
def test_cancers_are_referred_on_darker_skin_and_from_afar(shared_data, name, change):
    outcomes = []
    for sample in [s for s in photos_of(shared_data / name) if s.mask and s.label in NEEDS_REFERRAL][:40]:
        photo = read_photo(sample.image)
        if (mask := load_mask(sample, photo.size)).any():
            outcomes.append(load(SITE_OF[name]).screen(change(photo.pixels(), mask)).outcome)
    assert outcomes.count("refer") >= 0.8 * len(outcomes)
    assert outcomes.count("no_warning_signs") <= 0.1 * len(outcomes)


@pytest.mark.parametrize("site", SITES)
def test_everyday_photos_are_sent_back(shared_data, site):
    assert (
        evaluate_screener(load(site), photos_of(shared_data / "other"))["other"]["retake_rate"]["value"]
        >= 0.95
    )


def test_a_lesion_that_overfills_the_photo_is_told_to_zoom_out_and_never_to_move_closer(shared_data):
    reasons = []
    for sample in [s for s in photos_of(shared_data / "ham10000") if s.label == "melanoma"][:20]:
        photo = read_photo(sample.image)
        inside = scenes.overfilling(scenes.Lesion(photo.pixels(), load_mask(sample, photo.size), 0))
        reasons.append(load("dermoscopy").screen(inside).reason)
    assert sum("Zoom out" in reason for reason in reasons) >= 10
    assert not any("closer" in reason for reason in reasons)


def test_bare_skin_is_sent_back(shared_data):
    corners = []
    for sample in photos_of(shared_data / "waterloo"):
        photo = read_photo(sample.image)
        if not load_mask(sample, photo.size)[:190, :190].any():
            corners.append(photo.pixels()[:170, :170])
    assert len(corners) > 20
    # A few have freckles, which the masks leave out and the locator finds.
    assert np.mean([load("skin").screen(rgb).outcome == "retake" for rgb in corners]) >= 0.85


@pytest.mark.parametrize("name", ["ham10000", "isic2017", "pad_ufes_20", "waterloo", "oral", "tongue_masks"])
@pytest.mark.parametrize("blur", [0.02, 0.05])
def test_heavily_blurred_photos_are_sent_back(shared_data, name, blur):
    pictures = [read_photo(sample.image).pixels() for sample in photos_of(shared_data / name)[:40]]
    blurred = [cv2.GaussianBlur(rgb, (0, 0), blur * max(rgb.shape)) for rgb in pictures]
    assert np.mean([load(SITE_OF[name]).screen(rgb).outcome == "retake" for rgb in blurred]) >= 0.95


@pytest.mark.parametrize("name", ["acral", "pad_ufes_20", "oral"])
def test_the_model_card_holds_what_the_bundle_really_scores(shared_data, name):
    card = load(SITE_OF[name]).card["test_results"][name]
    scored = evaluate_screener(load(SITE_OF[name]), photos_of(shared_data / name))[name]
    for figure in ("refer_auc", "sensitivity", "specificity", "retake_rate"):
        found = scored[figure]
        # Another processor rounds a few photos to the other side of the threshold.
        assert found["value"] == pytest.approx(card[figure]["value"], abs=max(0.01, 1.5 / found["n"]))
