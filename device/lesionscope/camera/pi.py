"""A Raspberry Pi camera module, through picamera2."""

import json
import os
import threading
from contextlib import suppress
from tempfile import NamedTemporaryFile
from typing import Any

from lesionscope.arrays import Rgb
from lesionscope.camera.freeze import FreezeGuard
from lesionscope.camera.profiles import profile_for
from lesionscope.camera.protocol import Camera, CameraError, Controls

_WAIT_SECONDS = 2.0  # picamera2 waits forever unless told
_SEARCH_SECONDS = 30.0
_AUTOMATIC = {"AeEnable": True, "AwbEnable": True}


def is_attached() -> bool:
    """True too if libcamera fails or hangs, so that the pages name the cause and show no drawings."""
    absent = threading.Event()

    def look() -> None:
        with suppress(Exception):
            try:
                from picamera2 import Picamera2
            except ModuleNotFoundError:
                absent.set()
                return
            # libcamera lists USB webcams too, and those do better through OpenCV.
            if all("/usb" in camera["Id"] for camera in Picamera2.global_camera_info()):
                absent.set()

    thread = threading.Thread(target=look, name="camera search", daemon=True)
    thread.start()
    thread.join(_SEARCH_SECONDS)
    return not absent.is_set()


def _opened(picamera2: Any) -> Any:
    """The first camera, without the adaptive contrast that would follow the scene past a colour lock."""
    model = picamera2.global_camera_info()[0]["Model"]
    with NamedTemporaryFile("w") as file:
        tuning_path = None
        with suppress(RuntimeError, StopIteration, KeyError):  # a sensor with no such file, or no such step
            tuning = picamera2.load_tuning_file(f"{model}.json")
            picamera2.find_tuning_algo(tuning, "rpi.contrast")["ce_enable"] = 0
            json.dump(tuning, file)
            file.flush()
            tuning_path = file.name
        # libcamera reads the tuning as it starts, and has been started to ask for the model.
        picamera2._cm._cms = None
        camera = picamera2.__new__(picamera2)
        try:
            camera.__init__(tuning=tuning_path)
        except Exception:
            _release_half_open(camera)
            raise
        finally:
            os.environ.pop("LIBCAMERA_RPI_TUNING_FILE", None)
    return camera


def _release_half_open(camera: Any) -> None:
    """A constructor that fails leaves its pipe open, and its camera among those that picamera2 listens to."""
    if getattr(camera, "is_open", False):
        camera.close()
        return
    if hasattr(camera, "camera_idx"):
        camera._cm.cleanup(camera.camera_idx)
    if hasattr(camera, "notifymeread"):
        camera.notifymeread.close()
        os.close(camera.notifyme_w)


class PiCamera(Camera):
    """Stays in one binned video mode: switching modes leaks camera memory and changes the denoising."""

    kind = "pi"

    def __init__(self) -> None:
        self._camera: Any = None
        self._metadata: dict[str, Any] = {}
        self._frame_microseconds = 0
        self._guard = FreezeGuard()

    def open(self) -> None:
        try:
            from picamera2 import Picamera2
        except ImportError as error:
            raise CameraError(
                "picamera2 is not installed; run: sudo apt install python3-picamera2"
            ) from error
        except ValueError as error:
            raise CameraError("picamera2 needs the system's own NumPy; run the installer again") from error
        try:
            self._camera = camera = _opened(Picamera2)
            profile = profile_for(camera.camera_properties["Model"], camera.sensor_resolution)
            self.name = profile.name
            if profile.nearest_focus_cm:
                self.name += f", nearest focus {profile.nearest_focus_cm:g} cm"
            self._frame_microseconds = round(1e6 / profile.frames_per_second)
            # picamera2 names formats backwards: "BGR888" arrays hold R, G, B.
            main = {"size": profile.size, "format": "BGR888"}
            camera.configure(camera.create_preview_configuration(main=main, buffer_count=3))
            self._set(profile.controls | {"FrameDurationLimits": (self._frame_microseconds,) * 2})
            camera.start()
        except IndexError as error:
            raise CameraError("no Pi camera was found; check the ribbon cable") from error
        except RuntimeError as error:
            raise CameraError(f"the Pi camera is busy or could not start: {error}") from error

    def close(self) -> None:
        camera, self._camera = self._camera, None
        if camera is not None:
            camera.close()

    def read(self, fresh: bool = False) -> Rgb:
        return self._guard.first_new(lambda: self._next_frame(fresh))

    def _next_frame(self, fresh: bool) -> Rgb:
        try:
            request = self._camera.capture_request(wait=_WAIT_SECONDS, flush=True if fresh else None)
        except TimeoutError as error:
            self._camera.cancel_all_and_flush()
            raise CameraError("the Pi camera stopped sending frames; check the ribbon cable") from error
        try:
            self._metadata = request.get_metadata()
            rgb: Rgb = request.make_array("main")
            return rgb
        finally:
            request.release()

    def controls(self) -> Controls:
        red, blue = self._metadata["ColourGains"]
        exposure, gain = self._metadata["ExposureTime"], self._metadata["AnalogueGain"]
        return {"exposure": exposure, "gain": gain, "red": red, "blue": blue}

    def light_kelvin(self) -> float | None:
        return self._metadata.get("ColourTemperature")

    def lock(self, controls: Controls, brightness: float = 1.0) -> None:
        if not controls:
            self._set(_AUTOMATIC)
            return
        # An exposure cannot outlast its frame; gain makes up the rest.
        light = controls["exposure"] * controls["gain"] * brightness
        exposure = min(light, 0.9 * self._frame_microseconds)
        self._set(
            dict.fromkeys(_AUTOMATIC, False)
            | {
                "ExposureTime": round(exposure),
                "AnalogueGain": light / exposure,
                "ColourGains": (controls["red"], controls["blue"]),
            }
        )

    def _set(self, controls: dict[str, Any]) -> None:
        """Leaves out what this module lacks, such as autofocus, which would raise."""
        offered = self._camera.camera_controls
        self._camera.set_controls({name: value for name, value in controls.items() if name in offered})
