"""Work through photos on every core. Decoding and the networks release Python's lock, so threads suffice."""

import os
from collections.abc import Callable, Iterator, Sequence
from multiprocessing.pool import ThreadPool

from tqdm import tqdm

_MAX_THREADS = 8  # each holds one decoded photo


def map_photos[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item], title: str
) -> Iterator[Result]:
    """The results in the items' order, with a progress bar on a terminal."""
    with ThreadPool(min(os.cpu_count() or 1, _MAX_THREADS)) as pool:
        yield from tqdm(pool.imap(work, items, 4), title, len(items), unit="photo", leave=False, disable=None)
