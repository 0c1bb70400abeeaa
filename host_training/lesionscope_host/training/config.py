"""The one description of a training run."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from lesionscope_host.datasets.samples import Sample


@dataclass(frozen=True, kw_only=True)
class RunConfig:
    """Everything that shapes one network's training. `loss` and `augmentation` are frozen dataclasses."""

    name: str
    backbone: str
    loss: object
    augmentation: object
    data: str  # from `digest` or `digest_of_samples`
    steps: int  # batches
    learning_rate: float
    seed: int = 0
    batch_size: int = 32
    weight_decay: float = 0.05
    warm_up: float = 0.05  # the share of the steps over which the learning rate rises
    max_gradient_norm: float = 3.0


def digest(parts: Iterable[object]) -> str:
    """A short hash of values, bytes and the contents of files."""
    total = hashlib.sha256()
    for part in parts:
        content = part.read_bytes() if isinstance(part, Path) else part
        total.update(content if isinstance(content, bytes) else repr(content).encode())
    return total.hexdigest()[:12]


def digest_of_samples(samples: Iterable[Sample], *more: object) -> str:
    """A hash that changes with any photo, mask, label or source, and not with where they are kept."""
    parts = (part for one in samples for part in (one.image, one.mask, one.label, one.dataset))
    return digest([*parts, *more])
