"""A program that tries again and again to open the real picamera2, over a libcamera with no usable camera."""

import gc
import json
import logging
import os
import sys
import threading
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import MagicMock

_STUBBED = (
    "libcamera videodev2 pykms kms av piexif pidng simplejpeg prctl OpenEXR Imath libarchive jsonschema"
)


class Stubs:
    def find_spec(self, name, path, target=None):
        return ModuleSpec(name, self, is_package=True) if name.split(".")[0] in _STUBBED.split() else None

    def create_module(self, spec):
        return MagicMock(__path__=[])

    def exec_module(self, module):
        pass


class Model:
    name = "Model"


class BusyCamera:
    id, properties, controls = "/base/imx708@1a", {Model: "imx708"}, {}

    def acquire(self):
        raise RuntimeError("Failed to acquire camera: Device or resource busy")

    def __getattr__(self, name):
        return lambda *arguments: self.acquire()


def main(tries):
    sys.meta_path.insert(0, Stubs())
    logging.disable()
    import libcamera
    from picamera2 import Picamera2

    from lesionscope.camera.pi import PiCamera
    from lesionscope.camera.protocol import CameraError

    found, cameras, (events, ready) = {}, [], os.pipe()
    os.write(ready, b"!")  # or each end of picamera2's listener would take 0.2 s
    sys.setswitchinterval(1e-4)

    def start_libcamera():
        if tuning := os.environ.get("LIBCAMERA_RPI_TUNING_FILE"):
            contrast = json.loads(Path(tuning).read_text())["rpi.contrast"]
            found["adaptive contrast when libcamera started"] = contrast["ce_enable"]
        return SimpleNamespace(cameras=cameras, event_fd=events, get_ready_requests=list)

    def in_use():
        gc.collect()
        return len(list(Path("/proc/self/fd").iterdir())), threading.active_count()

    libcamera.CameraManager = SimpleNamespace(singleton=start_libcamera)
    libcamera.Rectangle = libcamera.Size = libcamera.Point = BusyCamera
    Picamera2.load_tuning_file = lambda name: {"rpi.contrast": {"ce_enable": 1}}
    for fault in ("missing", "busy"):
        cameras[:] = [BusyCamera()] if fault == "busy" else []
        found[fault], camera = {"before": in_use()}, PiCamera()
        for _ in range(tries):
            try:
                camera.open()
            except CameraError as error:
                found[fault]["error"] = str(error)
            camera.close()
        found[fault]["after"] = in_use()
    print(json.dumps(found))


if __name__ == "__main__":
    main(int(sys.argv[1]))
