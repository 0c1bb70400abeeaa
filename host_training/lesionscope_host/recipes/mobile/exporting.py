"""Export the recipe's networks as int8."""

import copy
from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from lesionscope.arrays import Floats, Rgb
from lesionscope.models.scoring import INPUT_LIMIT
from lesionscope_host.quantisation.equalise import equalise
from lesionscope_host.quantisation.export import export_int8
from lesionscope_host.recipes.mobile.networks import GateNetwork, LocatorNetwork, Trunk, as_batch

_PEAK_EXAMPLES = 32
_HEAD_EXAMPLES = 500


def export_chain(network: Trunk | GateNetwork, pictures: Sequence[Rgb]) -> bytes:
    network = copy.deepcopy(network)
    equalise(network, _some(pictures), taps={})
    return export_int8(network, pictures)


def export_locator(locator: LocatorNetwork, pictures: Sequence[Rgb]) -> bytes:
    locator = copy.deepcopy(locator)
    taps: dict[nn.Module, nn.Conv2d] = {}
    for stage, lateral in zip(locator.backbone.stages.blocks[:3], locator.laterals, strict=False):
        last_norm = [layer for layer in stage.modules() if isinstance(layer, nn.BatchNorm2d)][-1]
        taps[last_norm] = next(layer for layer in lateral.modules() if isinstance(layer, nn.Conv2d))
    equalise(locator.backbone, _some(pictures), taps)
    return export_int8(locator, pictures)


def export_head(head: nn.Module, standard: Floats) -> bytes:
    typical = standard[np.random.default_rng(0).permutation(len(standard))[:_HEAD_EXAMPLES]]
    # Stretched copies leave room in the int8 ranges for photos more extreme than any seen here.
    return export_int8(head, [*typical, *(1.3 * typical).clip(-INPUT_LIMIT, INPUT_LIMIT)])


def _some(pictures: Sequence[Rgb]) -> torch.Tensor:
    return as_batch(torch.from_numpy(np.stack(pictures[:_PEAK_EXAMPLES])))
