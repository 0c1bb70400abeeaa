"""Distillation: training pictures with a frozen DINOv2's features, made once and replayed by every fold."""

import math
import tempfile
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional
from tqdm import trange

from lesionscope.arrays import Floats
from lesionscope.imaging.resize import resize
from lesionscope_host.datasets.samples import Sample
from lesionscope_host.recipes.mobile.classifier.strong import DINOV2
from lesionscope_host.recipes.mobile.data.examples import CropExamples
from lesionscope_host.training import processes
from lesionscope_host.training.augmentation import relight
from lesionscope_host.training.backbones import Pretrained, as_batch
from lesionscope_host.training.loop import Example

TEACHER_WIDTH = 384
GRID = 7  # cells a side, as the trunk has
_TEACHER_SIZE = 2 * GRID * 14  # four of its 14-pixel patches to a cell
_FEATURES = (1 + GRID**2, TEACHER_WIDTH)
# The teacher is five times slower than training, so each of its pictures is used more than once.
_FEWEST_REPLAYS, _MOST_REPLAYS = 2, 10
_MOST_PICTURES = 16_000  # 3 GB of disk
_BATCH, _SPREAD_PICTURES = 32, 512


class Teacher(nn.Module):
    """Each picture's features as (1 + GRID², TEACHER_WIDTH): the whole, then its cells row by row."""

    def __init__(self) -> None:
        super().__init__()
        self.dino = Pretrained(DINOV2, img_size=_TEACHER_SIZE)

    def forward(self, rgb: Tensor) -> Tensor:
        small = functional.interpolate(rgb, _TEACHER_SIZE, mode="bilinear", antialias=True)
        tokens = self.dino.timm.forward_features(self.dino.normalise(small)).float()
        return torch.cat([tokens[:, :1], pool_cells(tokens[:, 1:], GRID)], 1)


def pool_cells(cells: Tensor, side: int) -> Tensor:
    """From (n, any square number, width) to (n, side², width)."""
    maps = cells.unflatten(1, (math.isqrt(cells.shape[1]), -1)).permute(0, 3, 1, 2)
    return functional.adaptive_avg_pool2d(maps, side).flatten(2).mT


@dataclass(frozen=True)
class _Stored:
    rows: NDArray[Any]  # a picture and its features in each
    sources: list[Sample]  # the photo that each was made from
    mean: Floats
    deviation: Floats


class TeacherFeatures:
    """Enough for a run that shows `shown` examples. Each process makes and replays its own share."""

    def __init__(self, examples: CropExamples, shown: int, seed: int, work_dir: Path) -> None:
        self.count = min(_MOST_PICTURES, shown // _FEWEST_REPLAYS)
        self.replayed_share = min(1, _MOST_REPLAYS * self.count / shown)
        self._examples, self._seed, self._work_dir = examples, seed, work_dir

    @cached_property
    def stored(self) -> _Stored:
        """Made on first use, so that a finished run resumes without it."""
        accelerator, size = processes.accelerator(), self._examples.pipeline.framing.size
        batches = math.ceil(self.count / _BATCH / accelerator.num_processes)
        row = np.dtype([("picture", np.uint8, (size, size, 3)), ("features", np.float16, _FEATURES)])
        random = np.random.default_rng([self._seed, accelerator.process_index, 1])
        sources: list[Sample] = []
        teacher = Teacher().to(accelerator.device).eval()
        self._work_dir.mkdir(parents=True, exist_ok=True)
        quiet = not processes.is_first()
        # A file with no name, so that no patient's picture outlives the run.
        with tempfile.TemporaryFile(dir=self._work_dir) as file, torch.no_grad(), accelerator.autocast():
            for _ in trange(batches, desc="distillation", unit="batch", mininterval=2, disable=quiet):
                pictures, samples = zip(*(self._examples.draw(random) for _ in range(_BATCH)), strict=True)
                features = teacher(as_batch(torch.from_numpy(np.stack(pictures)).to(accelerator.device)))
                file.write(np.array(list(zip(pictures, features.cpu().numpy(), strict=True)), row).tobytes())
                sources += samples
            rows = np.memmap(file, row, "r")
        some = rows["features"][:_SPREAD_PICTURES].astype(np.float32)
        # The whole is described in other terms than its cells.
        parts = [(some[:, :1], 1), (some[:, 1:], GRID**2)]
        mean, deviation = (
            np.concatenate([np.tile(measure(part, (0, 1)), (count, 1)) for part, count in parts])
            for measure in (np.mean, np.std)
        )
        return _Stored(rows, sources, mean, deviation.clip(1e-3))


class DistilledExamples:
    """Draws a picture, its label, and the teacher's standardised features, which are NaN if it has none.

    Only pictures made from `samples` are replayed. A long run is filled up with `fresh` examples.
    """

    def __init__(self, teacher: TeacherFeatures, samples: Collection[Sample], fresh: CropExamples) -> None:
        self._teacher, self._samples, self._fresh = teacher, samples, fresh

    @cached_property
    def _usable(self) -> list[int]:
        images = {sample.image for sample in self._samples}
        return [row for row, source in enumerate(self._teacher.stored.sources) if source.image in images]

    def __call__(self, random: Generator) -> Example:
        targets, framing = self._fresh.targets, self._fresh.pipeline.framing
        if not self._usable or random.random() >= self._teacher.replayed_share:
            picture, sample = self._fresh.draw(random)
            return picture, targets.allowed([sample])[0], np.full(_FEATURES, np.nan, np.float32)
        stored, row = self._teacher.stored, self._usable[random.integers(len(self._usable))]
        picture, cells = stored.rows["picture"][row], np.arange(1, 1 + GRID**2).reshape(GRID, GRID)
        turns = 0 if framing.whole_photo else int(random.integers(4))
        direction = random.choice([-1, 1])
        picture, cells = (np.rot90(grid, turns)[:, ::direction] for grid in (picture, cells))
        picture = resize(np.ascontiguousarray(picture), framing.size, framing.size)
        return (
            relight(random, picture, exposure=0.08, cast=0.02, tone=0.08),
            targets.allowed([stored.sources[row]])[0],
            (stored.rows["features"][row][np.append(0, cells)] - stored.mean) / stored.deviation,
        )
