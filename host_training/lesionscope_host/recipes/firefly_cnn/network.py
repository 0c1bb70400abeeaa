"""The three-layer CNN, and its training."""

import math
from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from lesionscope.arrays import Integers, Rgb
from lesionscope.methods.firefly_cnn.suspect_areas import HEIGHT, WIDTH

EPOCHS = 15
_CHANNELS = (3, 8, 16, 32)
_CELL = 5  # of the last feature map, which is an eighth of the picture each way
_FEATURES = _CHANNELS[-1] * (HEIGHT // 8 // _CELL) * (WIDTH // 8 // _CELL)
_DEGREES, _SHIFT_PIXELS = 20, 3
_BATCH, _LEARNING_RATE, _WEIGHT_DECAY = 16, 3e-3, 0.05


class Trunk(nn.Module):
    """Gives the mean of the last feature map over each cell of a coarse grid."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential()
        for inputs, outputs in pairwise(_CHANNELS):
            convolution = nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)
            self.layers.extend([convolution, nn.BatchNorm2d(outputs), nn.MaxPool2d(2), nn.ReLU()])
        self.layers.extend([nn.AvgPool2d(_CELL), nn.Flatten()])

    def forward(self, pictures: Tensor) -> Tensor:
        features: Tensor = self.layers((pictures - 128) / 64)
        return features


def augmented(picture: Rgb, random: Generator) -> Rgb:
    move = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), random.uniform(-_DEGREES, _DEGREES), 1)
    move[:, 2] = move[:, 2] + random.uniform(-_SHIFT_PIXELS, _SHIFT_PIXELS, 2)
    return cv2.warpAffine(
        picture, move, (WIDTH, HEIGHT), flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REFLECT
    )


def fit_cnn(pictures: Sequence[Rgb], labels: Integers, epochs: float, seed: int) -> nn.Sequential:
    """The trunk, then the fully connected layer that gives two logits."""
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    network = nn.Sequential(Trunk(), nn.Linear(_FEATURES, 2))
    network.to(memory_format=torch.channels_last)
    order = np.concatenate([random.permutation(len(pictures)) for _ in range(math.ceil(epochs))])
    order = order[: math.ceil(epochs * len(pictures))]
    batches = np.array_split(order, math.ceil(len(order) / _BATCH))
    optimiser = torch.optim.AdamW(network.parameters(), _LEARNING_RATE, weight_decay=_WEIGHT_DECAY)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, len(batches))
    for batch in batches:
        inputs = torch.from_numpy(np.stack([augmented(pictures[i], random) for i in batch.tolist()]))
        optimiser.zero_grad()
        logits = network(inputs.permute(0, 3, 1, 2).float())
        functional.cross_entropy(logits, torch.from_numpy(labels[batch])).backward()
        optimiser.step()
        schedule.step()
    return network.eval()
