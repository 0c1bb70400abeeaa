"""The one decision of a visit: for each photo, for each spot and for the person.

`decide` is pure. Whatever shows, lists, counts or exports a visit reads what it returned.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Literal, Self, get_args

from msgspec import Struct
from msgspec.structs import replace

from lesionscope.causes import Cause
from lesionscope.screening.answers import Reported, read_answers, signs_in
from lesionscope.screening.assessment import Assessment, Model, SpotAssessment
from lesionscope.screening.triage import MAX_TRIES, Decision, History, triage
from lesionscope.sites import SITES

VisitOutcome = Literal["refer", "incomplete", "no_warning_signs"]
GroundKind = Literal[
    "urgent_sign", "diagnosis", "reviewer", "flagged_photo", "reported_sign", "worker", "not_assessable"
]
VISIT_OUTCOMES: tuple[VisitOutcome, ...] = get_args(VisitOutcome)  # both the gravest first
GROUND_KINDS: tuple[GroundKind, ...] = get_args(GroundKind)


class Evidence(Struct, frozen=True):
    """As much of one photo's assessment as a decision needs, in a form that can be stored."""

    view: str
    model: Model
    problem: Cause | None = None  # NO_PHOTO where there is none
    risk: float | None = None
    flagged: bool = False
    unfamiliar: bool = False
    second_opinion_refers: bool = False

    @classmethod
    def of(
        cls, view: str, model: Model, assessment: Assessment | None, second_opinion_refers: bool = False
    ) -> Self:
        """`assessment` is None where there is no photo."""
        if assessment is None:
            return cls(view, model, Cause.NO_PHOTO)
        spot, problem = assessment.gravest, assessment.problem
        site = SITES[model.site]
        if view in site.further_views and any(one.cause is problem for one in site.mistakes):
            problem = None  # the check of the subject does not know this view either
        return cls(
            view, model, problem, spot.risk, spot.over_threshold, spot.unfamiliar, second_opinion_refers
        )

    @property
    def assessment(self) -> Assessment | None:
        """One that triage cannot tell from the original."""
        if self.problem is Cause.NO_PHOTO:
            return None
        spot = SpotAssessment(
            self.problem, risk=self.risk, over_threshold=self.flagged, unfamiliar=self.unfamiliar
        )
        return Assessment(self.model, (spot,), (0, 0))


class SpotFacts(Struct):
    """What a visit has learnt of one lesion, or of the mouth."""

    number: int
    site: str
    region: str
    photos: list[Evidence] = []  # oldest first
    answers: dict[str, str] = {}
    answered: bool = False  # all of its questions were put to the person
    referred_by_worker: bool = False
    further_views: Sequence[str] = ()  # those that were asked for
    # For a visit that is known only by its records: how they were referred, though the ground may be lost.
    standing: Literal["", "refer", "urgent"] = ""


class Ground(Struct, frozen=True):
    """One reason for a referral. A sign of the whole person has no spot, and only a photo has a view."""

    kind: GroundKind
    cause: Cause | None
    spot: int | None
    region: str = ""
    view: str = ""
    answer: str = ""  # the name of the question, for a sign

    @property
    def rank(self) -> int:
        """0 is the gravest."""
        return GROUND_KINDS.index(self.kind)


class SpotDecision(Struct, frozen=True):
    """What was decided of one lesion or mouth, and what it still lacks."""

    number: int
    site: str
    region: str
    outcome: VisitOutcome
    missing_views: tuple[str, ...]  # those whose last photo is unusable, or that have none
    answered: bool
    photos: tuple[Decision, ...]

    @property
    def is_complete(self) -> bool:
        return self.answered and not self.missing_views


class VisitDecision(Struct, frozen=True):
    """What the person is told. Grounds and spots come the gravest first."""

    outcome: VisitOutcome
    grounds: tuple[Ground, ...]
    spots: tuple[SpotDecision, ...]

    @property
    def urgent(self) -> bool:
        return any(ground.kind == "urgent_sign" for ground in self.grounds)

    def spot(self, number: int) -> SpotDecision:
        return next(spot for spot in self.spots if spot.number == number)

    def grounds_of(self, number: int | None) -> list[Ground]:
        """Those of one spot, or with None those of the whole person."""
        return [ground for ground in self.grounds if ground.spot == number]


def decide(spots: Sequence[SpotFacts], intake: Mapping[str, str]) -> VisitDecision:
    """Any ground refers. Without one, the person is cleared only if every spot is complete.

    `intake` holds the answers about the person, which count for every spot.
    """
    of_person = list(_signs(intake, None))
    grounds, decided = list(of_person), []
    for spot in spots:
        reported = reported_of(spot, intake)
        own = list(dict.fromkeys(_grounds(spot, reported)))
        own += _standing(spot, own + of_person)
        last = {photo.view: photo for photo in spot.photos}
        views = SITES[spot.site].views_with({*spot.further_views, *last})
        missing = tuple(view for view in views if view not in last or last[view].problem)
        outcome: VisitOutcome = "no_warning_signs" if spot.answered and not missing else "incomplete"
        outcome = "refer" if own or of_person else outcome
        photos = tuple(_triaged(spot, reported))
        decision = SpotDecision(spot.number, spot.site, spot.region, outcome, missing, spot.answered, photos)
        ranks = [*sorted({ground.rank for ground in own}), len(GROUND_KINDS)]
        decided.append(((ranks, VISIT_OUTCOMES.index(outcome), decision.is_complete, spot.number), decision))
        grounds += own
    ordered = tuple(decision for _, decision in sorted(decided, key=lambda pair: pair[0]))
    is_cleared = bool(ordered) and all(spot.outcome == "no_warning_signs" for spot in ordered)
    return VisitDecision(
        "refer" if grounds else "no_warning_signs" if is_cleared else "incomplete",
        tuple(sorted(grounds, key=lambda ground: ground.rank)),
        ordered,
    )


