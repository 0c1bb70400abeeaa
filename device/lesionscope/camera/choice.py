"""Turn the `--camera` option into a camera."""

import os
from pathlib import Path

from lesionscope.camera import pi, usb
from lesionscope.camera.folder import FolderCamera
from lesionscope.camera.practice import PracticeCamera
from lesionscope.camera.protocol import Camera, CameraError

REAL_KINDS = ("pi", "usb")


def choose_camera(choice: str, last_real_kind: str | None = None) -> Camera:
    """With "auto", a kiosk that has had a real camera waits for it.

    A loose cable must not leave a health worker screening drawings in place of a person.
    """
    if choice == "auto":
        choice = "pi" if pi.is_attached() else "usb" if usb.is_attached() else last_real_kind or "practice"
    if choice == "pi":
        return pi.PiCamera()
    if choice == "usb":
        return usb.UsbCamera()
    if choice == "practice":
        return PracticeCamera()
    if os.sep not in choice and not Path(choice).is_dir():  # a path may be on a stick that comes later
        raise CameraError(f"{choice}: not a folder, nor one of auto, pi, usb and practice")
    return FolderCamera(Path(choice))
