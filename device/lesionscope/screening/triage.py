"""The triage rule: from one photo's assessment, the answers and the earlier photos to a decision."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from lesionscope.causes import Cause
from lesionscope.screening.answers import Reported
from lesionscope.screening.assessment import Assessment
from lesionscope.sites import SITES

type Outcome = Literal["refer", "no_warning_signs", "retake"]
MAX_TRIES = 3


@dataclass(frozen=True)
class History:
    """Earlier photos of the same spot or mouth, in this visit."""

    referred_before: bool = False
    failed_tries: int = 0


class Decision(NamedTuple):
    """What is to be done about a photo, and why."""

    outcome: Outcome
    cause: Cause


def triage(
    assessment: Assessment | None, reported: Reported, history: History, second_opinion_refers: bool = False
) -> Decision:
    """The first case that applies wins. `assessment` is None where there is no photo."""
    if reported.urgent_sign:
        return Decision("refer", Cause.URGENT_SIGN)
    if reported.warning_sign:
        return Decision("refer", Cause.WARNING_SIGN)
    if history.referred_before:
        return Decision("refer", Cause.REFERRED_EARLIER)
    if assessment is None or assessment.problem:
        if history.failed_tries + 1 >= MAX_TRIES:
            return Decision("refer", Cause.TOO_MANY_TRIES)
        return Decision("retake", (assessment and assessment.problem) or Cause.NO_PHOTO)
    if assessment.gravest.over_threshold:
        return Decision("refer", Cause.HIGH_RISK)
    if second_opinion_refers:
        return Decision("refer", Cause.SECOND_OPINION)
    if assessment.gravest.unfamiliar:
        return Decision("refer", Cause.UNFAMILIAR)
    if reported.groups.intersection(assessment.model.not_validated_on):
        return Decision("refer", Cause.NOT_VALIDATED)
    return Decision("no_warning_signs", SITES[assessment.model.site].cleared)
