"""Train a `firefly-cnn` bundle."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import nn

from lesionscope.arrays import Integers, Rgb
from lesionscope.models.bundle import Bundle
from lesionscope_host.methods.design import Design, HeadExamples
from lesionscope_host.methods.training import train_method
from lesionscope_host.recipes import Request
from lesionscope_host.recipes.firefly_cnn.data import CLASSES, METHOD, SITE, showing_tongue
from lesionscope_host.recipes.firefly_cnn.network import EPOCHS, fit_cnn
from lesionscope_host.recipes.firefly_cnn.reproduction import reproduce

__all__ = ["DATASETS", "SITE", "reproduce", "train"]
DATASETS = ("oral",)


def train(request: Request) -> Bundle:
    # The CNN is trained whole, and its last layer then becomes the bundle's head.
    last_layers: dict[nn.Module | None, nn.Module] = {}

    def fit_trunk(pictures: Sequence[Rgb], labels: Integers) -> nn.Module:
        trunk, last_layer = fit_cnn(pictures, labels, request.epochs or EPOCHS, request.seed)
        last_layers[trunk] = last_layer
        return trunk

    def fit_head(examples: HeadExamples) -> nn.Module:
        layer = last_layers.pop(examples.trunk)
        assert isinstance(layer, nn.Linear)
        with torch.no_grad():  # a head is given standardised features, so it must undo that
            layer.bias.add_(layer.weight @ torch.tensor(examples.spread.mean))
            layer.weight.mul_(torch.tensor(examples.spread.deviation))
        return layer

    design = Design(
        recipe="firefly-cnn",
        network="three 3×3 convolutions over the photo as firefly-seeded k-means segments it",
        method=METHOD,
        classes=CLASSES,
        fit_trunk=fit_trunk,
        fit_head=fit_head,
    )
    return train_method(replace(request, samples=showing_tongue(request.samples)), design)
