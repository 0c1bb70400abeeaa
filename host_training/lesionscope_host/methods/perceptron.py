"""Small fully connected networks, and the loop that trains them."""

import copy
import math
from collections.abc import Callable, Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn


def perceptron(widths: Sequence[int], activation: type[nn.Module]) -> nn.Sequential:
    """`widths` run from the inputs to the logits, which have no activation."""
    layers = [layer for pair in pairwise(widths) for layer in (nn.Linear(*pair), activation())]
    return nn.Sequential(*layers[:-1])


def descend(
    network: nn.Module,
    loss: Callable[[], Tensor],
    steps: int,
    learning_rate: float,
    held_out_loss: Callable[[], Tensor] | None = None,
    patience: int = 20,
) -> nn.Module:
    """Adam. With `held_out_loss`, stop `patience` steps after its lowest value, and go back to there."""
    optimiser = torch.optim.Adam(network.parameters(), learning_rate, fused=True)
    lowest, best_step, best_weights = math.inf, 0, None
    for step in range(steps):
        optimiser.zero_grad()
        loss().backward()
        optimiser.step()
        if held_out_loss:
            with torch.no_grad():
                value = held_out_loss().item()
            if value < lowest:
                lowest, best_step, best_weights = value, step, copy.deepcopy(network.state_dict())
            elif step - best_step >= patience:
                break
    if best_weights:
        network.load_state_dict(best_weights)
    return network.eval()
