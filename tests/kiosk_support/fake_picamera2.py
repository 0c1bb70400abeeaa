"""Stands in for picamera2, with its traps. tests/camera/test_pi.py holds it to the real signatures."""

import json
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np

_MODULE_3 = "AeEnable AwbEnable ExposureTime AnalogueGain ColourGains FrameDurationLimits AfMode AfRange"


def new_hardware():
    """What is plugged in and what it looks at. A test changes it at will."""
    return SimpleNamespace(
        attached=True,
        busy=False,
        hung=False,
        frozen=False,
        sensor="imx708",
        controls=set(_MODULE_3.split()),
        reflectance=(0.5, 0.02, 0.02),
        scene=None,  # a .npy file to show in place of one colour
        lamp=(1.0, 0.9, 0.6),
        kelvin=5000,
        opened=[],
        frames=0,
    )


class CompletedRequest:
    def __init__(self, camera):
        self._camera, self._metadata = (
            camera,
            camera._metadata() | {"ColourTemperature": camera.hardware.kelvin},
        )
        camera.hardware.frames += not camera.hardware.frozen
        camera._held += 1

    def get_metadata(self):
        return self._metadata

    def make_array(self, name):
        stream, metadata, hardware = self._camera._config[name], self._metadata, Picamera2.hardware
        red, blue = metadata["ColourGains"]
        light = np.multiply(hardware.reflectance, hardware.lamp) * (red, 1, blue)
        rgb = 255 * np.clip(light * metadata["ExposureTime"] * metadata["AnalogueGain"] / 50_000, 0, 1) ** (
            1 / 2.2
        )
        pixel = {"BGR888": rgb, "RGB888": rgb[::-1], "XBGR8888": [*rgb, 255]}[stream["format"]]
        width, height = stream["size"]
        row = np.full((1, width, len(pixel)), pixel, np.uint8)
        frame = row.repeat(height, axis=0) if hardware.scene is None else np.load(hardware.scene)
        frame[0, -1, :2] = divmod(hardware.frames % 65536, 256)  # for a sensor's noise
        return frame

    def release(self):
        self._camera._held -= 1


class Picamera2:
    hardware, _cm = new_hardware(), SimpleNamespace()

    @staticmethod
    def global_camera_info():
        about = {"Id": "/base/soc/i2c0mux/i2c@1/imx708@1a", "Num": 0, "Model": Picamera2.hardware.sensor}
        return [about] if Picamera2.hardware.attached else []

    @staticmethod
    def load_tuning_file(tuning_file):
        return {"rpi.contrast": {"ce_enable": 1}}

    @staticmethod
    def find_tuning_algo(tuning, name):
        return tuning[name]

    def __init__(self, camera_num=0, *, tuning=None):
        self._tuning = tuning and json.loads(Path(tuning).read_text())
        self.global_camera_info()[camera_num]
        if self.hardware.busy or any(camera.is_open for camera in self.hardware.opened):
            raise RuntimeError("Camera __init__ sequence did not complete.")
        self.is_open, self.started, self.sensor_resolution = True, False, (320, 180)
        self._set, self._held, self._stuck, self._flushes = {}, 0, False, 0
        self.hardware.opened.append(self)

    @property
    def camera_controls(self):
        return dict.fromkeys(self.hardware.controls, (0, 1, 0))

    @property
    def camera_properties(self):
        return {"Model": self.hardware.sensor}

    def create_preview_configuration(self, main=None, *, buffer_count=4):
        return {
            "main": {"format": "XBGR8888", "size": (640, 480)} | (main or {}),
            "buffer_count": buffer_count,
        }

    def configure(self, camera_config=None):
        self._config, self._set = camera_config, {}

    def set_controls(self, controls):
        for name in controls.keys() - self.hardware.controls:
            raise RuntimeError(f"Control {name} is not advertised by libcamera")
        self._set |= controls

    def start(self):
        self.started = True

    def capture_request(self, wait=None, *, flush=None):
        time.sleep(0.002)
        self._flushes += bool(flush)
        if (
            self.hardware.hung
            or self._stuck
            or not self.started
            or self._held >= self._config["buffer_count"]
        ):
            assert wait not in (None, True), "the real one would wait forever"
            self._stuck = True
            raise TimeoutError
        return CompletedRequest(self)

    def cancel_all_and_flush(self):
        self._stuck = False

    def close(self):
        assert not self._stuck, "the real one would wait behind the job that timed out"
        self.is_open = self.started = False

    def _metadata(self):
        """Automatic exposure makes the scene mid-grey; automatic colour undoes most of the lamp's."""
        red, green, blue = self.hardware.lamp
        automatic = {"ColourGains": (1.05 * green / red, 0.95 * green / blue), "AnalogueGain": 1.0}
        automatic["ExposureTime"] = 0.18 * 50_000 / (green * np.mean(self.hardware.reflectance))
        return automatic if self._set.get("AeEnable", True) else {name: self._set[name] for name in automatic}
