"""A second model's view of a photo. It can add a referral, and can change nothing else."""

import logging
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import cv2

from lesionscope.errors import PhotoError
from lesionscope.imaging.photo import Photo
from lesionscope.screening.answers import Answers, read_answers
from lesionscope.screening.causes import LOOKED_ONLY_FOR, N_, Cause
from lesionscope.screening.result import Result
from lesionscope.screening.screener import Screener

Opinion = Literal["refer", "not_assessed", "nothing_found"]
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
    screener: Screener
    result: Result

    @classmethod
    def of(cls, screener: Screener, photo: Photo) -> Self:
        """A second model that fails must not cost the person the main one's result."""
        try:
            return cls(screener, screener.screen(photo))
        except SCREENING_FAULTS:
            _log.exception("The second opinion %s failed on a photo", screener.model)
            return cls(screener, screener.decide(None))

    def added_to(self, main: Result) -> Result:
        """The main model's result, for `decide` to triage again."""
        refers = self.result.finding.over_threshold
        return replace(main, finding=replace(main.finding, second_opinion_refers=refers))

    def opinion(self, answers: Answers) -> Opinion:
        finding = self.result.finding
        if finding.over_threshold:
            return "refer"
        outside = read_answers(answers).groups.intersection(self.screener.manifest.not_validated_on)
        return "not_assessed" if finding.problem or finding.unfamiliar or outside else "nothing_found"

    def entries(self, main: Result, answers: Answers) -> dict[str, Any]:
        """To add to the `to_dict` of the main model's triaged result."""
        conditions, opinion = self.screener.manifest.classifier.refer_classes, self.opinion(answers)
        scope = LOOKED_ONLY_FOR.format(conditions=", ".join(conditions).replace("_", " "))
        return {
            "reason": f"{main.reason} {scope}" if main.cause is Cause.SECOND_OPINION else main.reason,
            "second_opinion": {
                "model": self.screener.model,
                "looked_for": list(conditions),
                "opinion": opinion,
                "reason": f"{OPINIONS[opinion]} {scope}",
                "risk": self.result.risk,
            },
        }
