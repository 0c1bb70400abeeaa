"""Fit the small head that joins the int8 trunk's embedding with the texture, colour and shape features."""

import warnings
from collections.abc import Callable, Iterable

import numpy as np
import torch
from sklearn.covariance import ledoit_wolf
from torch import Tensor, nn

from lesionscope.arrays import Floats
from lesionscope.features.names import COLOUR, SHAPE, TEXTURE
from lesionscope.models.manifest import Familiarity, HeadInput
from lesionscope_host.recipes.mobile.networks import EMBEDDING_SIZE
from lesionscope_host.recipes.mobile.targets import class_weights, label_loss

# diameter_px and area_fraction are left out: they tell the camera and its distance, not the lesion.
FEATURES = (*TEXTURE, *COLOUR, *SHAPE)
_RIDGE = 0.3


def measure_spread(inputs: Floats) -> HeadInput:
    with warnings.catch_warnings(action="ignore"):  # a feature may be missing from every photo
        mean, deviation = np.nan_to_num(np.nanmean(inputs, axis=0)), np.nan_to_num(np.nanstd(inputs, axis=0))
    # An embedding channel that hardly ever fires would otherwise turn rounding into a large input.
    deviation[:EMBEDDING_SIZE] = deviation[:EMBEDDING_SIZE].clip(0.25 * deviation[:EMBEDDING_SIZE].mean())
    return HeadInput(features=FEATURES, mean=tuple(mean), deviation=tuple(deviation.clip(1e-4)))


def fit_head(
    standard: Floats, allowed: Floats, refer: Floats, spread: HeadInput, start: nn.Linear
) -> nn.Linear:
    """Logistic regression, held near `start`, the head that the trunk was trained with.

    That head has seen every photo in many lights and framings, and these inputs show each only once.
    """
    mean, deviation = (torch.tensor(values[:EMBEDDING_SIZE]) for values in (spread.mean, spread.deviation))
    anchor = torch.zeros(start.out_features, standard.shape[1])
    anchor[:, :EMBEDDING_SIZE] = start.weight.detach() * deviation
    head = nn.Linear(standard.shape[1], start.out_features)
    head.load_state_dict({"weight": anchor, "bias": start(mean).detach()})
    inputs, weights = torch.tensor(standard, dtype=torch.float32), torch.tensor(class_weights(allowed))
    anchor_bias = head.bias.detach().clone()

    def loss() -> Tensor:
        misfit = label_loss(head(inputs), torch.tensor(allowed), torch.tensor(refer)) @ weights.float()
        return misfit + _RIDGE * (
            (head.weight - anchor).square().sum() + (head.bias - anchor_bias).square().sum()
        )

    minimise(loss, head.parameters())
    return head


def minimise(loss: Callable[[], Tensor], parameters: Iterable[Tensor]) -> None:
    optimiser = torch.optim.LBFGS(parameters, max_iter=200, line_search_fn="strong_wolfe")

    def with_gradient() -> Tensor:
        optimiser.zero_grad()
        value = loss()
        value.backward()
        return value

    optimiser.step(with_gradient)


def fit_familiarity(standard: Floats, allowed: Floats) -> Familiarity:
    """Class means and one shared covariance. The caller sets `max_distance` on held-out photos."""
    certain = allowed.sum(axis=1) == 1
    embeddings, classes = standard[certain, :EMBEDDING_SIZE], allowed[certain].argmax(axis=1)
    means = np.zeros((allowed.shape[1], EMBEDDING_SIZE))
    for number in np.unique(classes):
        means[number] = embeddings[classes == number].mean(axis=0)
    covariance, _ = ledoit_wolf(embeddings - means[classes])
    variances, axes = np.linalg.eigh(covariance)
    whitening = axes / np.sqrt(variances.clip(1e-3))
    return Familiarity(class_means=as_rows(means), whitening=as_rows(whitening), max_distance=1)


def as_rows(matrix: Floats) -> tuple[tuple[float, ...], ...]:
    return tuple(map(tuple, matrix.round(4).tolist()))
