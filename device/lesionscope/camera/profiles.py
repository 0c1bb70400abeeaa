"""How each Pi camera module is driven. The files are those of firmware_config/cameras."""

import tomllib
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt, StrictBool, ValidationError

from lesionscope.camera.protocol import CameraError

FOLDER = Path(__file__).with_name("modules")


class Profile(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, str_strip_whitespace=True)

    name: str
    sensor: str  # as libcamera names it
    size: tuple[PositiveInt, PositiveInt]
    frames_per_second: float = Field(ge=5, le=120)
    nearest_focus_cm: PositiveFloat | None = None
    controls: dict[str, StrictBool | int | float] = {}  # libcamera's


def read_profiles() -> dict[str, Profile]:
    """By sensor."""
    profiles: dict[str, Profile] = {}
    for path in sorted(FOLDER.glob("[!.]*.toml")):
        profile = _read(path)
        if profiles.setdefault(profile.sensor.lower(), profile) is not profile:
            raise CameraError(f"{path.name}: another profile is already for the sensor {profile.sensor}")
    return profiles


def profile_for(sensor: str, resolution: tuple[int, int]) -> Profile:
    """A module without a file gets its 2×2 binned mode, and macro autofocus if it has that."""
    return read_profiles().get(sensor.lower()) or Profile(
        name=sensor,
        sensor=sensor,
        size=(resolution[0] // 2, resolution[1] // 2),
        frames_per_second=30,
        controls={"AfMode": 2, "AfRange": 1},
    )


def _read(path: Path) -> Profile:
    try:
        return Profile.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
    except UnicodeDecodeError as error:
        raise CameraError(f"{path.name}: save it as UTF-8") from error
    except tomllib.TOMLDecodeError as error:
        raise CameraError(f"{path.name}: not valid TOML: {error}") from error
    except ValidationError as error:
        fault = error.errors()[0]
        raise CameraError(f"{path.name}: {fault['loc'][0]}: {fault['msg'].lower()}") from error