def with_findings(
    screened: VisitDecision, need_care: Collection[int], reviewer_refers: bool
) -> VisitDecision:
    """The decision once others have looked. They can add a referral, and take no ground away.

    `need_care` holds the numbers of the spots with a confirmed diagnosis that needs care.
    """
    added = [
        Ground("diagnosis", Cause.DIAGNOSED, spot.number, spot.region)
        for spot in screened.spots
        if spot.number in need_care and spot.outcome != "refer"
    ]
    if reviewer_refers and screened.outcome != "refer":
        added.append(Ground("reviewer", Cause.REVIEWER, None))
    if not added:
        return screened
    referred = {ground.spot for ground in added}
    spots = [
        replace(spot, outcome="refer") if referred & {spot.number, None} else spot for spot in screened.spots
    ]
    return VisitDecision(
        "refer",
        tuple(sorted((*screened.grounds, *added), key=lambda ground: ground.rank)),
        tuple(sorted(spots, key=lambda spot: screened.urgent or spot.number not in referred)),
    )


def reported_of(spot: SpotFacts, intake: Mapping[str, str]) -> Reported:
    """What its own answers, its region and the answers about the person say of a spot."""
    said = read_answers({**spot.answers, **intake})
    groups = said.groups | read_answers({"region": spot.region}).groups
    return Reported(said.urgent_sign, said.warning_sign, groups)


def _with_failures(spot: SpotFacts) -> Iterator[tuple[Evidence, int]]:
    """Each photo, and how many of its view had failed before it."""
    failed: dict[str, int] = {}
    for photo in spot.photos:
        yield photo, failed.setdefault(photo.view, 0)
        failed[photo.view] += photo.problem not in (None, Cause.NO_PHOTO)


def _triaged(spot: SpotFacts, reported: Reported) -> Iterator[Decision]:
    referred = False
    for photo, failures in _with_failures(spot):
        decision = triage(
            photo.assessment, reported, History(referred, failures), photo.second_opinion_refers
        )
        found_nothing = decision.cause in (SITES[spot.site].cleared, Cause.REFERRED_EARLIER)
        if found_nothing and not photo.problem and photo.view in SITES[spot.site].further_views:
            decision = Decision("refer", Cause.NOT_VALIDATED)
        referred |= decision.outcome == "refer"
        yield decision


def _signs(answers: Mapping[str, str], spot: SpotFacts | None) -> Iterator[Ground]:
    number, region = (spot.number, spot.region) if spot else (None, "")
    for sign in signs_in(answers):
        if sign.urgent:
            yield Ground("urgent_sign", Cause.URGENT_SIGN, number, region, answer=sign.name)
        else:
            yield Ground("reported_sign", Cause.WARNING_SIGN, number, region, answer=sign.name)


def _grounds(spot: SpotFacts, reported: Reported) -> Iterator[Ground]:
    """Triage names the first cause that applies to a photo. These are all that apply."""
    yield from _signs(spot.answers, spot)
    if spot.referred_by_worker:
        yield Ground("worker", None, spot.number, spot.region)
    for photo, failures in _with_failures(spot):
        usable, unvalidated = not photo.problem, reported.groups.intersection(photo.model.not_validated_on)
        is_further = photo.view in SITES[spot.site].further_views
        found: dict[tuple[GroundKind, Cause], object] = {
            ("flagged_photo", Cause.HIGH_RISK): usable and photo.flagged,
            ("flagged_photo", Cause.SECOND_OPINION): usable and photo.second_opinion_refers,
            ("not_assessable", Cause.TOO_MANY_TRIES): not usable and failures + 1 >= MAX_TRIES,
            ("not_assessable", Cause.UNFAMILIAR): usable and photo.unfamiliar,
            ("not_assessable", Cause.NOT_VALIDATED): usable and (unvalidated or is_further),
        }
        for (kind, cause), applies in found.items():
            if applies:
                yield Ground(kind, cause, spot.number, spot.region, photo.view)


def _standing(spot: SpotFacts, known: list[Ground]) -> list[Ground]:
    if spot.standing == "urgent" and not any(ground.kind == "urgent_sign" for ground in known):
        return [Ground("urgent_sign", Cause.URGENT_SIGN, spot.number, spot.region)]
    if spot.standing and not known:
        return [Ground("not_assessable", Cause.REFERRED_EARLIER, spot.number, spot.region)]
    return []
