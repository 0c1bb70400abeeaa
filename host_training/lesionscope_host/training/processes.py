"""Share work between the processes that torchrun starts. With one process, all of this does nothing."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import torch
from accelerate import Accelerator, PartialState
from accelerate.utils import broadcast_object_list, gather_object
from tqdm import tqdm

_ON_CPU = not torch.accelerator.is_available()


def accelerator() -> Accelerator:
    """The device of this process, in bfloat16 on a processor that has instructions for it."""
    has_bfloat16 = _ON_CPU and torch.cpu.get_capabilities().get("avx512_bf16")
    return Accelerator(cpu=_ON_CPU, mixed_precision="bf16" if has_bfloat16 else "no")


@contextmanager
def joined() -> Iterator[None]:
    """Join the other processes, and leave them in good order."""
    state = PartialState(_ON_CPU)
    try:
        yield
    finally:
        state.destroy_process_group()


def is_first() -> bool:
    """Whether this is the process that prints and writes files."""
    return bool(PartialState(_ON_CPU).is_main_process)


def from_first[Made](make: Callable[[], Made]) -> Made:
    """What the first process makes, in every process. The others may be on machines without its files."""
    made: Made = broadcast_object_list([make() if is_first() else None])[0]
    return made


def shared_map[Item, Made](
    work: Callable[[Item], Made], items: Sequence[Item], description: str, unit: str = "photo"
) -> list[Made]:
    """`work` on each item, in order, with each process doing its share and all getting everything."""
    state = PartialState(_ON_CPU)
    first, end = (len(items) * (state.process_index + step) // state.num_processes for step in (0, 1))
    mine = tqdm(items[first:end], description, unit=unit, disable=None if is_first() else True)
    made: list[Made] = gather_object([work(item) for item in mine])
    return made
