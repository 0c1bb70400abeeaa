"""The result of one screening."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lesionscope.arrays import Floats, Mask
from lesionscope.imaging.crop import Box
from lesionscope.screening.causes import Cause
from lesionscope.screening.triage import Finding, Outcome
from lesionscope.segmentation.outline import fill_outline


@dataclass(frozen=True)
class Result:
    """Where the photo could not be used, the risk, label and probabilities are None."""

    site: str
    model: str
    outcome: Outcome
    cause: Cause
    reason: str
    finding: Finding = field(default_factory=Finding)
    risk: float | None = None
    label: str | None = None
    probabilities: dict[str, float] | None = None
    measurements: dict[str, float] = field(default_factory=dict)
    measurement_levels: dict[str, str] = field(default_factory=dict)  # low, medium or high
    timings_ms: dict[str, float] = field(default_factory=dict)
    photo_size: tuple[int, int] = (0, 0)
    # Both in shares of the upright photo's width and height.
    outline: list[tuple[float, float]] = field(default_factory=list, repr=False)
    crop: Box | None = None
    # Called on demand: each cell of the crop's evidence for referral, from 0 to 1.
    heat_map: Callable[[], Floats | None] = field(default=lambda: None, repr=False, compare=False)

    @property
    def urgent(self) -> bool:
        return self.cause is Cause.URGENT_SIGN

    def mask(self) -> Mask:
        """255 inside the outline and 0 outside, at the upright photo's size."""
        if not self.outline:
            return np.zeros(self.photo_size[::-1], np.uint8)
        return fill_outline(np.array(self.outline), self.photo_size)

    def to_dict(self) -> dict[str, Any]:
        return {
            "site": self.site,
            "model": self.model,
            "outcome": self.outcome,
            "urgent": self.urgent,
            "cause": self.cause.value,
            "reason": self.reason,
            "risk": self.risk,
            "label": self.label,
            "probabilities": self.probabilities,
            "measurements": self.measurements,
            "timings_ms": self.timings_ms,
        }
