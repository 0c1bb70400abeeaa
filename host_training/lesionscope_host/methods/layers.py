"""PyTorch layers from weights that were found some other way."""

import numpy as np
import torch
from torch import nn

from lesionscope.arrays import Floats

_SIDES = np.array([0.5, -0.5])


def dense(weights: Floats, bias: Floats) -> nn.Linear:
    """`weights` is (inputs, outputs)."""
    layer = nn.Linear(*weights.shape)
    layer.load_state_dict({"weight": torch.tensor(weights.T), "bias": torch.tensor(bias)})
    return layer


def two_logits(weights: Floats, bias: float) -> nn.Linear:
    """A logit for each of two classes, from one score in favour of the first."""
    return dense(np.outer(weights, _SIDES), bias * _SIDES)
