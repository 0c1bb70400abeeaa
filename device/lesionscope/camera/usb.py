"""A USB camera, through OpenCV."""

from pathlib import Path

import cv2

from lesionscope.arrays import Rgb
from lesionscope.camera.freeze import FreezeGuard
from lesionscope.camera.protocol import Camera, CameraError, Controls

_WANTED_SIZE = (1920, 1080)  # the driver picks its nearest
_BUFFERS = 2
_MANUAL_EXPOSURE, _AUTOMATIC_EXPOSURE = 1, 3  # V4L2's menu entries
_STOPPED = "the USB camera stopped sending frames; check its cable"


def _devices() -> list[Path]:
    """By id, because on a Pi the low video numbers can belong to the codec or the camera port."""
    return sorted(Path("/dev/v4l/by-id").glob("usb-*-video-index0"))


def is_attached() -> bool:
    return bool(_devices())


class UsbCamera(Camera):
    kind = "usb"

    def __init__(self) -> None:
        self._capture = cv2.VideoCapture()
        self._guard = FreezeGuard()

    def open(self) -> None:
        devices = _devices()
        opened = self._capture.open(str(devices[0]), cv2.CAP_V4L2) if devices else self._capture.open(0)
        if not opened:
            raise CameraError("no USB camera was found, or another program is using it")
        self._capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
        self._capture.set(cv2.CAP_PROP_FRAME_WIDTH, _WANTED_SIZE[0])
        self._capture.set(cv2.CAP_PROP_FRAME_HEIGHT, _WANTED_SIZE[1])
        self._capture.set(cv2.CAP_PROP_BUFFERSIZE, _BUFFERS)
        self.lock({})  # a webcam remembers manual settings from its last user

    def close(self) -> None:
        self._capture.release()

    def read(self, fresh: bool = False) -> Rgb:
        if fresh:  # the driver's queue holds frames from when it was last read, perhaps of someone else
            for _ in range(max(_BUFFERS, int(self._capture.get(cv2.CAP_PROP_BUFFERSIZE)))):
                if not self._capture.grab():
                    raise CameraError(_STOPPED)
        return self._guard.first_new(self._next_frame)

    def _next_frame(self) -> Rgb:
        delivered, bgr = self._capture.read()
        if not delivered:
            raise CameraError(_STOPPED)
        return cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB, dst=bgr)

    def controls(self) -> Controls:
        exposure = self._capture.get(cv2.CAP_PROP_EXPOSURE)
        temperature = self._capture.get(cv2.CAP_PROP_WB_TEMPERATURE)
        return {"exposure": exposure, "temperature": temperature} if exposure > 0 else {}

    def lock(self, controls: Controls, brightness: float = 1.0) -> None:
        self._capture.set(cv2.CAP_PROP_AUTO_WB, 0 if controls else 1)
        self._capture.set(cv2.CAP_PROP_AUTO_EXPOSURE, _MANUAL_EXPOSURE if controls else _AUTOMATIC_EXPOSURE)
        if controls:
            self._capture.set(cv2.CAP_PROP_EXPOSURE, controls["exposure"] * brightness)
            self._capture.set(cv2.CAP_PROP_WB_TEMPERATURE, controls["temperature"])
