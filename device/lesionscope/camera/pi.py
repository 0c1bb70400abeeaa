"""A Raspberry Pi camera module, through picamera2."""

from typing import Any

from lesionscope.arrays import Rgb
from lesionscope.camera.freeze import FreezeGuard
from lesionscope.camera.profiles import profile_for
from lesionscope.camera.protocol import Camera, CameraError, Controls

_WAIT_SECONDS = 2.0  # picamera2 waits forever unless told
_AUTOMATIC = {"AeEnable": True, "AwbEnable": True}


def is_attached() -> bool:
    try:
        from picamera2 import Picamera2
    except ImportError:
        return False
    except ValueError:  # so that the pages name the cause, and do not show drawings
        return True
    # libcamera lists USB webcams too, and those do better through OpenCV.
    return any("/usb" not in camera["Id"] for camera in Picamera2.global_camera_info())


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
            self._camera = camera = Picamera2()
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
