"""Pick the masks' fractional order by nearest neighbours."""

from collections.abc import Sequence

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import NearestNeighbors

from lesionscope.arrays import Floats, Mask, Rgb
from lesionscope.methods.sdp_rbm import pattern_vector
from lesionscope_host.datasets.samples import Sample
from lesionscope_host.datasets.splits import fold_numbers
from lesionscope_host.methods.models import standardised
from lesionscope_host.recipes.sdp_rbm.stack import principal_components

ALPHAS = (0.1, 0.25, 0.5, 0.75, 1.0)
_NEIGHBOURS = 25


def patterns_by_order(lesion: Rgb, mask: Mask) -> Floats:
    return np.array([pattern_vector(lesion, mask, alpha) for alpha in ALPHAS])


def shorten(vectors: Floats, fitted_on: Floats) -> Floats:
    """Every row's principal components, with the scaling and the axes taken from some rows only."""
    standard = standardised(vectors, fitted_on).astype(np.float32)
    weights, bias = principal_components(standard[fitted_on])
    components: Floats = standard @ weights + bias
    return components


def neighbour_votes(known: Floats, sick: Floats, asked: Floats) -> Floats:
    """The share of melanomas among each asked photo's nearest known ones."""
    search = NearestNeighbors(n_neighbors=min(_NEIGHBOURS, max(1, len(known) // 4))).fit(known)
    votes: Floats = sick[search.kneighbors(asked, return_distance=False)].mean(axis=1)
    return votes


def order_aucs(patterns: Floats, sick: Floats, samples: Sequence[Sample]) -> Floats:
    """The out-of-fold AUC for each of `ALPHAS`. `patterns` is (photos, orders, length)."""
    folds, aucs = np.array(fold_numbers(samples, 5)), []
    for vectors in patterns.swapaxes(0, 1):
        components = shorten(vectors, np.ones(len(sick), bool))
        votes = np.zeros(len(sick))
        for outside in (folds == fold for fold in np.unique(folds)):
            if not outside.all():
                votes[outside] = neighbour_votes(components[~outside], sick[~outside], components[outside])
        aucs.append(roc_auc_score(sick, votes))
    return np.array(aucs)
