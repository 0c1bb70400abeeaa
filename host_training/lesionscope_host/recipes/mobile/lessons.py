"""Training pictures with the teacher's description of each, made once and replayed by every fold."""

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
from tqdm import trange

from lesionscope.arrays import Floats
from lesionscope.imaging.resize import resize
from lesionscope_host import processes
from lesionscope_host.datasets.labels import Sample
from lesionscope_host.recipes.mobile.augment import relight
from lesionscope_host.recipes.mobile.crop_examples import CropExamples
from lesionscope_host.recipes.mobile.fitting import BATCH_SIZE, Example, best_device, fast_precision
from lesionscope_host.recipes.mobile.networks import as_batch
from lesionscope_host.recipes.mobile.teacher import GRID, TEACHER_WIDTH, Teacher

# The teacher is five times slower than training, so each lesson is used more than once.
_FEWEST_REPLAYS, _MOST_REPLAYS = 2, 10
_MOST_LESSONS = 16_000  # 3 GB of disk
_SPREAD_LESSONS = 512
_DESCRIPTION = (1 + GRID**2, TEACHER_WIDTH)


@dataclass(frozen=True)
class Taught:
    rows: NDArray[Any]  # a picture and its description in each
    sources: list[Sample]  # the photo that each was made from
    mean: Floats
    deviation: Floats


class Lessons:
    """Enough for a run of `steps` batches. Each process makes and replays its own share."""

    def __init__(self, examples: CropExamples, steps: int, seed: int, work_dir: Path) -> None:
        self.count = min(_MOST_LESSONS, steps * BATCH_SIZE // _FEWEST_REPLAYS)
        self.replayed_share = min(1, _MOST_REPLAYS * self.count / (steps * BATCH_SIZE))
        self._examples, self._seed, self._work_dir = examples, seed, work_dir

    @cached_property
    def taught(self) -> Taught:
        """Made on first use, so that a finished run resumes without it."""
        size, batches = self._examples.size, math.ceil(self.count / BATCH_SIZE / processes.count())
        row = np.dtype([("picture", np.uint8, (size, size, 3)), ("description", np.float16, _DESCRIPTION)])
        random = np.random.default_rng([self._seed, processes.rank(), 1])
        sources: list[Sample] = []
        device = best_device()
        teacher = Teacher().to(device).eval()
        self._work_dir.mkdir(parents=True, exist_ok=True)
        quiet = not processes.is_first()
        # A file with no name, so that no patient's picture outlives the run.
        with tempfile.TemporaryFile(dir=self._work_dir) as file, torch.no_grad(), fast_precision(device):
            for _ in trange(batches, desc="teaching", unit="batch", mininterval=2, disable=quiet):
                pictures, samples = zip(
                    *(self._examples.draw(random) for _ in range(BATCH_SIZE)), strict=True
                )
                described = teacher(as_batch(torch.from_numpy(np.stack(pictures)).to(device))).cpu().numpy()
                file.write(np.array(list(zip(pictures, described, strict=True)), row).tobytes())
                sources += samples
            rows = np.memmap(file, row, "r")
        some = rows["description"][:_SPREAD_LESSONS].astype(np.float32)
        # The whole is described in other terms than its cells.
        parts = [(some[:, :1], 1), (some[:, 1:], GRID**2)]
        mean, deviation = (
            np.concatenate([np.tile(measure(part, (0, 1)), (count, 1)) for part, count in parts])
            for measure in (np.mean, np.std)
        )
        return Taught(rows, sources, mean, deviation.clip(1e-3))


class Replay:
    """Draws a picture, its label, and the teacher's standardised description, which is NaN if it has none.

    Only lessons made from `samples` are replayed. A long run is filled up with `fresh` examples.
    """

    def __init__(self, lessons: Lessons, samples: Collection[Sample], fresh: CropExamples) -> None:
        self._lessons, self._samples, self.fresh = lessons, samples, fresh

    def at_size(self, size: int) -> "Replay":
        return Replay(self._lessons, self._samples, self.fresh.at_size(size))

    @cached_property
    def _usable(self) -> list[int]:
        images = {sample.image for sample in self._samples}
        return [row for row, source in enumerate(self._lessons.taught.sources) if source.image in images]

    def __call__(self, random: Generator) -> Example:
        if not self._usable or random.random() >= self._lessons.replayed_share:
            picture, sample = self.fresh.draw(random)
            return picture, self.fresh.targets.allowed([sample])[0], np.full(_DESCRIPTION, np.nan, np.float32)
        taught, row = self._lessons.taught, self._usable[random.integers(len(self._usable))]
        picture, cells = taught.rows["picture"][row], np.arange(1, 1 + GRID**2).reshape(GRID, GRID)
        turns = 0 if self.fresh.shows_mouths else int(random.integers(4))
        direction = random.choice([-1, 1])
        picture, cells = (np.rot90(grid, turns)[:, ::direction] for grid in (picture, cells))
        description = taught.rows["description"][row][np.append(0, cells)]
        picture = resize(np.ascontiguousarray(picture), self.fresh.size, self.fresh.size)
        return (
            relight(random, picture, exposure=0.08, cast=0.02, tone=0.08),
            self.fresh.targets.allowed([taught.sources[row]])[0],
            (description - taught.mean) / taught.deviation,
        )
