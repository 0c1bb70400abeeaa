"""Linear heads on standardised inputs, and the statistics that a bundle keeps of those inputs."""

import warnings
from collections.abc import Callable, Iterable

import numpy as np
import torch
from sklearn.covariance import ledoit_wolf
from torch import Tensor, nn

from lesionscope.arrays import Floats
from lesionscope.models import scoring
from lesionscope.models.manifest import Familiarity, HeadInput
from lesionscope.models.network import Network
from lesionscope_host.training.targets import label_loss

FAMILIAR_SHARE = 0.995  # of held-out photos; one farther from every class than these is out of distribution
_RIDGE = 0.003
_FEWEST_FOR_A_MEAN = 2


def measure_spread(inputs: Floats, features: tuple[str, ...] = ()) -> HeadInput:
    """Each input's mean and deviation. The last inputs are the named `features`, which may be NaN."""
    with warnings.catch_warnings(action="ignore"):  # a feature may be missing from every photo
        mean, deviation = np.nan_to_num(np.nanmean(inputs, axis=0)), np.nan_to_num(np.nanstd(inputs, axis=0))
    # A channel that hardly ever fires would otherwise turn rounding into a large input.
    if (unnamed := deviation[: len(deviation) - len(features)]).size:
        unnamed[:] = unnamed.clip(0.25 * np.median(unnamed[unnamed > 0]) if unnamed.any() else 1)
    return HeadInput(features, tuple(mean.tolist()), tuple(deviation.clip(1e-6).tolist()))


def fit_head(standard: Floats, allowed: Floats, weights: Floats, refer: Floats) -> nn.Linear:
    """Weighted logistic regression with a ridge penalty."""
    head = nn.Linear(standard.shape[1], len(refer))
    nn.init.zeros_(head.weight)
    nn.init.zeros_(head.bias)
    inputs, shares = (torch.tensor(part, dtype=torch.float32) for part in (standard, weights / weights.sum()))
    wanted, sides = torch.tensor(allowed), torch.tensor(refer)

    def loss() -> Tensor:
        penalty = head.weight.square().sum() + 0.01 * head.bias.square().sum()
        return label_loss(head(inputs), wanted, sides) @ shares + _RIDGE * penalty

    minimise(loss, head.parameters(), iterations=60)
    return head


def minimise(loss: Callable[[], Tensor], parameters: Iterable[Tensor], iterations: int = 200) -> None:
    """Change the parameters in place, by L-BFGS."""
    optimiser = torch.optim.LBFGS(parameters, max_iter=iterations, line_search_fn="strong_wolfe")

    def with_gradient() -> Tensor:
        optimiser.zero_grad()
        value = loss()
        value.backward()
        return value

    optimiser.step(with_gradient)


def run_int8(tflite: bytes, rows: Floats, dynamic: bool = False) -> Floats:
    """The device's output for each row of inputs."""
    network = Network(tflite, dynamic=dynamic)
    return np.array([network.run_on_vector(row)[0].real() for row in rows])


def fit_familiarity(embeddings: Floats, kinds: Floats) -> Familiarity:
    """A mean for each distinct row of `kinds`, and one shared covariance. The caller sets `max_distance`."""
    _, numbers, counts = np.unique(kinds, axis=0, return_inverse=True, return_counts=True)
    means = np.array([embeddings[numbers == number].mean(axis=0) for number in range(len(counts))])
    covariance, _ = ledoit_wolf(embeddings - means[numbers])
    variances, axes = np.linalg.eigh(covariance)
    whitening = axes / np.sqrt(variances.clip(1e-3))
    common = counts >= min(_FEWEST_FOR_A_MEAN, int(counts.max()))
    return Familiarity(as_rows(means[common]), as_rows(whitening), max_distance=1)


def distances(standard: Floats, familiarity: Familiarity) -> Floats:
    """Each row's Mahalanobis distance to the nearest mean."""
    return scoring.mahalanobis(standard, np.array(familiarity.class_means), np.array(familiarity.whitening))


def as_rows(matrix: Floats) -> tuple[tuple[float, ...], ...]:
    """A matrix as a manifest keeps it."""
    return tuple(map(tuple, matrix.astype(float).round(4).tolist()))
