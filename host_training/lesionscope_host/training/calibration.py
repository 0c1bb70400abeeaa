"""Turn the int8 head's outputs on held-out photos into a calibrated risk."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from lesionscope.arrays import Floats
from lesionscope.models.manifest import Calibration
from lesionscope_host.training.heads import minimise


def fit_calibration(logits: Floats, allowed: Floats, refer: Floats) -> Calibration:
    """Temperature and a bias for each class, then Platt scaling of the odds of referral.

    A label that allows several classes counts by their sum. Weak priors keep a perfectly split set finite.
    """
    scores, wanted = torch.tensor(logits).double(), torch.tensor(allowed)
    sick, well = (~(allowed & side).any(axis=1) for side in (~refer, refer))
    sharpness, bias, platt = (torch.zeros(n).double().requires_grad_() for n in (1, len(refer), 2))

    def class_loss() -> Tensor:
        misfit = (
            -(scores * sharpness.exp() + bias)
            .log_softmax(1)
            .masked_fill(~wanted, -math.inf)
            .logsumexp(1)
            .sum()
        )
        return misfit + sharpness.square().sum() + 0.25 * bias.square().sum()

    minimise(class_loss, [sharpness, bias])
    scaled = (scores * sharpness.exp() + bias).detach()[torch.tensor(sick | well)]
    sides = torch.tensor(refer)
    log_odds = scaled[:, sides].logsumexp(1) - scaled[:, ~sides].logsumexp(1)

    def risk_loss() -> Tensor:
        misfit = functional.binary_cross_entropy_with_logits(
            log_odds * platt[0].exp() + platt[1], torch.tensor(sick[sick | well]).double(), reduction="sum"
        )
        return misfit + platt.square().sum()

    minimise(risk_loss, [platt])
    counts = allowed[allowed.sum(axis=1) == 1].sum(axis=0) + 1
    return Calibration(
        temperature=math.exp(-sharpness.item()),
        class_bias=tuple(bias.tolist()),
        class_shares=tuple((counts / counts.sum()).tolist()),
        risk_slope=math.exp(platt[0].item()),
        risk_bias=platt[1].item(),
    )
