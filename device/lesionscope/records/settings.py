"""What the set-up pages decide."""

from typing import Annotated, Any, Literal, Self

from msgspec import Meta, Struct, json

from lesionscope.records.database import Database, StorageError
from lesionscope.records.personal_text import CONTACT
from lesionscope.screening.answers import INTAKE
from lesionscope.shapes import Finite, ShapeError, decode_json, parse, parse_form, plain

INTAKE_FIELDS = (*INTAKE, *CONTACT)
_Pin = Annotated[int, Meta(ge=2, le=27)]


class StoredColourLock(Struct):
    controls: dict[str, Finite]
    brightness: Finite
    gains: tuple[Finite, Finite, Finite]


class Calibration(Struct):
    """True of one kind of camera only."""

    colour: StoredColourLock | None = None
    mm_per_pixel: dict[str, Finite] = {}  # by site, because a dermatoscope magnifies
    frame_size: tuple[int, int] | None = None  # of the frames on which the scales were measured

    def for_frames(self, size: tuple[int, int] | None) -> "Calibration":
        """With scales for frames of this size. Frames of another shape show another field, and have none."""
        if not (size and self.frame_size):
            return self
        across, down = (before / now for before, now in zip(self.frame_size, size, strict=True))
        scales = self.mm_per_pixel if abs(across / down - 1) < 0.01 else {}
        return Calibration(self.colour, {site: scale * across for site, scale in scales.items()}, size)


class Settings(Struct, frozen=True):
    format: Literal[1] = 1
    clinic_name: Annotated[str, Meta(max_length=60)] = ""
    referral_text: Annotated[str, Meta(max_length=200)] = ""
    language: str = "en"
    retention_days: Annotated[int, Meta(ge=1, le=36500)] | None = None
    idle_seconds: Annotated[int, Meta(ge=30, le=1800)] = 180
    rotation: Annotated[int, Meta(ge=0, le=270, multiple_of=90)] = 0
    button_pin: _Pin | None = None
    light_pin: _Pin | None = None
    calibrations: dict[str, Calibration] = {}  # by kind of camera
    last_real_camera: str | None = None
    printer: tuple[str, str] | None = None  # its address and its name
    intake: tuple[Literal[INTAKE_FIELDS], ...] = ()  # type: ignore[valid-type]
    further_views: tuple[str, ...] = ()
    review_percent: Annotated[int, Meta(ge=0, le=100)] = 5  # of the people who are cleared

    def __post_init__(self) -> None:
        if self.button_pin is not None and self.button_pin == self.light_pin:
            raise ValueError("the button and the light need different pins")

    def changed(self, **changes: Any) -> Self:
        """Numbers may be as typed in a form. Raises ShapeError."""
        return parse_form(type(self), plain(self) | plain(changes))


def load_settings(database: Database) -> Settings:
    try:
        match fields := decode_json(database.state("settings")):
            case {"format": int(version)} if version > 1:
                raise StorageError(f"{database.path}: the settings are from a newer lesionscope")
        return parse(Settings, fields)
    except ShapeError as error:
        raise database.found_damaged("the settings cannot be read") from error


def save_settings(database: Database, settings: Settings) -> None:
    database.set_state("settings", json.encode(settings).decode())
