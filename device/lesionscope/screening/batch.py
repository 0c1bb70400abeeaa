"""Screen many files, on several cores when that pays."""

import multiprocessing
import os
import signal
import sys
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from functools import cache
from typing import Any

import cv2

from lesionscope.errors import LesionscopeError, PhotoError
from lesionscope.screening.answers import Answers
from lesionscope.screening.screener import Screener
from lesionscope.screening.tasks import Task

_FILES_PER_CHUNK = 8
_FILES_PER_WORKER = 16  # fewer would not repay starting it
_BYTES_PER_WORKER = 512 << 20  # for a photo at the limits
# A forked worker shares the loaded models. With Python 3.14's default, each would load its own.
_START_METHOD = "fork" if sys.platform == "linux" else None

Report = dict[str, Any]


@dataclass(frozen=True)
class Batch:
    site: str
    model: str | None
    answers: Answers


def default_jobs() -> int:
    """One for each core, unless the memory could not hold a large photo in each, as on a small Pi."""
    cores = os.cpu_count() or 1
    if not hasattr(os, "sysconf"):  # Windows
        return cores
    return max(1, min(cores, os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // _BYTES_PER_WORKER))


def screen_all(batch: Batch, tasks: Sequence[Task], jobs: int) -> Iterator[Report]:
    """A report for each task, in order."""
    _screener.cache_clear()
    _screener(batch.site, batch.model)  # a bad bundle fails here, and forked workers inherit a good one
    workers = min(jobs, len(tasks) // _FILES_PER_WORKER)
    if workers < 2:
        yield from (_report(batch, task) for task in tasks)
        return
    try:
        with ProcessPoolExecutor(workers, multiprocessing.get_context(_START_METHOD), _start_worker) as pool:
            running: deque[Future[list[Report]]] = deque()
            for start in range(0, len(tasks), _FILES_PER_CHUNK):
                running.append(pool.submit(_reports, batch, tasks[start : start + _FILES_PER_CHUNK]))
                if len(running) > 4 * workers:  # so that a slow reader, or Ctrl+C, leaves little in flight
                    yield from running.popleft().result()
            while running:
                yield from running.popleft().result()
    except BrokenProcessPool as error:
        raise LesionscopeError(
            "a screening process was stopped, perhaps for want of memory, and the remaining photos "
            "were not screened; try --jobs 1"
        ) from error


@cache
def _screener(site: str, model: str | None) -> Screener:
    return Screener.load(site, model=model)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    cv2.setNumThreads(1)


def _reports(batch: Batch, tasks: Sequence[Task]) -> list[Report]:
    return [_report(batch, task) for task in tasks]


def _report(batch: Batch, task: Task) -> Report:
    if os.path.isdir(task.photo):  # noqa: PTH112 (Path.is_dir may raise)
        fault = "holds no photos" if os.access(task.photo, os.R_OK) else "may not be read"
        return {"file": str(task.photo), "error": f"{task.photo}: the folder {fault}"}
    try:
        result = _screener(batch.site, batch.model).screen(task.photo, batch.answers)
    except PhotoError as error:
        return {"file": str(task.photo), "error": str(error)}
    if task.mask:
        task.mask.parent.mkdir(parents=True, exist_ok=True)
        task.mask.write_bytes(cv2.imencode(".png", result.mask())[1].tobytes())
    return {"file": str(task.photo), **result.to_dict()}
