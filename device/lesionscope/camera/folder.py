"""A camera that shows the photos in a folder, moving to the next after each capture."""

import time
from pathlib import Path

from lesionscope.arrays import Rgb
from lesionscope.camera.protocol import Camera, CameraError, Pacer
from lesionscope.errors import PhotoError
from lesionscope.imaging.photo import SUFFIXES, read_photo

_SHORT_SIDE = 1296  # as much as a Pi camera gives


class FolderCamera(Camera):
    kind = "folder"

    def __init__(self, folder: Path) -> None:
        self._paths = sorted(
            path
            for path in folder.iterdir()
            if path.suffix.lower() in SUFFIXES and not path.name.startswith(".")
        )
        if not self._paths:
            raise CameraError(f"{folder}: the folder holds no photos")
        self._position = 0
        self._frame: Rgb | None = None
        self._pacer = Pacer(30)

    def open(self) -> None:
        self._frame = None

    def close(self) -> None:
        self._frame = None

    def read(self, fresh: bool = False) -> Rgb:
        time.sleep(self._pacer.delay())
        if self._frame is None:
            try:
                self._frame = read_photo(self._paths[self._position]).pixels(_SHORT_SIDE)
            except PhotoError as error:
                self.advance()
                raise CameraError(str(error)) from error
        return self._frame

    def advance(self) -> None:
        self._position = (self._position + 1) % len(self._paths)
        self._frame = None
