"""Share work between the processes that torchrun starts. With one process, all of this does nothing."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import torch
from torch import distributed
from tqdm import tqdm

Item = TypeVar("Item")
Made = TypeVar("Made")


@contextmanager
def joined() -> Iterator[None]:
    if not distributed.is_torchelastic_launched():
        yield
        return
    if torch.accelerator.is_available():
        torch.accelerator.set_device_index(int(os.environ["LOCAL_RANK"]))
    distributed.init_process_group()
    try:
        yield
    finally:
        distributed.destroy_process_group()


def count() -> int:
    return distributed.get_world_size() if distributed.is_initialized() else 1


def rank() -> int:
    return distributed.get_rank() if distributed.is_initialized() else 0


def is_first() -> bool:
    """The first process alone prints and writes files."""
    return rank() == 0


def from_first(make: Callable[[], Made]) -> Made:
    """What the first process makes, in every process. The others may be on machines without its files."""
    if count() == 1:
        return make()
    parcel: list[Any] = [make() if is_first() else None]
    distributed.broadcast_object_list(parcel)
    made: Made = parcel[0]
    return made


def shared_map(work: Callable[[Item], Made], items: Sequence[Item], description: str) -> list[Made]:
    """`work` on each item, in order, with each process doing its share and all getting everything."""
    mine = items[rank() :: count()]
    made = [
        work(item) for item in tqdm(mine, description, unit="photo", disable=None if is_first() else True)
    ]
    if count() == 1:
        return made
    shares: list[Any] = [None] * count()
    distributed.all_gather_object(shares, made)
    return [shares[index % count()][index // count()] for index in range(len(items))]
