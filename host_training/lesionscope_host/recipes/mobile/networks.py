"""The recipe's networks in PyTorch. Image inputs are RGB values from 0 to 255, as the device has them."""

import logging
from typing import Any

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from lesionscope.segmentation.subjects import OUTLINES, SUBJECTS

BACKBONE = "mobilenetv4_conv_small.e2400_r224_in1k"
EMBEDDING_SIZE = 128
_DECODER_WIDTH = 32

# It warns at every load that the ImageNet classifier's weights go unused, which is the intent.
logging.getLogger("timm.models._builder").setLevel(logging.ERROR)


def _convolution(inputs: int, outputs: int, kernel: int = 1, groups: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, groups=groups, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def normalise(rgb: Tensor) -> Tensor:
    """By ImageNet's mean and deviation, averaged over the channels."""
    return (rgb - 114.0) * (1 / 58.0)


class _FullPrecisionDepthwise(nn.Conv2d):
    """On a CPU, depthwise gradients are ten times slower in bfloat16 than in float32."""

    def forward(self, maps: Tensor) -> Tensor:
        if not torch.is_autocast_enabled("cpu"):
            return super().forward(maps)
        with torch.autocast("cpu", enabled=False):
            return super().forward(maps.float()).to(maps.dtype)


def _keep_depthwise_in_float(network: nn.Module) -> None:
    for layer in network.modules():
        if isinstance(layer, nn.Conv2d) and layer.groups > 1:
            layer.__class__ = _FullPrecisionDepthwise


class _Backbone(nn.Module):
    """Feature maps at strides 4, 8, 16 and 32."""

    def __init__(self) -> None:
        super().__init__()
        stages: Any = timm.create_model(
            BACKBONE, pretrained=True, features_only=True, out_indices=(1, 2, 3, 4)
        )
        self.stages = stages
        self.widths: list[int] = stages.feature_info.channels()
        # The first layers find edges and colours in any photo, and their gradients cost the most.
        for layers in (stages.conv_stem, stages.bn1, stages.blocks[0]):
            layers.requires_grad_(False)

    def forward(self, rgb: Tensor) -> list[Tensor]:
        maps: list[Tensor] = self.stages(normalise(rgb))
        return maps


class LocatorNetwork(nn.Module):
    """Outline logits at a quarter of the input's size, and logits for what the photo shows."""

    def __init__(self) -> None:
        super().__init__()
        width = _DECODER_WIDTH
        self.backbone = _Backbone()
        self.laterals = nn.ModuleList(_convolution(inputs, width) for inputs in self.backbone.widths)
        self.blends = nn.ModuleList(
            [
                nn.Sequential(_convolution(width, width, 3, groups=width), _convolution(width, width)),
                _convolution(width, width, 3),
                _convolution(width, width, 3),
            ]
        )
        self.outlines = nn.Conv2d(width, len(OUTLINES), 1)
        self.subject = nn.Sequential(nn.Dropout(0.2), nn.Linear(self.backbone.widths[-1], len(SUBJECTS)))
        _keep_depthwise_in_float(self)

    def forward(self, rgb: Tensor) -> tuple[Tensor, Tensor]:
        maps = self.backbone(rgb)
        merged = self.laterals[-1](maps[-1])
        for level in (2, 1, 0):
            enlarged = functional.interpolate(merged, scale_factor=2.0, mode="bilinear")
            merged = self.blends[level](enlarged + self.laterals[level](maps[level]))
        return self.outlines(merged), self.subject(maps[-1].mean((2, 3)))


class GateNetwork(nn.Module):
    """The log odds that a photo shows neither skin nor a mouth."""

    def __init__(self) -> None:
        super().__init__()
        imagenet: Any = timm.create_model(BACKBONE, pretrained=True, num_classes=0)
        self.imagenet, self.other = imagenet, nn.Linear(imagenet.head_hidden_size, 1)

    def describe(self, rgb: Tensor) -> Tensor:
        features: Tensor = self.imagenet(normalise(rgb))
        return features

    def forward(self, rgb: Tensor) -> Tensor:
        log_odds: Tensor = self.other(self.describe(rgb))
        return log_odds


class Trunk(nn.Module):
    """One embedding for each 32-pixel cell of the crop. Their mean describes the lesion."""

    def __init__(self) -> None:
        super().__init__()
        self.backbone = _Backbone()
        self.embed = _convolution(self.backbone.widths[-1], EMBEDDING_SIZE)
        _keep_depthwise_in_float(self)

    def forward(self, rgb: Tensor) -> Tensor:
        cells: Tensor = self.embed(self.backbone(rgb)[-1])
        return cells


def as_batch(rgb: Tensor) -> Tensor:
    """uint8 (n, height, width, 3) to float (n, 3, height, width), staying channels-last in memory."""
    return rgb.permute(0, 3, 1, 2).to(torch.float32)
