"""A large self-supervised network, DINOv2 (Oquab et al. 2023), whose view of a picture the trunk imitates."""

from typing import Any

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from lesionscope_host.recipes.mobile.networks import normalise

TEACHER = "vit_small_patch14_dinov2.lvd142m"
TEACHER_WIDTH = 384
GRID = 7  # cells a side, as the trunk has
_SIZE = 2 * GRID * 14  # four of its 14-pixel patches to a cell


class Teacher(nn.Module):
    """Describes each picture as (1 + GRID², TEACHER_WIDTH): the whole, then its cells row by row."""

    def __init__(self) -> None:
        super().__init__()
        transformer: Any = timm.create_model(TEACHER, pretrained=True, img_size=_SIZE)
        self.transformer = transformer

    def forward(self, rgb: Tensor) -> Tensor:
        small = functional.interpolate(rgb, _SIZE, mode="bilinear", antialias=True)
        tokens = self.transformer.forward_features(normalise(small)).float()
        return torch.cat([tokens[:, :1], pool_cells(tokens[:, 1:], 2 * GRID, GRID)], 1)


def pool_cells(cells: Tensor, side: int, new_side: int) -> Tensor:
    """(n, side², width) to (n, new_side², width)."""
    maps = cells.unflatten(1, (side, side)).permute(0, 3, 1, 2)
    return functional.adaptive_avg_pool2d(maps, new_side).flatten(2).mT
