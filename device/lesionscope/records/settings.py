"""What the set-up pages decide."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, ValidationError, model_validator

from lesionscope.records.database import Database, StorageError

_Pin = Annotated[int, Field(ge=2, le=27)]


class StoredColourLock(BaseModel):
    controls: dict[str, FiniteFloat]
    brightness: FiniteFloat
    gains: tuple[FiniteFloat, FiniteFloat, FiniteFloat]


class Calibration(BaseModel):
    """True of one kind of camera only."""

    colour: StoredColourLock | None = None
    mm_per_pixel: dict[str, FiniteFloat] = {}  # by site, because a dermatoscope magnifies


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, str_strip_whitespace=True)

    format: Literal[1] = 1
    clinic_name: str = Field(default="", max_length=60)
    referral_text: str = Field(default="", max_length=200)
    language: str = "en"
    retention_days: int | None = Field(default=None, ge=1, le=36500)
    idle_seconds: int = Field(default=180, ge=30, le=1800)
    rotation: int = Field(default=0, ge=0, le=270, multiple_of=90)
    button_pin: _Pin | None = None
    light_pin: _Pin | None = None
    calibrations: dict[str, Calibration] = {}  # by kind of camera
    last_real_camera: str | None = None

    @model_validator(mode="after")
    def _pins_differ(self) -> Self:
        if self.button_pin is not None and self.button_pin == self.light_pin:
            raise ValueError("the button and the light need different pins")
        return self

    def changed(self, **changes: Any) -> Self:
        """Raises pydantic's ValidationError."""
        return self.model_validate(self.model_dump() | changes)


def load_settings(database: Database) -> Settings:
    try:
        return Settings.model_validate_json(database.state("settings"))
    except ValidationError as error:
        if any(fault["loc"] == ("format",) and isinstance(fault["input"], int) for fault in error.errors()):
            raise StorageError(f"{database.path}: the settings are from a newer lesionscope") from error
        raise database.found_damaged("the settings cannot be read") from error


def save_settings(database: Database, settings: Settings) -> None:
    database.set_state("settings", settings.model_dump_json())
