"""The locator and the gate in PyTorch."""

from torch import Tensor, nn
from torch.nn import functional

from lesionscope_host.training.backbones import Backbone, Pretrained, convolution, keep_depthwise_in_float

_DECODER_WIDTH = 32


class LocatorNetwork(nn.Module):
    """Outline logits at the size of the backbone's finest map, and logits for what the photo shows."""

    def __init__(self, backbone: str, outlines: int, subjects: int) -> None:
        super().__init__()
        width = _DECODER_WIDTH
        self.backbone = Backbone(backbone)
        self.laterals = nn.ModuleList(convolution(inputs, width) for inputs in self.backbone.widths)
        self.blends = nn.ModuleList(
            [
                nn.Sequential(convolution(width, width, 3, groups=width), convolution(width, width)),
                convolution(width, width, 3),
                convolution(width, width, 3),
            ]
        )
        self.outlines = nn.Conv2d(width, outlines, 1)
        self.subject = nn.Sequential(nn.Dropout(0.2), nn.Linear(self.backbone.widths[-1], subjects))
        keep_depthwise_in_float(self)

    def forward(self, rgb: Tensor) -> tuple[Tensor, Tensor]:
        maps = self.backbone(rgb)
        merged = self.laterals[-1](maps[-1])
        for level in (2, 1, 0):
            enlarged = functional.interpolate(merged, maps[level].shape[2:], mode="bilinear")
            merged = self.blends[level](enlarged + self.laterals[level](maps[level]))
        return self.outlines(merged), self.subject(maps[-1].mean((2, 3)))


class GateNetwork(nn.Module):
    """The log odds that a photo shows neither skin nor a mouth."""

    def __init__(self, backbone: str) -> None:
        super().__init__()
        self.imagenet = Pretrained(backbone, num_classes=0)
        self.other = nn.Linear(self.imagenet.timm.head_hidden_size, 1)

    def forward(self, rgb: Tensor) -> Tensor:
        log_odds: Tensor = self.other(self.imagenet(rgb))
        return log_odds
