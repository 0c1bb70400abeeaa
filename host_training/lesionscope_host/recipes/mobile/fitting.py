"""The training loop that every network of the recipe goes through."""

import hashlib
import math
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel
from tqdm import tqdm

from lesionscope_host import processes
from lesionscope_host.datasets.labels import Sample

BATCH_SIZE = 32
_SECONDS_BETWEEN_CHECKPOINTS = 60
_SETTLING_BATCHES = 40
_DRAFT_SHARE = 0.72

Example = Sequence[NDArray[Any]]


@dataclass(frozen=True)
class Job:
    name: str
    steps: int
    learning_rate: float
    seed: int
    checkpoint: Path

    @classmethod
    def create(
        cls,
        name: str,
        steps: int,
        learning_rate: float,
        seed: int,
        work_dir: Path,
        samples: Sequence[Sample],
        depends_on: Sequence[object],
    ) -> Self:
        """The checkpoint is named after all that shapes it, so a changed run never resumes a stale one."""
        digest = hashlib.sha256()
        photos = [part for sample in samples for part in (sample.image, sample.mask, sample.label)]
        for part in (steps, learning_rate, seed, *depends_on, *photos):
            digest.update(part.read_bytes() if isinstance(part, Path) else repr(part).encode())
        return cls(name, steps, learning_rate, seed, work_dir / f"{name}-{digest.hexdigest()[:12]}.pt")


def fit(
    network: nn.Module,
    draw_example: Callable[[Generator], Example],
    loss_of: Callable[..., Tensor],
    job: Job,
    draw_draft: Callable[[Generator], Example] | None = None,
) -> None:
    """Train in place, going on from the job's checkpoint if there is one.

    `loss_of` takes the network and a batch. Several processes each take a batch and share one update, so
    the job's steps are counted in batches and are done in fewer updates. Cheaper examples from `draw_draft`
    fill all but the last part of the run.
    """
    device = best_device()
    network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    optimiser = torch.optim.AdamW(
        [
            {"params": [p for p in network.parameters() if p.ndim > 1], "weight_decay": 0.05},
            {"params": [p for p in network.parameters() if p.ndim <= 1], "weight_decay": 0.0},
        ],
        fused=True,
    )
    done = 0
    if saved := processes.from_first(lambda: job.checkpoint.exists() and torch.load(job.checkpoint, "cpu")):
        network.load_state_dict(saved["network"])
        optimiser.load_state_dict(saved["optimiser"])
        done = saved["steps"]
    stride = processes.count()
    shared = DistributedDataParallel(network) if stride > 1 else network

    def batch_loss(model: nn.Module, step: int) -> Tensor:
        # Seeded by step, so a resumed run sees the same batches as an unbroken one.
        random = np.random.default_rng([job.seed, step])
        torch.manual_seed(int(random.integers(2**31)))
        draw = draw_draft if draw_draft and step < _DRAFT_SHARE * job.steps else draw_example
        examples = [draw(random) for _ in range(BATCH_SIZE)]
        batch = [torch.from_numpy(np.stack(part)).to(device) for part in zip(*examples, strict=True)]
        with fast_precision(device):
            return loss_of(model, *batch)

    if done < job.steps:
        draw_example(np.random.default_rng(0))  # a source that is slow to start must not skew the time left
    saved_at, recent_losses = time.monotonic(), deque[float](maxlen=50)
    quiet = done >= job.steps or not processes.is_first()
    with tqdm(None, job.name, job.steps, initial=done, unit="batch", mininterval=2, disable=quiet) as bar:
        for step in range(done, job.steps, stride):
            for group in optimiser.param_groups:
                group["lr"] = job.learning_rate * math.sqrt(stride) * _warm_then_cool(step / job.steps)
            loss = batch_loss(shared, step + processes.rank())
            optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(network.parameters(), 3.0)
            optimiser.step()
            recent_losses.append(loss.item())
            bar.set_postfix(loss=f"{np.mean(recent_losses):.3f}", refresh=False)
            bar.update(min(stride, job.steps - step))
            if finished := step + stride >= job.steps:
                _settle_batch_norms(network, batch_loss, job.steps)
            if processes.is_first() and (
                finished or time.monotonic() - saved_at > _SECONDS_BETWEEN_CHECKPOINTS
            ):
                state = {"network": network.state_dict(), "optimiser": optimiser.state_dict()}
                save_whole({**state, "steps": step + stride}, job.checkpoint)
                saved_at = time.monotonic()
    network.cpu().eval()


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def fast_precision(device: torch.device) -> torch.autocast:
    has_bfloat16 = device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16)


def save_whole(state: object, path: Path) -> None:
    """An interruption leaves the file as it was."""
    path.parent.mkdir(parents=True, exist_ok=True)
    torch.save(state, path.with_suffix(".partial"))
    path.with_suffix(".partial").replace(path)


def _warm_then_cool(progress: float) -> float:
    return min(1.0, 0.05 + progress / 0.05) * (1 + math.cos(math.pi * progress)) / 2


def _settle_batch_norms(
    network: nn.Module, batch_loss: Callable[[nn.Module, int], Tensor], steps: int
) -> None:
    """Replace the running statistics, which follow the last few batches, with a mean over many."""
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.reset_running_stats()
            layer.momentum = None
    with torch.no_grad():
        for step in range(steps, steps + min(steps, _SETTLING_BATCHES)):
            batch_loss(network, step)
