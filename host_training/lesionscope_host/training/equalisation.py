"""Even out the ranges of a MobileNet's channels, without changing what it computes.

An int8 tensor has one scale for all its channels, and MobileNetV4 has a few channels a hundred times larger
than the rest. A channel can be shrunk in its batch norm and grown back in the convolution that reads it,
because ReLU commutes with scaling (cross-layer equalisation, Nagel et al. 2019).
"""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor, nn

_LARGEST_FACTOR = 8.0


@dataclass
class _Channels:
    """Channels that must be scaled as one: a layer's output, or all that a residual path adds together."""

    writers: list[nn.BatchNorm2d]
    readers: list[nn.Conv2d] = field(default_factory=list)


def equalised(network: nn.Module, batch: Tensor, chain: str = "", taps: Mapping[str, str] = {}) -> nn.Module:
    """An equalised copy, or the network itself if it is of a kind whose output that would change.

    `chain` names the part that is a chain of convolutions with batch norms and timm's skips. `taps` maps a
    stage of it to a convolution outside it that reads the stage's output.
    """
    changed = copy.deepcopy(network).eval()
    readers = {}
    for stage, reader in taps.items():
        *_, norm = (
            layer for layer in changed.get_submodule(stage).modules() if isinstance(layer, nn.BatchNorm2d)
        )
        readers[norm] = changed.get_submodule(reader)
    with torch.no_grad():
        before = changed(batch)
        try:
            _equalise(changed.get_submodule(chain), batch, readers)
            torch.testing.assert_close(changed(batch), before, rtol=0.01, atol=0.01)
        except (AssertionError, RuntimeError, LookupError):
            return network
    return changed


def _equalise(network: nn.Module, batch: Tensor, taps: Mapping[nn.BatchNorm2d, Any]) -> None:
    peaks: dict[nn.Module, Tensor] = {}
    hooks = [
        layer.register_forward_hook(lambda norm, _, out: peaks.update({norm: out.abs().amax((0, 2, 3))}))
        for layer in network.modules()
        if isinstance(layer, nn.BatchNorm2d)
    ]
    with torch.no_grad():
        network.eval()(batch)
        for channels in _shared_channels(network):
            channels.readers += [taps[norm] for norm in channels.writers if norm in taps]
            peak = torch.stack([peaks[norm] for norm in channels.writers]).amax(0).clamp(min=1e-3)
            # Weights are rounded too. A depthwise filter has a scale of its own, so it takes any factor for
            # nothing; an ordinary convolution has one scale across its inputs, so it takes half.
            strength = 1.0 if all(reader.groups > 1 for reader in channels.readers) else 0.5
            factor = ((peak.quantile(0.75) / peak) ** strength).clamp(max=_LARGEST_FACTOR**strength)
            for norm in channels.writers:
                norm.weight.mul_(factor)
                norm.bias.mul_(factor)
            for reader in channels.readers:
                reader.weight /= factor.view((-1, 1, 1, 1) if reader.groups > 1 else (1, -1, 1, 1))
    for hook in hooks:
        hook.remove()


def _shared_channels(network: nn.Module) -> list[_Channels]:
    def layers(module: nn.Module) -> list[nn.Conv2d | nn.BatchNorm2d]:
        return [layer for layer in module.modules() if isinstance(layer, nn.Conv2d | nn.BatchNorm2d)]

    skips = {
        layers(block)[-1]: layers(block)[0]
        for block in network.modules()
        if getattr(block, "has_skip", False)
    }
    found: list[_Channels] = []
    read_by: dict[nn.Module, _Channels] = {}
    current = None
    for layer in layers(network):
        if isinstance(layer, nn.BatchNorm2d):
            if layer not in skips:
                found.append(_Channels([]))
            current = read_by[skips[layer]] if layer in skips else found[-1]
            current.writers.append(layer)
        elif current:
            current.readers.append(layer)
            read_by[layer] = current
    return [channels for channels in found if channels.readers]
