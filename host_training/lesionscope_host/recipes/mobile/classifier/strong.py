"""The second stage's networks: a frozen DINOv2 (Oquab et al. 2023), and a neck that is trained on it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from lesionscope.arrays import Floats
from lesionscope_host.training.backbones import Pretrained
from lesionscope_host.training.config import RunConfig, digest
from lesionscope_host.training.int8 import export_dynamic
from lesionscope_host.training.loop import Example, fit
from lesionscope_host.training.targets import label_loss

DINOV2 = "vit_small_patch14_dinov2.lvd142m"
SIZE, BLOCKS = 168, 8  # a third of the whole network's work at 224 pixels
_EARLIER_BLOCK = 5
_HIDDEN, _EMBEDDING = 384, 128
_BATCH, _EPOCHS, _FEWEST_STEPS, _MOST_STEPS = 256, 8, 60, 1500


class StrongNetwork(nn.Module):
    """The class token and the patches' mean, middle and maximum, with an earlier block's mean and middle."""

    def __init__(self) -> None:
        super().__init__()
        self.dino = Pretrained(DINOV2, img_size=SIZE)
        self.dino.timm.blocks = self.dino.timm.blocks[:BLOCKS]
        side = self.dino.timm.patch_embed.grid_size[0]
        self._side, self._middle = side, slice(side // 4, side - side // 4)

    def forward(self, rgb: Tensor) -> Tensor:
        vit = self.dino.timm
        earlier = vit.blocks[:_EARLIER_BLOCK](vit._pos_embed(vit.patch_embed(self.dino.normalise(rgb))))
        tokens = vit.norm(vit.blocks[_EARLIER_BLOCK:](earlier))
        pooled = [tokens[:, 0], tokens[:, 1:].amax(1)]
        for patches in (tokens[:, 1:], vit.norm(earlier)[:, 1:]):
            grid = patches.unflatten(1, (self._side, self._side))
            pooled += [patches.mean(1), grid[:, self._middle, self._middle].flatten(1, 2).mean(1)]
        return torch.cat(pooled, 1)


def export_strong() -> bytes:
    """The strong network's file. It is the same for every site and clinic."""
    pictures = (
        np.random.default_rng(0).integers(0, 256, (2, 8, 8, 3)).repeat(SIZE // 8, 1).repeat(SIZE // 8, 2)
    )
    return export_dynamic(StrongNetwork(), list(pictures))


class Neck(nn.Module):
    """From the strong network's features to an embedding for a linear head."""

    def __init__(self, features: Floats) -> None:
        super().__init__()
        some = torch.tensor(features[:: 1 + len(features) // 5000], dtype=torch.float32)
        self.mean, self.gain = nn.Buffer(some.mean(0)), nn.Buffer(1 / (some.std(0) + 1e-3))
        self.layers = nn.Sequential(
            nn.Dropout(0.2),
            nn.Linear(features.shape[1], _HIDDEN),
            nn.GELU(),
            nn.Dropout(0.3),
            nn.Linear(_HIDDEN, _EMBEDDING),
        )

    def forward(self, features: Tensor) -> Tensor:
        embedding: Tensor = self.layers((features - self.mean) * self.gain)
        return embedding


@dataclass(frozen=True)
class NeckLoss:
    """The label's loss, smoothed so that no missed cancer scores below every threshold."""

    refer: tuple[bool, ...]
    smoothing: float = 0.02

    def __call__(self, model: nn.Module, features: Tensor, allowed: Tensor) -> Tensor:
        logits = model(features.float())
        refer = torch.tensor(self.refer, device=logits.device)
        overconfidence: Tensor = -logits.log_softmax(1).mean()
        return label_loss(logits, allowed, refer).mean() + 2 * self.smoothing * overconfidence


def train_neck(
    name: str, features: Floats, allowed: Floats, weights: Floats, refer: Floats, seed: int, work_dir: Path
) -> tuple[Neck, nn.Linear]:
    """The neck, and the head that it was trained with. Rows are drawn in proportion to their weights."""
    cumulative = np.cumsum(weights)

    def example(random: Generator, progress: float) -> Example:
        row = cumulative.searchsorted(random.random() * cumulative[-1])
        return features[row], allowed[row]

    config = RunConfig(
        name=f"neck-{name}",
        backbone=DINOV2,
        loss=NeckLoss(tuple(refer.tolist())),
        augmentation=None,
        data=digest(part.tobytes() for part in (features, allowed, weights)),
        steps=min(max(_EPOCHS * len(features) // _BATCH, _FEWEST_STEPS), _MOST_STEPS),
        learning_rate=1e-3,
        seed=seed,
        batch_size=_BATCH,
    )
    torch.manual_seed(seed)
    neck, head = Neck(features), nn.Linear(_EMBEDDING, len(refer))
    fit(nn.Sequential(neck, head), example, config, work_dir)
    return neck, head
