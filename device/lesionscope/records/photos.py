"""Photos as private files, kept in step with the database across a power cut.

A photo that is being added or erased waits in `pending/`. Whatever is found there at start-up goes back
if its record exists and is deleted if not, so no record lacks its photo and no photo outlives its record.
"""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path

import cv2

from lesionscope.arrays import Rgb
from lesionscope.files import locked, move, private_folder, sync_folder, wiped_if_replaced, write_private
from lesionscope.records.database import SET_ASIDE
from lesionscope.records.encryption import files, sealing
from lesionscope.records.encryption.vault import Vault
from lesionscope.records.room import require_room


def encode_photo(rgb: Rgb) -> bytes:
    """Made from the pixels alone, so no metadata of the original can come along."""
    bgr = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, (cv2.IMWRITE_JPEG_QUALITY, 95))[1].tobytes()


class PhotoFiles:
    def __init__(self, vault: Vault) -> None:
        self._vault, self._data_folder, self._folder = vault, vault.folder, vault.folder / "photos"
        self._pending = self._folder / "pending"

    def read(self, uid: str) -> bytes | None:
        """None if it is missing or damaged. Raises LockedError."""
        data = self._stored(uid)
        return None if data is None else files.unpacked(uid, data, self._vault)

    def is_sound(self, uid: str) -> bool:
        """Whether it is there, and as it was stored. That needs no key."""
        data, keyring = self._stored(uid) or b"", self._vault.keyring
        fits = files.checked(uid, data)[1]
        if files.is_sealed(data) or keyring.converted:
            return bool(fits and keyring.public and data.startswith(sealing.file_start(keyring.public)))
        return _is_whole_jpeg(data) if fits is None else fits

    def changed_at(self, uid: str) -> float | None:
        """None if it is missing."""
        for path in self._places(uid):
            with suppress(FileNotFoundError):
                return path.stat().st_ctime
        return None

    def write_pending(self, uid: str, jpeg: bytes) -> None:
        require_room(private_folder(self._pending), len(jpeg))
        public = self._vault.keyring.public
        write_private(self._pending_path(uid), b"".join(files.packed(uid, [jpeg], public)))
        if public != self._vault.keyring.public:  # the conversion may have begun, and looked here already
            self.write_pending(uid, jpeg)

    def seal_all(
        self, no_erasing: Callable[[], AbstractContextManager[None]], give_up: Callable[[], bool]
    ) -> bool:
        """Encrypts the photos from before there was a key. Returns whether none is left."""
        is_complete, fault = True, None
        for path in self._pending.glob("*.jpg"):  # these are about to move
            with suppress(FileNotFoundError):
                is_complete &= files.is_sealed(path.read_bytes())
        for pattern in ("photos/??/*.jpg", f"{SET_ASIDE}/*/photos/*.jpg"):
            for path in self._data_folder.glob(pattern):
                if give_up():
                    return False
                try:
                    with self.settling(), suppress(FileNotFoundError):
                        self._seal(path, no_erasing)
                except OSError as error:  # one bad file must not leave the rest readable
                    fault = error
        if fault:
            raise fault
        return is_complete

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

    def _seal(self, path: Path, no_erasing: Callable[[], AbstractContextManager[None]]) -> None:
        with path.open("rb") as file:
            if files.is_sealed(file.peek(len(sealing.FILE_START))):
                return
            jpeg, fits = files.checked(path.stem, file.read())
        sealed = files.packed(path.stem, [jpeg], self._vault.keyring.public, fits is not False)
        draft = self._pending / "sealing"
        try:
            write_private(draft, b"".join(sealed))
            with wiped_if_replaced(path), no_erasing():
                if path.exists():
                    move(draft, path)
        finally:
            draft.unlink(missing_ok=True)

    def _stored(self, uid: str) -> bytes | None:
        for path in self._places(uid):
            with suppress(FileNotFoundError), path.open("rb") as file:
                data = file.read()
                if os.fstat(file.fileno()).st_nlink:  # or it has just been sealed, and is being wiped
                    return data
        return None

    def _places(self, uid: str) -> tuple[Path, ...]:
        """It may move between one try and the next."""
        return self._path(uid), self._pending_path(uid), self._path(uid)

    def _path(self, uid: str) -> Path:
        return self._folder / uid[:2] / f"{uid}.jpg"

    def _pending_path(self, uid: str) -> Path:
        return self._pending / f"{uid}.jpg"


def _is_whole_jpeg(data: bytes) -> bool:
    """All that can be said of a photo that an earlier release stored without a checksum."""
    return data.startswith(b"\xff\xd8") and data.endswith(b"\xff\xd9")
