"""AlexNet's five convolutions with six batch norms, averaged into one embedding."""

from pathlib import Path
from pickle import UnpicklingError

import torch
from torch import Tensor, nn

from lesionscope.errors import LesionscopeError

FULL_WIDTHS = (64, 192, 384, 256, 256)
HALF_WIDTHS = (32, 96, 192, 128, 128)
# Kernel, stride, padding, and whether a pooling layer follows.
_LAYERS = ((11, 4, 2, True), (5, 1, 2, True), (3, 1, 1, False), (3, 1, 1, False), (3, 1, 1, True))
_TORCHVISION_LAYERS = (0, 3, 6, 8, 10)
_IMAGENET_MEAN, _IMAGENET_DEVIATION = (123.7, 116.3, 103.5), (58.4, 57.1, 57.4)


class AlexNet(nn.Module):
    """Takes levels from 0 to 255. The two dense layers, 96% of AlexNet's weights, are left out."""

    mean: Tensor
    gain: Tensor

    def __init__(self, widths: tuple[int, ...] = HALF_WIDTHS) -> None:
        super().__init__()
        self.register_buffer("mean", torch.tensor(_IMAGENET_MEAN).view(1, 3, 1, 1))
        self.register_buffer("gain", 1 / torch.tensor(_IMAGENET_DEVIATION).view(1, 3, 1, 1))
        self.layers, self.embedding_size = nn.Sequential(), widths[-1]
        for before, width, (*shape, pooled) in zip((3, *widths[:-1]), widths, _LAYERS, strict=True):
            kernel, stride, padding = shape
            convolution = nn.Conv2d(before, width, kernel, stride, padding, bias=False)
            self.layers.extend([convolution, nn.BatchNorm2d(width), nn.ReLU(inplace=True)])
            if pooled:
                self.layers.append(nn.MaxPool2d(3, 2))
        self.layers.append(nn.BatchNorm2d(widths[-1]))

    def forward(self, rgb: Tensor) -> Tensor:
        cells: Tensor = self.layers((rgb - self.mean) * self.gain)
        return cells.float().mean((2, 3))


def imagenet_alexnet(weights: Path | None) -> AlexNet:
    """At full width, from a state dict in torchvision's layout; None has torchvision download its own."""
    network = AlexNet(FULL_WIDTHS)
    convolutions = [index for index, layer in enumerate(network.layers) if isinstance(layer, nn.Conv2d)]
    try:
        if weights is None:
            from torchvision.models import AlexNet_Weights

            state = AlexNet_Weights.IMAGENET1K_V1.get_state_dict(check_hash=True)
        else:
            state = torch.load(weights, "cpu", weights_only=True)
        for ours, theirs in zip(convolutions, _TORCHVISION_LAYERS, strict=True):
            network.layers[ours].load_state_dict({"weight": state[f"features.{theirs}.weight"]})
            # Until it is trained, each batch norm only adds the bias that its convolution had.
            network.layers[ours + 1].load_state_dict({"bias": state[f"features.{theirs}.bias"]}, strict=False)
    except (OSError, KeyError, IndexError, TypeError, EOFError, RuntimeError, UnpicklingError) as error:
        if weights is None:
            raise LesionscopeError("torchvision could not download AlexNet; name a weights file") from error
        raise LesionscopeError(f"{weights}: not AlexNet weights in torchvision's layout") from error
    return network.eval()
