"""Train an `sdp-rbm` bundle."""

import math
from functools import partial

import numpy as np
from torch import nn

from lesionscope.methods.sdp_rbm import segmented_lesion
from lesionscope.models.bundle import Bundle
from lesionscope.models.manifest import Method
from lesionscope_host.methods.describing import Describer
from lesionscope_host.methods.design import (
    MELANOMA_OR_NOT,
    Design,
    HeadExamples,
    require_every_class,
    with_class,
)
from lesionscope_host.methods.layers import dense, two_logits
from lesionscope_host.methods.training import train_method
from lesionscope_host.recipes import Request
from lesionscope_host.recipes.sdp_rbm.order import ALPHAS, order_aucs, patterns_by_order
from lesionscope_host.recipes.sdp_rbm.protocol import reproduce
from lesionscope_host.recipes.sdp_rbm.rbm import MOST_EPOCHS
from lesionscope_host.recipes.sdp_rbm.stack import principal_components, train_stack, tune_stack

__all__ = ["DATASETS", "SITE", "reproduce", "train"]

SITE = "dermoscopy"
DATASETS = ("isic2017",)
_PARTICLES, _ITERATIONS = 6, 4


def train(request: Request) -> Bundle:
    samples = [sample for sample in with_class(request.samples, MELANOMA_OR_NOT) if sample.split == "train"]
    require_every_class(samples, MELANOMA_OR_NOT)
    patterns = Describer(request.site).map_subjects(
        lambda s: patterns_by_order(*segmented_lesion(s)), samples
    )
    sick = np.array([sample.label == "melanoma" for sample in samples])
    alpha = ALPHAS[order_aucs(np.array(patterns), sick, samples).argmax()]
    design = Design(
        recipe="sdp-rbm",
        network="Sobel directional patterns, principal components, three stacked RBMs and a logistic top",
        method=Method(name="sdp-rbm", parameters={"alpha": alpha}),
        classes=MELANOMA_OR_NOT,
        fit_head=partial(_fit_head, request),
    )
    return train_method(request, design)


def _fit_head(request: Request, examples: HeadExamples) -> nn.Module:
    weights, bias = principal_components(examples.standard)
    components, sick = examples.standard @ weights + bias, examples.labels == 0
    epochs = math.ceil(request.epochs or MOST_EPOCHS)
    settings = tune_stack(components, sick, examples.samples, _PARTICLES, _ITERATIONS, request.seed, epochs)
    turn, *layers, top = train_stack(components, sick, settings, request.seed, epochs)
    assert isinstance(turn, nn.Linear) and isinstance(top, nn.Linear)
    # Each int8 layer rounds, so the projection and the turn become one.
    turned = turn.weight.numpy().T
    top = two_logits(top.weight[0].detach().numpy(), top.bias.item())
    return nn.Sequential(dense(weights @ turned, bias @ turned), *layers, top)
