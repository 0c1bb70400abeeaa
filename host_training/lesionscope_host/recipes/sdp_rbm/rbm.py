"""A restricted Boltzmann machine with binary units, trained by persistent contrastive divergence."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from lesionscope.arrays import Floats

LEARNING_RATE, MOMENTUM, BATCH_SIZE, MOST_EPOCHS = 0.1, 0.7, 25, 300
_PATIENCE = 3


@dataclass(frozen=True)
class Rbm:
    weights: Floats  # (visible, hidden)
    visible_bias: Floats
    hidden_bias: Floats

    def hidden(self, visible: Floats) -> Floats:
        """Each hidden unit's probability of being on."""
        probabilities: Floats = expit(visible @ self.weights + self.hidden_bias)
        return probabilities

    def visible(self, hidden: Floats) -> Floats:
        probabilities: Floats = expit(hidden @ self.weights.T + self.visible_bias)
        return probabilities


def train_rbm(
    examples: Floats,
    units: int,
    random: Generator,
    learning_rate: float = LEARNING_RATE,
    momentum: float = MOMENTUM,
    most_epochs: int = MOST_EPOCHS,
) -> Rbm:
    """`examples` are from 0 to 1. It stops once three epochs in a row have reconstructed them no better."""
    examples = examples.astype(np.float32)
    count, width = examples.shape
    parts = [random.normal(0, 0.1, (width, units)), np.zeros(width), np.zeros(units)]
    parts = [part.astype(np.float32) for part in parts]
    rbm, velocities = Rbm(*parts), [np.zeros_like(part) for part in parts]

    def sample(probabilities: Floats) -> Floats:
        return (random.random(probabilities.shape, np.float32) < probabilities).astype(np.float32)

    # The chains are never restarted from the data, which is what makes the divergence persistent.
    chains = rbm.hidden(examples[random.integers(count, size=BATCH_SIZE)])
    least_error, best_epoch = np.inf, 0
    for epoch in range(most_epochs):
        for batch in np.array_split(random.permutation(examples), max(1, count // BATCH_SIZE)):
            seen, dreamt = rbm.hidden(batch), sample(rbm.visible(sample(chains)))
            chains = rbm.hidden(dreamt)
            from_data = (batch.T @ seen, batch.sum(0), seen.sum(0))
            from_chains = (dreamt.T @ chains, dreamt.sum(0), chains.sum(0))
            for part, velocity, up, down in zip(parts, velocities, from_data, from_chains, strict=True):
                # A running mean of the gradient, so that momentum smooths the steps without enlarging them.
                velocity += (1 - momentum) * (up / len(batch) - down / BATCH_SIZE - velocity)
                part += learning_rate * velocity
        error = np.square(rbm.visible(rbm.hidden(examples)) - examples).mean()
        if error < least_error:
            least_error, best_epoch = error, epoch
        elif epoch - best_epoch >= _PATIENCE:
            break
    return rbm
