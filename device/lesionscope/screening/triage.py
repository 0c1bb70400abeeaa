"""The triage rule."""

from dataclasses import dataclass
from typing import Literal

from lesionscope.screening.answers import Reported
from lesionscope.screening.causes import Cause

Outcome = Literal["refer", "no_warning_signs", "retake"]
MAX_TRIES = 3


@dataclass(frozen=True)
class History:
    """Earlier photos of the same spot or mouth, in this visit."""

    referred_before: bool = False
    failed_tries: int = 0


@dataclass(frozen=True)
class Finding:
    """What the photo alone says. With no arguments: that there is no photo."""

    problem: Cause | None = Cause.NO_PHOTO
    over_threshold: bool = False
    unfamiliar: bool = False
    second_opinion_refers: bool = False


def triage(
    finding: Finding, reported: Reported, history: History, not_validated_on: tuple[str, ...]
) -> tuple[Outcome, Cause]:
    """The first case that applies wins."""
    if reported.urgent_sign:
        return "refer", Cause.URGENT_SIGN
    if reported.warning_sign:
        return "refer", Cause.WARNING_SIGN
    if history.referred_before:
        return "refer", Cause.REFERRED_EARLIER
    if finding.problem is not None:
        if history.failed_tries + 1 >= MAX_TRIES:
            return "refer", Cause.TOO_MANY_TRIES
        return "retake", finding.problem
    if finding.over_threshold:
        return "refer", Cause.HIGH_RISK
    if finding.second_opinion_refers:
        return "refer", Cause.SECOND_OPINION
    if finding.unfamiliar:
        return "refer", Cause.UNFAMILIAR
    if reported.groups.intersection(not_validated_on):
        return "refer", Cause.NOT_VALIDATED
    return "no_warning_signs", Cause.LOW_RISK
