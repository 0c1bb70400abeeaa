"""timm's networks by name. Pictures are RGB values from 0 to 255, as the device has them."""

import logging
from statistics import fmean
from typing import Any

import timm
import torch
from torch import Tensor, nn

from lesionscope.errors import LesionscopeError

# It warns at every load that the ImageNet classifier's weights go unused, which is the intent.
logging.getLogger("timm.models._builder").setLevel(logging.ERROR)


class Pretrained(nn.Module):
    """A timm network with its published weights, behind the normalisation that it was trained with."""

    def __init__(self, name: str, **options: Any) -> None:
        super().__init__()
        try:
            network: Any = timm.create_model(name, pretrained=True, **options)
        except (RuntimeError, OSError) as error:
            raise LesionscopeError(f"the backbone {name} could not be loaded: {error}") from error
        self.timm = network
        # One value for all channels keeps the int8 input a plain table of levels.
        self.mean, self.deviation = (255 * fmean(network.pretrained_cfg[key]) for key in ("mean", "std"))

    def normalise(self, rgb: Tensor) -> Tensor:
        """The pictures as the network expects them."""
        return (rgb - self.mean) * (1 / self.deviation)

    def forward(self, rgb: Tensor) -> Any:
        return self.timm(self.normalise(rgb))


class Backbone(Pretrained):
    """The last four feature maps, finest first: at strides 4, 8, 16 and 32 in most networks."""

    def __init__(self, name: str) -> None:
        super().__init__(name, features_only=True, out_indices=(-4, -3, -2, -1))
        self.widths: list[int] = self.timm.feature_info.channels()
        # The layers before the first map find edges and colours in any photo, and their gradients cost
        # the most.
        self.eval()(torch.zeros(1, *self.timm.pretrained_cfg["input_size"]))[0].sum().backward()
        for parameter in self.parameters():
            parameter.requires_grad_(parameter.grad is None)
            parameter.grad = None


def convolution(inputs: int, outputs: int, kernel: int = 1, groups: int = 1) -> nn.Sequential:
    """A convolution with its batch norm and ReLU."""
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, groups=groups, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def keep_depthwise_in_float(network: nn.Module) -> None:
    """On a CPU, depthwise gradients are ten times slower in bfloat16 than in float32."""
    for layer in network.modules():
        if type(layer) is nn.Conv2d and layer.groups > 1:
            layer.__class__ = _FullPrecisionDepthwise


def as_batch(rgb: Tensor) -> Tensor:
    """uint8 (n, height, width, 3) to float (n, 3, height, width), staying channels-last in memory."""
    return rgb.permute(0, 3, 1, 2).to(torch.float32)


class _FullPrecisionDepthwise(nn.Conv2d):
    def forward(self, maps: Tensor) -> Tensor:
        if not torch.is_autocast_enabled("cpu"):
            return super().forward(maps)
        with torch.autocast("cpu", enabled=False):
            return super().forward(maps.float()).to(maps.dtype)
