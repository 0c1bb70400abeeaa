"""The classifiers that the paper compares its stack with.

Each takes training components, their truths and the components to score. A score over 0 says melanoma.
"""

import warnings
from collections.abc import Callable

import numpy as np
from scipy.linalg import solve
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier

from lesionscope.arrays import Floats
from lesionscope_host.recipes.alexnet_elm.elm import solve_elm
from lesionscope_host.recipes.sdp_rbm.order import neighbour_votes


def least_squares_svm(known: Floats, sick: Floats, asked: Floats) -> Floats:
    """With a Gaussian kernel and a cost of 1 (Suykens and Vandewalle 1999)."""
    gamma = 1 / (known.shape[1] * known.var())
    kernel = rbf_kernel(known.astype(float), gamma=gamma) + np.eye(len(known))
    for_targets, for_ones = solve(
        kernel, np.column_stack([2.0 * sick - 1, np.ones(len(sick))]), assume_a="pos"
    ).T
    bias = for_targets.sum() / for_ones.sum()
    scores: Floats = rbf_kernel(asked, known, gamma=gamma) @ (for_targets - bias * for_ones) + bias
    return scores


def _bayes(known: Floats, sick: Floats, asked: Floats) -> Floats:
    log_odds: Floats = np.diff(GaussianNB().fit(known, sick).predict_joint_log_proba(asked))[:, 0]
    return log_odds


def _elm(known: Floats, sick: Floats, asked: Floats) -> Floats:
    hidden = np.random.default_rng(0).normal(0, 0.1, (known.shape[1] + 1, 200))
    return solve_elm(known, 2.0 * sick - 1, hidden, ridge=1e-2).scores(asked)


def _perceptron(known: Floats, sick: Floats, asked: Floats) -> Floats:
    network = MLPClassifier((32,), "logistic", solver="lbfgs", alpha=10, max_iter=60, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        chances: Floats = network.fit(known, sick).predict_proba(asked)[:, 1]
    return chances - 0.5


RIVALS: dict[str, Callable[[Floats, Floats, Floats], Floats]] = {
    "k-NN": lambda known, sick, asked: neighbour_votes(known, sick, asked) - 0.5,
    "Bayes": _bayes,
    "LS-SVM": least_squares_svm,
    "ELM": _elm,
    "MLP": _perceptron,
}
