"""What the benchmarks of the device path share: timing in turns, and Markdown tables."""

import os
import statistics
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

SHARED = Path(__file__).parents[3] / "shared"


def milliseconds(*works, rounds=9, warm_up=1, clock=time.perf_counter):
    """The median time of each, taken in turns so that a busy moment slows them all."""
    times = [[] for _ in works]
    for _ in range(warm_up + rounds):
        for work, taken in zip(works, times, strict=True):
            start = clock()
            work()
            taken.append(1000 * (clock() - start))
    return [statistics.median(taken[warm_up:]) for taken in times]


def row(*cells):
    texts = [
        (f"{cell:,.0f}" if cell >= 99.5 else f"{cell:#.3g}") if isinstance(cell, float) else str(cell)
        for cell in cells
    ]
    print(f"| {' | '.join(texts)} |", flush=True)


def table(*titles):
    print()
    row(*titles)
    print("|---" * len(titles) + "|")


@contextmanager
def scratch_folder():
    """Commands that start meanwhile run as installed ones do: from bytecode, and with the usual allocator."""
    with tempfile.TemporaryDirectory() as folder:
        for name in [name for name in os.environ if name.startswith(("MALLOC_", "PYTHONDONTWRITEBYTECODE"))]:
            del os.environ[name]
        os.environ.setdefault("PYTHONPYCACHEPREFIX", str(Path(folder, "bytecode")))
        yield Path(folder)
