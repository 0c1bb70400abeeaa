"""What a photo shows. An assessment knows nothing of answers or history."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Self

from lesionscope.arrays import Floats
from lesionscope.causes import Cause
from lesionscope.imaging.crop import Box
from lesionscope.sites.site import Group


@dataclass(frozen=True)
class Model:
    """What a decision, and a reader of its result, must know of the bundle behind it."""

    site: str
    version: str
    release: str  # of this program
    borrowed: dict[str, str]  # each network that the bundle does not fix, and the start of its checksum
    refer_classes: tuple[str, ...]
    covers_site: bool
    not_validated_on: tuple[Group, ...]


@dataclass(frozen=True)
class SpotAssessment:
    """One spot, or a whole mouth. If it has a `problem`, it has at most an outline besides."""

    problem: Cause | None = None
    outline: list[tuple[float, float]] = field(default_factory=list, repr=False)
    crop: Box | None = None  # like the outline, in shares of the upright photo's width and height
    risk: float | None = None
    label: str | None = None
    probabilities: dict[str, float] | None = None
    over_threshold: bool = False
    unfamiliar: bool = False  # out of distribution
    measurements: dict[str, float] = field(default_factory=dict)
    measurement_levels: dict[str, str] = field(default_factory=dict)  # low, medium or high
    # Called on demand: each cell of the crop's evidence for referral, from 0 to 1.
    heat_map: Callable[[], Floats | None] = field(default=lambda: None, repr=False, compare=False)

    @property
    def gravity(self) -> tuple[bool, bool, bool, float]:
        """Sorts a flagged spot above one that cannot be assessed, and that above a cleared one."""
        return self.over_threshold, self.unfamiliar, self.problem is not None, self.risk or 0


@dataclass(frozen=True)
class Assessment:
    """One photo. There is always a spot, even if it only names the photo's problem."""

    model: Model
    spots: tuple[SpotAssessment, ...]  # the one nearest the middle first
    photo_size: tuple[int, int]
    timings_ms: dict[str, float] = field(default_factory=dict, compare=False)

    @property
    def gravest(self) -> SpotAssessment:
        """The spot that stands for the photo."""
        return max(self.spots, key=lambda spot: spot.gravity)

    @property
    def problem(self) -> Cause | None:
        """Why the photo can be neither cleared nor referred, if it cannot."""
        return self.gravest.problem and (self.spots[0].problem or Cause.SEVERAL_SPOTS)

    def detached(self, with_heat_map: bool = True) -> Self:
        """A copy to keep. It holds the gravest spot's heat map, and not the 250 kB that each is made from."""
        gravest = self.gravest
        heat = gravest.heat_map() if with_heat_map else None
        spots = (
            replace(spot, heat_map=(lambda: heat) if spot is gravest else lambda: None) for spot in self.spots
        )
        return replace(self, spots=tuple(spots))
