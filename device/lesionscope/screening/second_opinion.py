"""A second model's view of a photo. It can add a referral, and can change nothing else."""

import logging
from dataclasses import dataclass
from typing import Any, Literal, Self

import cv2

from lesionscope.causes import N_, Cause, looked_only_for
from lesionscope.errors import PhotoError
from lesionscope.imaging.photo import Photo
from lesionscope.screening.answers import Reported
from lesionscope.screening.assessment import Assessment, Model
from lesionscope.screening.result import Result
from lesionscope.screening.screener import Screener

type Opinion = Literal["refer", "not_assessed", "nothing_found"]
OPINIONS: dict[Opinion, str] = {  # the gravest first
    "refer": N_("Signs found."),
    "not_assessed": N_("Could not be assessed."),
    "nothing_found": N_("No signs found."),
}
# What a bundle whose settings do not fit its networks or a photo can raise.
SCREENING_FAULTS = (PhotoError, ValueError, LookupError, cv2.error)

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SecondOpinion:
    """The second model's assessment, which is None if it failed."""

    model: Model
    assessment: Assessment | None

    @classmethod
    def of(cls, screener: Screener, photo: Photo) -> Self:
        """A second model that fails must not cost the person the main one's result."""
        try:
            return cls(screener.about, screener.assess(photo).detached(with_heat_map=False))
        except SCREENING_FAULTS:
            _log.exception("The second opinion %s failed on a photo", screener.model)
            return cls(screener.about, None)

    @property
    def refers(self) -> bool:
        return self.assessment is not None and self.assessment.gravest.over_threshold

    def opinion(self, reported: Reported) -> Opinion:
        if self.refers:
            return "refer"
        assessed = self.assessment and not self.assessment.problem and not self.assessment.gravest.unfamiliar
        validated = reported.groups.isdisjoint(self.model.not_validated_on)
        return "nothing_found" if assessed and validated else "not_assessed"

    def entries(self, main: Result, reported: Reported) -> dict[str, Any]:
        """To add to the `to_dict` of the main model's result."""
        opinion, scope = self.opinion(reported), looked_only_for(self.model.refer_classes)
        return {
            "reason": f"{main.reason} {scope}" if main.cause is Cause.SECOND_OPINION else main.reason,
            "second_opinion": {
                "model": self.model.version,
                "borrowed": self.model.borrowed,
                "looked_for": list(self.model.refer_classes),
                "opinion": opinion,
                "reason": f"{OPINIONS[opinion]} {scope}",
                "risk": self.assessment.gravest.risk if self.assessment else None,
            },
        }
