"""The training loop that every network goes through."""

import ast
import inspect
import math
import textwrap
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor, nn
from tqdm import tqdm

from lesionscope.files import whole_file
from lesionscope_host.training import processes
from lesionscope_host.training.config import RunConfig, digest

_SECONDS_BETWEEN_CHECKPOINTS = 60
_SETTLING_BATCHES = 40

type Example = Sequence[NDArray[Any]]
type Examples = Callable[[Generator, float], Example]  # given the share of the run that is done


def fit(network: nn.Module, examples: Examples, config: RunConfig, work_dir: Path) -> None:
    """Train in place, going on from the run's checkpoint in `work_dir` if there is one.

    `config.loss` is called with the network and a batch. Several processes each take a batch and share one
    update, so the run's steps are counted in batches and are done in fewer updates.
    """
    assert callable(config.loss)
    loss_of, checkpoint = config.loss, checkpoint_of(network, config, work_dir)
    accelerator = processes.accelerator()
    network.to(accelerator.device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    optimiser = torch.optim.AdamW(
        [
            {"params": [p for p in network.parameters() if p.ndim > 1], "weight_decay": config.weight_decay},
            {"params": [p for p in network.parameters() if p.ndim <= 1], "weight_decay": 0.0},
        ],
        fused=True,
    )
    done, stride, rank = 0, accelerator.num_processes, accelerator.process_index
    if saved := processes.from_first(lambda: checkpoint.exists() and torch.load(checkpoint, "cpu")):
        network.load_state_dict(saved["network"])
        optimiser.load_state_dict(saved["optimiser"])
        done = saved["steps"]
    shared = accelerator.prepare_model(network)

    def losses(model: nn.Module, steps: range) -> Iterator[Tensor]:
        for step, batch in zip(steps, _batches(examples, config, steps), strict=True):
            torch.manual_seed(config.seed + step)
            yield loss_of(model, *(part.to(accelerator.device) for part in batch))

    saved_at, recent = time.monotonic(), deque[float](maxlen=50)
    steps, quiet = range(done, config.steps, stride), done >= config.steps or not processes.is_first()
    with tqdm(
        None, config.name, config.steps, initial=done, unit="batch", mininterval=2, disable=quiet
    ) as bar:
        mine = range(steps.start + rank, steps.stop + rank, stride)
        for step, loss in zip(steps, losses(shared, mine), strict=True):
            for group in optimiser.param_groups:
                group["lr"] = math.sqrt(stride) * _learning_rate(config, step)
            optimiser.zero_grad()
            accelerator.backward(loss)
            nn.utils.clip_grad_norm_(network.parameters(), config.max_gradient_norm)
            optimiser.step()
            recent.append(loss.item())
            bar.set_postfix(loss=f"{np.mean(recent):.3f}", refresh=False)
            bar.update(min(stride, config.steps - step))
            if finished := step == steps[-1]:
                more = range(config.steps, config.steps + min(config.steps, _SETTLING_BATCHES))
                _settle_batch_norms(network, losses(network, more))
            if processes.is_first() and (
                finished or time.monotonic() - saved_at > _SECONDS_BETWEEN_CHECKPOINTS
            ):
                state = {"network": network.state_dict(), "optimiser": optimiser.state_dict()}
                save_whole({**state, "steps": step + stride}, checkpoint)
                saved_at = time.monotonic()
    accelerator.unwrap_model(shared, keep_fp32_wrapper=False).cpu().eval()


def checkpoint_of(network: nn.Module, config: RunConfig, work_dir: Path) -> Path:
    """A file named after the config, the loss's code and the first weights, so none is ever stale."""
    loss_code = ast.dump(ast.parse(textwrap.dedent(inspect.getsource(type(config.loss)))))
    weights = (tensor.numpy().tobytes() for tensor in network.state_dict().values())
    return work_dir / f"{config.name}-{digest([config, loss_code, *weights])}.pt"


def save_whole(state: object, path: Path) -> None:
    """Save with PyTorch, so that an interruption leaves the file as it was."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with whole_file(path) as file:
        torch.save(state, file)


def _batches(examples: Examples, config: RunConfig, steps: range) -> Iterator[list[Tensor]]:
    """Seeded by step, so a resumed run sees the same batches. Each is drawn while the one before trains."""

    def draw(step: int) -> list[Tensor]:
        random = np.random.default_rng([config.seed, step])
        drawn = [examples(random, step / config.steps) for _ in range(config.batch_size)]
        return [torch.from_numpy(np.stack(part)) for part in zip(*drawn, strict=True)]

    with ThreadPoolExecutor(1) as thread:
        ahead = deque(thread.submit(draw, step) for step in steps[:1])
        for step in steps[1:]:
            ahead.append(thread.submit(draw, step))
            yield ahead.popleft().result()
        yield from (last.result() for last in ahead)


def _learning_rate(config: RunConfig, step: int) -> float:
    progress = step / config.steps
    warmth = min(1.0, 0.05 + progress / config.warm_up)
    return config.learning_rate * warmth * (1 + math.cos(math.pi * progress)) / 2


def _settle_batch_norms(network: nn.Module, forward_passes: Iterator[Tensor]) -> None:
    """Replace the running statistics, which follow the last few batches, with a mean over many."""
    norms = [layer for layer in network.modules() if isinstance(layer, nn.BatchNorm2d)]
    for layer in norms:
        layer.reset_running_stats()
        layer.momentum = None
    with torch.no_grad():
        deque(forward_passes if norms else (), maxlen=0)
