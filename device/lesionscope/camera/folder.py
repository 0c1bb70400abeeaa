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
        self._folder, self._position = folder, 0
        self._shown: tuple[tuple[int, ...], Rgb] | None = None  # with the state of its file
        self._pacer = Pacer(30)
        self._paths: list[Path] = []

    def open(self) -> None:
        """The folder may be on a stick that was pulled out, or be another stick by now."""
        self._paths = sorted(
            path for path in self._folder.glob("[!.]*") if path.suffix.lower() in SUFFIXES and path.is_file()
        )
        if not self._paths:
            raise CameraError(f"{self._folder}: the folder is missing or holds no photos")

    def close(self) -> None:
        self._shown = None

    def read(self, fresh: bool = False) -> Rgb:
        time.sleep(self._pacer.delay())
        path = self._paths[self._position % len(self._paths)]
        try:
            status = path.stat()
            state = (status.st_ino, status.st_ctime_ns, status.st_size)
            if self._shown is None or self._shown[0] != state:
                self._shown = state, read_photo(path).pixels(_SHORT_SIDE)
        except OSError as error:
            raise CameraError(f"{path}: {str(error.strerror).lower()}") from error
        except PhotoError as error:
            self.advance()
            raise CameraError(str(error)) from error
        return self._shown[1]

    def advance(self) -> None:
        self._position = (self._position + 1) % len(self._paths)
        self._shown = None
