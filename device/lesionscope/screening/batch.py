"""Screen many files, on several cores when that pays."""

import os
import signal
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2

from lesionscope.errors import LesionscopeError, PhotoError
from lesionscope.imaging.photo import SUFFIXES
from lesionscope.screening.answers import Answers
from lesionscope.screening.screener import Screener

_FILES_PER_CHUNK = 8
_FILES_PER_WORKER = 40  # fewer would not repay loading the bundle again
_CLUTTER = ("thumbs.db", "desktop.ini")

Report = dict[str, Any]


@dataclass(frozen=True)
class Task:
    photo: Path
    mask: Path | None


@dataclass(frozen=True)
class Batch:
    site: str
    model: str | None
    answers: Answers

    def load_screener(self) -> Screener:
        return Screener.load(self.site, model=self.model)


def find_tasks(paths: Sequence[Path], masks: Path | None) -> tuple[list[Task], list[Path]]:
    """A task for each photo, and the files in folders that were passed over as not named like photos."""
    tasks, passed_over = [], []
    for path in paths:
        files = list(_walk(path)) if path.is_dir() else [path]
        photos = [file for file in files if file == path or file.suffix.lower() in SUFFIXES]
        passed_over += sorted(set(files) - set(photos))
        # A folder without photos is a task too, so that it is reported as an error in its turn.
        for photo in photos or [path]:
            inside = photo.relative_to(path).parent if photo != path else Path()
            tasks.append(Task(photo, masks and masks / inside / f"{photo.stem}.png"))
    if masks:
        tasks = _with_safe_masks(tasks, masks.resolve(), paths)
    return tasks, passed_over


def _walk(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise error

    for parent, folders, files in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        for name in sorted(files):
            if not name.startswith(".") and name.lower() not in _CLUTTER:
                yield Path(parent, name)


def _with_safe_masks(tasks: list[Task], masks: Path, paths: Sequence[Path]) -> list[Task]:
    """Leave out an earlier run's masks, and refuse to write a mask over a photo or another photo's mask."""
    written = {task.mask.resolve() for task in tasks if task.mask}
    if any(path.resolve() in masks.parents for path in paths):
        tasks = [task for task in tasks if task.photo.resolve() not in written]
    owners = {task.photo.resolve(): task.photo for task in tasks}
    for task in dict.fromkeys(tasks):
        assert task.mask is not None
        if (mask := task.mask.resolve()) in owners:
            clash = "overwrite" if owners[mask].resolve() == mask else "have the same name as that of"
            raise LesionscopeError(f"the mask of {task.photo} would {clash} {owners[mask]}")
        owners[mask] = task.photo
    return tasks


def screen_all(batch: Batch, tasks: Sequence[Task], jobs: int) -> Iterator[Report]:
    """A report for each task, in order."""
    screener = batch.load_screener()
    workers = min(jobs, len(tasks) // _FILES_PER_WORKER)
    if workers < 2:
        yield from (_report(screener, batch, task) for task in tasks)
        return
    with ProcessPoolExecutor(workers, initializer=_start_worker, initargs=(batch,)) as pool:
        running: deque[Future[list[Report]]] = deque()
        for start in range(0, len(tasks), _FILES_PER_CHUNK):
            running.append(pool.submit(_screen_chunk, batch, tasks[start : start + _FILES_PER_CHUNK]))
            if len(running) > 4 * workers:  # so that a slow reader, or Ctrl+C, leaves little in flight
                yield from running.popleft().result()
        while running:
            yield from running.popleft().result()


_worker_screener: Screener


def _start_worker(batch: Batch) -> None:
    global _worker_screener
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    cv2.setNumThreads(1)
    _worker_screener = batch.load_screener()


def _screen_chunk(batch: Batch, tasks: Sequence[Task]) -> list[Report]:
    return [_report(_worker_screener, batch, task) for task in tasks]


def _report(screener: Screener, batch: Batch, task: Task) -> Report:
    if task.photo.is_dir():
        return {"file": str(task.photo), "error": f"{task.photo}: the folder holds no photos"}
    try:
        result = screener.screen(task.photo, batch.answers)
    except PhotoError as error:
        return {"file": str(task.photo), "error": str(error)}
    if task.mask:
        task.mask.parent.mkdir(parents=True, exist_ok=True)
        task.mask.write_bytes(cv2.imencode(".png", result.mask())[1].tobytes())
    return {"file": str(task.photo), **result.to_dict()}
