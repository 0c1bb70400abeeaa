"""The result of one screening: an assessment and its decision, as callers read them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lesionscope.arrays import Floats, Mask
from lesionscope.causes import REASONS, Cause, looked_only_for
from lesionscope.imaging.crop import Box
from lesionscope.screening.assessment import Assessment, Model, SpotAssessment
from lesionscope.screening.triage import Decision, Outcome
from lesionscope.segmentation.outline import fill_outline

_NO_SPOT = SpotAssessment(Cause.NO_PHOTO)


@dataclass(frozen=True)
class Result:
    """All but `spots` describes the gravest spot. Where that was not assessed, its figures are None."""

    assessed_by: Model
    assessment: Assessment | None
    decision: Decision

    @property
    def site(self) -> str:
        return self.assessed_by.site

    @property
    def model(self) -> str:
        """The bundle's version."""
        return self.assessed_by.version

    @property
    def release(self) -> str:
        """The version of the program that ran the bundle."""
        return self.assessed_by.release

    @property
    def borrowed(self) -> dict[str, str]:
        """Each network that the bundle took from this release, and the start of its checksum."""
        return self.assessed_by.borrowed

    @property
    def outcome(self) -> Outcome:
        return self.decision.outcome

    @property
    def cause(self) -> Cause:
        return self.decision.cause

    @property
    def urgent(self) -> bool:
        return self.cause is Cause.URGENT_SIGN

    @property
    def reason(self) -> str:
        """The cause in plain words, and the scope of a model that is narrower than its site."""
        model, reason = self.assessed_by, REASONS[self.cause]
        return reason if model.covers_site else f"{reason} {looked_only_for(model.refer_classes)}"

    @property
    def spots(self) -> list[SpotAssessment]:
        """Each spot that was assessed, the gravest first."""
        assessed = [spot for spot in self.assessment.spots if not spot.problem] if self.assessment else []
        return sorted(assessed, key=lambda spot: spot.gravity, reverse=True)

    @property
    def risk(self) -> float | None:
        return self._gravest.risk

    @property
    def label(self) -> str | None:
        return self._gravest.label

    @property
    def probabilities(self) -> dict[str, float] | None:
        return self._gravest.probabilities

    @property
    def measurements(self) -> dict[str, float]:
        return self._gravest.measurements

    @property
    def measurement_levels(self) -> dict[str, str]:
        return self._gravest.measurement_levels

    @property
    def outline(self) -> list[tuple[float, float]]:
        return self._gravest.outline

    @property
    def crop(self) -> Box | None:
        return self._gravest.crop

    @property
    def timings_ms(self) -> dict[str, float]:
        return self.assessment.timings_ms if self.assessment else {}

    def heat_map(self) -> Floats | None:
        """The evidence for referral in each cell of the crop, from 0 to 1."""
        return self._gravest.heat_map()

    def mask(self) -> Mask:
        """255 inside the outline and 0 outside, at the upright photo's size."""
        size = self.assessment.photo_size if self.assessment else (0, 0)
        return fill_outline(np.array(self.outline), size) if self.outline else np.zeros(size[::-1], np.uint8)

    def to_dict(self) -> dict[str, Any]:
        """The keys of `screen --json`."""
        return {
            "site": self.site,
            "model": self.model,
            "release": self.release,
            "borrowed": self.borrowed,
            "outcome": self.outcome,
            "urgent": self.urgent,
            "cause": self.cause.value,
            "reason": self.reason,
            "risk": self.risk,
            "label": self.label,
            "probabilities": self.probabilities,
            "measurements": self.measurements,
            "spots": [
                {"outline": np.round(spot.outline, 4).tolist(), "risk": spot.risk} for spot in self.spots
            ],
            "timings_ms": self.timings_ms,
        }

    @property
    def _gravest(self) -> SpotAssessment:
        return self.assessment.gravest if self.assessment else _NO_SPOT
