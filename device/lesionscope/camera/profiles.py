"""How each Pi camera module is driven. The files are those of firmware_config/cameras."""

import tomllib
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct, structs

from lesionscope.camera.protocol import CameraError
from lesionscope.shapes import Finite, Positive, ShapeError, parse

FOLDER = Path(__file__).with_name("modules")
_Pixels = Annotated[int, Meta(gt=0)]


class Profile(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    sensor: str  # as libcamera names it
    size: tuple[_Pixels, _Pixels]
    frames_per_second: Annotated[float, Meta(ge=5, le=120)]
    nearest_focus_cm: Positive | None = None
    controls: dict[str, bool | int | Finite] = {}  # libcamera's

    def __post_init__(self) -> None:
        structs.force_setattr(self, "name", self.name.strip())
        structs.force_setattr(self, "sensor", self.sensor.strip())
        structs.force_setattr(self, "controls", {key.strip(): value for key, value in self.controls.items()})


def read_profiles() -> dict[str, Profile]:
    """By sensor."""
    profiles: dict[str, Profile] = {}
    for path in sorted(FOLDER.glob("[!.]*.toml")):
        profile = _read(path)
        if profiles.setdefault(profile.sensor.lower(), profile) is not profile:
            raise CameraError(f"{path.name}: another profile is already for the sensor {profile.sensor}")
    return profiles


def profile_for(sensor: str, resolution: tuple[int, int]) -> Profile:
    """A module without a file gets its 2×2 binned mode, and autofocus over its full range if it has that."""
    return read_profiles().get(sensor.lower()) or Profile(
        name=sensor,
        sensor=sensor,
        size=(resolution[0] // 2, resolution[1] // 2),
        frames_per_second=30,
        controls={"AfMode": 2, "AfRange": 2},
    )


def _read(path: Path) -> Profile:
    try:
        return parse(Profile, tomllib.loads(path.read_text("utf-8-sig")))
    except UnicodeDecodeError as error:
        raise CameraError(f"{path.name}: save it as UTF-8") from error
    except tomllib.TOMLDecodeError as error:
        raise CameraError(f"{path.name}: not valid TOML: {error}") from error
    except ShapeError as error:
        raise CameraError(f"{path.name}: {error}") from error
