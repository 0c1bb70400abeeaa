"""The RBM, its stack, and the rivals in the paper's grid."""

from itertools import product

import numpy as np
import pytest
from scipy.ndimage import correlate
from scipy.special import logsumexp
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import f1_score, precision_score, recall_score, roc_auc_score
from sklearn.metrics.pairwise import rbf_kernel

from lesionscope_host.datasets.samples import Sample
from lesionscope_host.methods.two_by_two import table_figures
from lesionscope_host.recipes.sdp_rbm.order import order_aucs
from lesionscope_host.recipes.sdp_rbm.rbm import train_rbm
from lesionscope_host.recipes.sdp_rbm.rival_classifiers import RIVALS, least_squares_svm
from lesionscope_host.recipes.sdp_rbm.rival_patterns import kirsch_codes
from lesionscope_host.recipes.sdp_rbm.stack import Settings, stack_scores, train_stack


def exact_log_likelihood(rbm, examples):
    """By summing over every state of both layers."""
    visible, hidden = (np.array(list(product((0, 1), repeat=count))) for count in rbm.weights.shape)

    def log_weights(states):
        energies = (
            -states @ rbm.weights @ hidden.T - (states @ rbm.visible_bias)[:, None] - hidden @ rbm.hidden_bias
        )
        return logsumexp(-energies, axis=1)

    return log_weights(examples).mean() - logsumexp(log_weights(visible))


def two_clouds(seed, count=300):
    random = np.random.default_rng(seed)
    sick = np.arange(count) % 3 == 0
    return random.normal(size=(count, 8)) + np.outer(sick - 1 / 3, [5, 3, 0, 0, 0, 0, 0, 0]), sick


@pytest.mark.parametrize("seed", range(3))
def test_the_exact_likelihood_rises_from_chance_to_near_the_sources_own(seed):
    random = np.random.default_rng(seed)
    patterns = np.array([[1, 1, 1, 0, 0, 0], [0, 0, 0, 1, 1, 1]])[random.integers(2, size=500)]
    examples = patterns ^ (random.random(patterns.shape) < 0.1)
    machines = (train_rbm(examples, 3, np.random.default_rng(0), most_epochs=n) for n in (0, 10, 300))
    before, during, after = (exact_log_likelihood(machine, examples) for machine in machines)
    independent, truth = 6 * np.log(0.5), np.log(0.5) + 6 * (0.1 * np.log(0.1) + 0.9 * np.log(0.9))
    assert before == pytest.approx(independent, abs=0.1)
    assert before < during < after
    assert after == pytest.approx(truth, abs=0.3)


def stack(known, sick, asked):
    return stack_scores(train_stack(known, sick, Settings(), 0), asked)


@pytest.mark.parametrize("classify", [stack, *RIVALS.values()], ids=["stack", *RIVALS])
def test_every_classifier_separates_two_clouds_at_zero(classify):
    asked, truths = two_clouds(1)
    assert ((classify(*two_clouds(0), asked) > 0) == truths).mean() > 0.95


def test_the_ls_svm_is_kernel_ridge_regression_with_a_free_bias():
    (known, sick), (asked, _) = two_clouds(0, 60), two_clouds(1, 10)
    kernels = [rbf_kernel(rows, known, gamma=1 / (8 * known.var())) + 1e6 for rows in (known, asked)]
    expected = KernelRidge(kernel="precomputed").fit(kernels[0], 2.0 * sick - 1).predict(kernels[1])
    assert least_squares_svm(known, sick, asked) == pytest.approx(expected, abs=1e-4)


def test_neighbours_pick_the_order_that_carries_the_label(tmp_path):
    telling, sick = two_clouds(0)
    patterns = np.stack([np.random.default_rng(1).normal(size=telling.shape), telling], axis=1)
    samples = [Sample("set", tmp_path, str(label), f"set/{n}", "train") for n, label in enumerate(sick)]
    chance, found = order_aucs(patterns, sick, samples)
    assert chance < 0.62
    assert found > 0.95


def test_kirsch_codes_mark_the_three_strongest_directions():
    channel = np.random.default_rng(0).integers(0, 256, (12, 12), np.uint8)
    side, corner = [[5, 5, 5], [-3, 0, -3], [-3, -3, -3]], [[-3, 5, 5], [-3, 0, 5], [-3, -3, -3]]
    masks = [np.rot90(mask, -turns) for turns in range(4) for mask in (side, corner)]
    strengths = np.abs([correlate(channel.astype(int), mask, mode="mirror") for mask in masks])
    strongest = np.argsort(-strengths, axis=0, kind="stable")[:3]
    assert np.array_equal(kirsch_codes(channel), (1 << strongest).sum(axis=0))


def test_the_figures_agree_with_scikit_learn():
    sick, flagged = np.random.default_rng(0).random((2, 200)) < [[0.3], [0.4]]
    figures = table_figures(sick, flagged)
    assert figures["Sensitivity"] == pytest.approx(recall_score(sick, flagged))
    assert (figures["Sensitivity"] + figures["Specificity"]) / 2 == pytest.approx(
        roc_auc_score(sick, flagged)
    )
    assert figures["PPV"] == pytest.approx(precision_score(sick, flagged))
    assert figures["NPV"] == pytest.approx(precision_score(~sick, ~flagged))
    assert figures["F1"] == pytest.approx(f1_score(sick, flagged))
