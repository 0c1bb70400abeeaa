"""Principal components, three RBMs and a supervised top, and the swarm that tunes them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from scipy.special import expit
from sklearn.decomposition import PCA
from sklearn.metrics import log_loss
from torch import nn

from lesionscope.arrays import Floats
from lesionscope_host.datasets.samples import Sample
from lesionscope_host.datasets.splits import fold_numbers
from lesionscope_host.methods.layers import dense
from lesionscope_host.methods.search import Problem
from lesionscope_host.recipes.sdp_rbm import rbm
from lesionscope_host.recipes.sdp_rbm.swarm import particle_swarm

_COMPONENTS = 64
_TOP_ITERATIONS = 60


@dataclass(frozen=True)
class Settings:
    widths: tuple[int, ...] = (64, 48, 32)
    learning_rate: float = rbm.LEARNING_RATE
    momentum: float = rbm.MOMENTUM
    penalty: float = 1e-3  # on how far supervised training moves the weights

    def position(self) -> Floats:
        """The swarm searches logarithms."""
        return np.log([*self.widths, self.learning_rate, self.momentum, self.penalty])

    @classmethod
    def at(cls, position: Floats) -> Self:
        *widths, learning_rate, momentum, penalty = np.exp(position).tolist()
        return cls(tuple(map(round, widths)), learning_rate, momentum, penalty)


# Past a penalty of 0.002, fine-tuning often stalls at chance, though it may not on the swarm's own trial.
_LOWEST, _HIGHEST = Settings((16, 16, 16), 0.01, 0.5, 3e-4), Settings((96, 96, 96), 0.3, 0.9, 1.5e-3)


def principal_components(standard: Floats) -> tuple[Floats, Floats]:
    """Weights and biases that give the leading components, scaled together to a root mean square of 2."""
    pca = PCA(min(_COMPONENTS, *standard.shape), svd_solver="randomized", iterated_power=2, random_state=0)
    spread = np.sqrt(np.square(pca.fit_transform(standard)).mean())
    weights = pca.components_.T * (2 / max(spread, 1e-6))
    return weights, -pca.mean_ @ weights


def train_stack(
    components: Floats, sick: Floats, settings: Settings, seed: int, most_epochs: int = rbm.MOST_EPOCHS
) -> nn.Sequential:
    """From components to the log-odds of melanoma, with the two classes weighted equally."""
    random = np.random.default_rng(seed)
    # Principal components are uncorrelated, which leaves an RBM nothing to learn. Turned, they are not.
    turn = np.linalg.qr(random.normal(size=(components.shape[1],) * 2))[0]
    stack = nn.Sequential(dense(turn, np.zeros(len(turn))).requires_grad_(False), nn.Sigmoid())
    visible = expit(components @ turn)
    for units in settings.widths:
        machine = rbm.train_rbm(
            visible, units, random, settings.learning_rate, settings.momentum, most_epochs
        )
        stack.extend([dense(machine.weights, machine.hidden_bias), nn.Sigmoid()])
        visible = machine.hidden(visible)
    stack.append(dense(np.zeros((settings.widths[-1], 1)), np.zeros(1)))
    _fine_tune(stack, components, sick, settings.penalty)
    return stack.eval()


def stack_scores(stack: nn.Module, components: Floats) -> Floats:
    with torch.no_grad():
        scores: Floats = stack(torch.tensor(components, dtype=torch.float32))[:, 0].numpy()
    return scores


def tune_stack(
    components: Floats,
    sick: Floats,
    samples: Sequence[Sample],
    particles: int,
    iterations: int,
    seed: int,
    most_epochs: int = rbm.MOST_EPOCHS,
) -> Settings:
    """The settings with the least log loss on a third of the groups, trained on the others."""
    held_out = np.array(fold_numbers(samples, 3)) == 0
    if len(set(sick[~held_out])) < 2:
        return Settings()

    def loss(position: Floats) -> float:
        stack = train_stack(components[~held_out], sick[~held_out], Settings.at(position), seed, most_epochs)
        chances = expit(stack_scores(stack, components[held_out]))
        weights = balanced(sick)[held_out]
        return float(log_loss(sick[held_out], chances, sample_weight=weights, labels=[False, True]))

    problem = Problem(lambda rows: np.array(list(map(loss, rows))), _LOWEST.position(), _HIGHEST.position())
    random = np.random.default_rng(seed)
    return Settings.at(particle_swarm(problem, particles, iterations, random, Settings().position()).position)


def balanced(sick: Floats) -> Floats:
    """A weight for each photo, with a mean of 1 and the same total for both classes."""
    weights: Floats = np.where(sick, 0.5 / sick.mean(), 0.5 / (1 - sick.mean()))
    return weights


def _fine_tune(stack: nn.Module, components: Floats, sick: Floats, penalty: float) -> None:
    inputs, targets, weights = (
        torch.tensor(a, dtype=torch.float32) for a in (components, sick, balanced(sick))
    )
    # Weights are drawn back to what the RBMs learnt; drawn to zero, they would forget it.
    trained = [part for part in stack.parameters() if part.requires_grad]
    anchors = [(part, part.detach().clone()) for part in trained if part.ndim > 1]
    optimiser = torch.optim.LBFGS(
        trained, max_iter=_TOP_ITERATIONS, history_size=10, line_search_fn="strong_wolfe"
    )

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        total = nn.functional.binary_cross_entropy_with_logits(stack(inputs)[:, 0], targets, weights)
        total = total + penalty * sum((part - anchor).square().sum() for part, anchor in anchors)
        total.backward()
        return total.detach()

    optimiser.step(loss)
