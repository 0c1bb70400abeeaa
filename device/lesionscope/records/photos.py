"""Photos as private files, kept in step with the database across a power cut.

A photo that is being added or erased waits in `pending/`. Whatever is found there at start-up goes back
if its record exists and is deleted if not, so no record lacks its photo and no photo outlives its record.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

import cv2

from lesionscope.arrays import Rgb
from lesionscope.files import locked, move, private_folder, sync_folder, write_private
from lesionscope.records.database import SET_ASIDE
from lesionscope.records.room import require_room


def encode_photo(rgb: Rgb) -> bytes:
    """Made from the pixels alone, so no metadata of the original can come along."""
    bgr = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, (cv2.IMWRITE_JPEG_QUALITY, 95))[1].tobytes()


class PhotoFiles:
    def __init__(self, data_folder: Path) -> None:
        self._data_folder, self._folder = data_folder, data_folder / "photos"
        self._pending = self._folder / "pending"

    def read(self, uid: str) -> bytes | None:
        # It may move between one try and the next.
        for path in (self._path(uid), self._pending_path(uid), self._path(uid)):
            try:
                return path.read_bytes()
            except FileNotFoundError:
                continue
        return None

    def write_pending(self, uid: str, jpeg: bytes) -> None:
        require_room(private_folder(self._pending), len(jpeg))
        write_private(self._pending_path(uid), jpeg)

    def make_pending(self, uid: str) -> None:
        if self._path(uid).exists():
            private_folder(self._pending)
            move(self._path(uid), self._pending_path(uid))

    def delete_set_aside(self, uid: str) -> None:
        for path in self._data_folder.glob(f"{SET_ASIDE}/*/photos/{uid}.jpg"):
            path.unlink()

    def settling(self) -> AbstractContextManager[None]:
        """A kiosk that starts during a restore must not take the photo in hand for a leftover."""
        return locked(private_folder(self._pending))

    def settle(self, uid: str, keep: bool) -> None:
        pending = self._pending_path(uid)
        if not pending.exists():
            return
        if keep:
            private_folder(self._path(uid).parent)
            move(pending, self._path(uid))
        else:
            pending.unlink()
            sync_folder(self._pending)

    def settle_all(self, has_record: Callable[[str], bool]) -> None:
        with self.settling():
            for path in self._pending.iterdir():
                if path.suffix == ".jpg":
                    self.settle(path.stem, has_record(path.stem))
                else:
                    path.unlink()

    def _path(self, uid: str) -> Path:
        return self._folder / uid[:2] / f"{uid}.jpg"

    def _pending_path(self, uid: str) -> Path:
        return self._pending / f"{uid}.jpg"
