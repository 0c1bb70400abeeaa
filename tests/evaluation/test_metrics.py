from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn import metrics as reference

from lesionscope.sites import SITES
from lesionscope_host.evaluation import intervals
from lesionscope_host.evaluation.metrics import Truth, summarise
from lesionscope_host.evaluation.subgroups import subgroup_figures

SKIN = SITES["skin"].classes
CLEARED = "no_warning_signs"


def figures_of(trials, **options):
    return summarise(trials, SKIN, **options)["set"]


def test_figures_agree_with_scikit_learn(trial):
    random = np.random.default_rng(0)
    labels = random.choice(["melanoma", "basal_cell_carcinoma", "nevus"], 300)
    best = np.where(random.random(300) < 0.6, labels, "nevus")
    sick = labels != "nevus"
    risks = (0.3 * sick + 0.7 * random.random(300)).round(1)
    referred = risks > 0.4
    trials = [
        trial(n, labels[n], "refer" if referred[n] else CLEARED, risks[n], best=best[n]) for n in range(300)
    ]
    figures = figures_of([*trials, trial(300, "melanoma", "retake")], prevalence=0.02)
    # Weighted to a prevalence of 2%, precision is the predictive value.
    weights = np.where(sick, 0.02 / sick.sum(), 0.98 / (~sick).sum())
    expected = {
        "sensitivity": reference.recall_score(sick, referred),
        "specificity": reference.recall_score(~sick, ~referred),
        "ppv": reference.precision_score(sick, referred, sample_weight=weights),
        "npv": reference.precision_score(~sick, ~referred, sample_weight=weights),
        "refer_auc": reference.roc_auc_score(sick, risks),
        "melanoma_auc": reference.roc_auc_score(labels == "melanoma", risks),
        "refer_balanced_accuracy": reference.balanced_accuracy_score(sick, referred),
        "balanced_accuracy": reference.balanced_accuracy_score(labels, best),
        "f1": reference.f1_score(sick, referred),
        "mcc": reference.matthews_corrcoef(sick, referred),
        "retake_rate": 1 / 301,
    }
    assert {name: figures[name]["value"] for name in expected} == pytest.approx(expected, abs=1e-4)
    assert (figures["refer_auc"]["n"], figures["retake_rate"]["n"]) == (300, 301)


def test_calibration_error_is_the_mean_gap_over_bands(trial):
    cases = [("melanoma", 0.85)] * 3 + [("nevus", 0.85)] + [("nevus", 0.2)] * 4
    figures = figures_of([trial(n, label, "refer", risk) for n, (label, risk) in enumerate(cases)])
    assert figures["calibration_error"]["value"] == pytest.approx((0.1 + 0.2) / 2)


@settings(max_examples=15)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["melanoma", "nevus", "not_melanoma"]),
            st.sampled_from(["refer", CLEARED, "retake"]),
            st.sampled_from([0, 0.5, 1]),
        ),
        min_size=1,
        max_size=8,
    )
)
def test_any_small_sample_gives_finite_figures_inside_their_intervals(trial, cases):
    for figure in figures_of([trial(n, *case) for n, case in enumerate(cases)], prevalence=0.05).values():
        assert -1 <= figure["low"] <= figure["value"] <= figure["high"] <= 1


def test_a_perfect_small_sample_claims_no_certainty(trial):
    cases = [("melanoma", "refer"), ("nevus", CLEARED)] * 5
    figures = figures_of([trial(n, *case, best=case[0]) for n, case in enumerate(cases)], prevalence=0.3)
    for name in ("sensitivity", "specificity", "ppv", "npv", "f1", "mcc", "refer_auc", "balanced_accuracy"):
        assert figures[name]["value"] == 1 and figures[name]["low"] < 0.9, name
    wilson = binomtest(5, 5).proportion_ci(method="wilson")
    assert figures["sensitivity"]["low"] == pytest.approx(wilson.low, abs=1e-4)


@pytest.mark.parametrize("flags", [[True, False] * 10, [True] * 20])
def test_more_photos_of_the_same_people_do_not_narrow_an_interval(flags):
    people = [str(number) for number in range(20)]
    once, tenfold = intervals.share(flags, people), intervals.share(flags * 10, people * 10)
    assert tenfold["low"] == pytest.approx(once["low"], abs=0.03)


def test_the_interval_of_the_auc_has_the_width_that_theory_gives():
    random = np.random.default_rng(0)
    figure = intervals.auc([True, False] * 200, random.random(400), [str(number) for number in range(400)])
    deviation = (401 / (12 * 200 * 200)) ** 0.5
    assert figure["high"] - figure["low"] == pytest.approx(2 * 1.96 * deviation, rel=0.1)


def test_one_kind_gives_only_its_own_figures(trial):
    figures = figures_of([trial(0, "melanoma", "refer"), trial(1, "not_melanoma", CLEARED)], prevalence=0.05)
    assert {"sensitivity", "melanoma_auc"} <= set(figures)
    assert not {"specificity", "refer_auc", "ppv"} & set(figures)


def test_a_label_of_the_users_own_counts_as_they_said(trial):
    figures = figures_of([trial(0, "ulcer", CLEARED), trial(1, "wart", CLEARED)], refer={"ulcer"})
    assert (figures["sensitivity"]["value"], figures["specificity"]["value"]) == (0, 1)


def test_subgroups(trial):
    people = [
        {"age": "17.5", "fitzpatrick": "2.0"},
        {"child": "yes", "fitzpatrick": "ii"},
        {"age": "18", "dark_skin": "yes"},
        {"age": "old", "fitzpatrick": "9"},
    ]
    trials = [trial(n, "melanoma", "refer" if n else CLEARED, **known) for n, known in enumerate(people)]
    found = {
        trait: {value: figures["sensitivity"]["value"] for value, figures in values.items()}
        for trait, values in subgroup_figures(trials, Truth(SKIN)).items()
    }
    assert found == {
        "skin_type": {"II": 0.5, "V or VI": 1, "not known": 1},
        "age": {"0 to 17": 0.5, "18 to 39": 1, "not known": 1},
    }


@pytest.mark.parametrize("name", ["benign_keratosis", "seborrheic_keratosis"])
def test_keratosis_auc_follows_the_bundles_class_and_leaves_out_vague_labels(trial, name):
    labels = ["seborrheic_keratosis", "nevus", "melanoma", "not_melanoma"] * 10
    chances = np.random.default_rng(0).random(len(labels))
    trials = [
        replace(trial(n, label, "refer"), probabilities={name: p, "melanoma": 0})
        for n, (label, p) in enumerate(zip(labels, chances, strict=True))
    ]
    figure = summarise(trials, ("melanoma", "nevus", name))["set"]["keratosis_auc"]
    certain = np.array(labels) != "not_melanoma"
    expected = reference.roc_auc_score(np.array(labels)[certain] == "seborrheic_keratosis", chances[certain])
    assert (figure["value"], figure["n"]) == (pytest.approx(expected, abs=1e-4), 30)
