"""Stands in for OpenCV's VideoCapture. Like V4L2, it keeps full buffers until they are read."""

import time
from collections import deque
from types import SimpleNamespace

import cv2

_BUFFERS = 4  # whatever was asked for


def plug_in_webcam(monkeypatch, scene):
    """Returns the hardware, which a test changes at will."""
    hardware = SimpleNamespace(scene=scene, attached=True, frozen=False, frames=0, last=None)

    def expose():
        if not hardware.frozen:
            hardware.frames += 1
            hardware.last = cv2.cvtColor(hardware.scene, cv2.COLOR_RGB2BGR)
            hardware.last[0, -1, :2] = divmod(hardware.frames % 65536, 256)  # for a sensor's noise
        return hardware.last.copy()

    class Webcam:
        def open(self, *device):
            self.queue, self.lost = deque(expose() for _ in range(_BUFFERS)), not hardware.attached
            return hardware.attached

        def get(self, name):
            return _BUFFERS if name == cv2.CAP_PROP_BUFFERSIZE else 0

        def grab(self):
            time.sleep(0.002)
            self.lost |= not hardware.attached  # a handle does not outlive an unplugging
            if not self.lost:
                self.queue.append(expose())
                self.held = self.queue.popleft()
            return not self.lost

        def read(self):
            return (True, self.held) if self.grab() else (False, None)

        set = release = lambda *arguments: None

    monkeypatch.setattr(cv2, "VideoCapture", Webcam)
    return hardware
