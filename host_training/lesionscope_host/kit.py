"""An install kit: the installer's own folders, with wheels in place of the source and of a package index."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from lesionscope.errors import LesionscopeError

_COPIED = ("deploy", "firmware_config")
_WHEELS = "wheels"
_GLIBC_MINORS = range(17, 42)  # up to Trixie's 2.41


def build_kit(source: Path, folder: Path, machine: str = "aarch64") -> None:
    """An earlier kit in `folder` is replaced, but only once everything has been fetched."""
    locks = sorted(source.glob("deploy/python*.lock"))
    if not locks:
        raise LesionscopeError(f"{source}: not a clone of lesionscope; name one with --source")
    earlier_kit = {_WHEELS, *_COPIED} if any(folder.glob(f"{_WHEELS}/lesionscope-*.whl")) else set()
    if {path.name for path in folder.glob("[!.]*")} - earlier_kit:
        raise LesionscopeError(f"{folder}: it holds other files; name a new folder, or an earlier kit")
    tags = [f"manylinux2014_{machine}", *(f"manylinux_2_{minor}_{machine}" for minor in _GLIBC_MINORS)]
    with tempfile.TemporaryDirectory() as wheels:
        _pip("wheel", "--wheel-dir", wheels, source.resolve())
        for lock in locks:
            target = [
                "--python-version",
                lock.stem.removeprefix("python"),
                *(f"--platform={tag}" for tag in tags),
            ]
            _pip("download", "--dest", wheels, "--only-binary", ":all:", *target, "--requirement", lock)
        for name in (_WHEELS, *_COPIED):
            shutil.rmtree(folder / name, ignore_errors=True)
            _copy(Path(wheels) if name == _WHEELS else source / name, folder / name)
    os.sync()  # people pull a stick out as soon as the prompt is back


def _pip(command: str, *arguments: str | Path) -> None:
    """Without dependencies, since pip would pick those of this machine. The lock files are complete."""
    run = [sys.executable, "-m", "pip", command, "--quiet", "--no-deps", *arguments]
    if subprocess.run(run).returncode:
        raise LesionscopeError("pip failed; building a kit needs pip and a network")


def _copy(source: Path, target: Path) -> None:
    """Contents only: a stick's FAT file system refuses modes."""
    for path in source.rglob("*"):
        if path.is_file():
            copy = target / path.relative_to(source)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)
