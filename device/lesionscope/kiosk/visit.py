"""One person's visit as a state machine. Each public method that changes it is a step that a worker takes.

    intake -> site -> photo (once for each view) -> questions -> result -> site, photo or the end

The visit gathers facts and decides nothing itself: after each step `decide` says what they mean.
"""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from lesionscope.errors import LesionscopeError
from lesionscope.kiosk.shot import Shot
from lesionscope.records.record import Record, new_uid
from lesionscope.records.timestamps import timestamp
from lesionscope.records.visit import Correction, StoredVisit
from lesionscope.screening.answers import ABOUT_THE_PERSON, Answers, merged, plain_answers, signs_in
from lesionscope.screening.assessment import Model
from lesionscope.screening.decision import SpotFacts, VisitDecision, decide, reported_of
from lesionscope.shapes import plain
from lesionscope.sites import SITES

MAX_PHOTOS = 60  # in one visit
Entrance = Literal["screen", "network", "api"]


class VisitFullError(LesionscopeError):
    """A visit that holds as many photos as it may."""

    def __init__(self) -> None:
        super().__init__(f"a visit holds at most {MAX_PHOTOS} photos; start a new one")


@dataclass
class Spot:
    """One skin lesion, or the mouth."""

    number: int
    site: str
    region: str
    shots: list[Shot] = field(default_factory=list)
    wanted: list[str] = field(default_factory=list)  # views still to be photographed
    answers: dict[str, str] = field(default_factory=dict)  # those about the person are the visit's
    answered: bool = False
    referred_by_worker: bool = False
    same_as: str = ""  # the person's earlier spot that this is, for a visit that is not kept
    further_views: list[str] = field(default_factory=list)  # those that were asked for

    @property
    def views(self) -> list[str]:
        return SITES[self.site].views_with(self.further_views)

    @property
    def records(self) -> list[Record]:
        return [shot.record for shot in self.shots]

    @property
    def facts(self) -> SpotFacts:
        photos = [shot.evidence for shot in self.shots]
        said = (self.answers, self.answered, self.referred_by_worker)
        return SpotFacts(self.number, self.site, self.region, photos, *said, self.further_views)


@dataclass
class Visit:
    """Whoever takes a step holds `lock`."""

    entrance: Entrance
    keep: bool  # the person agrees to storage
    person_code: str = ""
    operator: str = ""
    uses_kiosk_camera: bool = True
    id: str = field(default_factory=new_uid)
    spots: list[Spot] = field(default_factory=list)
    spot: Spot | None = None  # the one in hand; None while the next is being chosen
    intake: dict[str, str] = field(default_factory=dict)
    corrections: list[Correction] = field(default_factory=list)
    to_ask: list[str] = field(default_factory=list)  # the fields of the intake, until it is done
    contact: dict[str, str] = field(default_factory=dict)  # the village and phone, until they are stored
    sampled: bool = False  # for review, should the person be cleared
    tallied: bool = False  # among those who declined storage
    stopped: bool = False
    step: int = 0  # counts changes, so that a double tap or a stale tab changes nothing twice
    decision: VisitDecision = field(default_factory=lambda: decide([], {}))
    erased: bool = False  # so that a step that was under way does not store it again
    lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def shots(self) -> list[Shot]:
        return [shot for spot in self.spots for shot in spot.shots]

    @property
    def records(self) -> list[Record]:
        return [shot.record for shot in self.shots]

    @property
    def stored(self) -> StoredVisit:
        """As it is, or would be, kept."""
        return StoredVisit(self.id, self.decision, self.intake, tuple(self.corrections), sampled=self.sampled)

    @property
    def stage(self) -> Literal["intake", "site", "photo", "questions", "result"]:
        if self.to_ask:
            return "intake"
        if self.spot is None:
            return "site"
        if self.spot.wanted:
            return "photo"
        return "result" if self.spot.answered or self.stopped else "questions"

    @property
    def is_full(self) -> bool:
        return len(self.shots) >= MAX_PHOTOS

    def new_record(self, spot: Spot, view: str, source: str) -> Record:
        return Record(
            self.id, spot.number, spot.site, spot.region, source, view, self.person_code, self.operator
        )

    def questions(self, spot: Spot, model: Model) -> list[str]:
        """The names of those still to be asked. A group is asked about only if the model does not know it."""
        signs = (question.name for question in SITES[spot.site].questions)
        groups = (group for group in ABOUT_THE_PERSON if group in model.not_validated_on)
        known = {*spot.answers, *self.intake}
        if self.intake.get("age", "unknown") != "unknown":
            known.add("child")
        return [name for name in (*signs, *groups) if name not in known]

    def has_sign(self, spot: Spot) -> bool:
        """Whether a reported sign refers this spot, whatever its photo."""
        return bool(signs_in(spot.answers | self.intake))

    def take_intake(self, answers: Answers, contact: Mapping[str, str]) -> None:
        """Whatever was skipped is left out."""
        self.intake, self.to_ask = merged(self.intake, plain_answers(answers)), []
        self.contact |= contact

    def turn_to(
        self, site: str, region: str, same_spot: bool = False, further_views: Sequence[str] = ()
    ) -> Spot:
        """Begins a spot. A person has one mouth, so its history always carries on."""
        if not SITES[site].has_spots:
            region, same_spot = next(iter(SITES[site].regions)), True
        known = [spot for spot in self.spots if same_spot and (spot.site, spot.region) == (site, region)]
        if not known:
            if self.is_full and self.entrance != "api":  # where a reported sign must still be taken
                raise VisitFullError
            self.spots.append(Spot(len(self.spots) + 1, site, region, further_views=list(further_views)))
            self.decide()
        self.spot = (known or self.spots)[-1]
        return self.spot

    def ask_for_photos(self, spot: Spot) -> None:
        """Its missing views, or else all of them again."""
        spot.wanted = list(self.decision.spot(spot.number).missing_views) or spot.views
        self.spot, self.stopped = spot, False

    def return_to(self, spot: Spot) -> None:
        """To whatever it still lacks."""
        spot.wanted = list(self.decision.spot(spot.number).missing_views)
        self.spot, self.stopped = spot, False

    def add(self, spot: Spot, shot: Shot) -> None:
        """A poor photo of a named view is asked for again at once, until it has failed too often."""
        spot.shots.append(shot)
        self.decide()
        view = shot.record.view
        given_up = any(ground.view == view for ground in self.decision.grounds_of(spot.number))
        if view in spot.wanted and not (view and shot.evidence.problem and not given_up):
            spot.wanted.remove(view)

    def add_no_photo(self, spot: Spot, model: Model, view: str = "") -> None:
        self.add(spot, Shot.of(self.new_record(spot, view, "none"), model, None))

    def skip_view(self, spot: Spot) -> None:
        spot.wanted.pop(0)

    def go_back(self) -> None:
        """Undoes a choice of site, or a wish for another spot. What has been photographed cannot be left."""
        if self.spot is None:
            self.spot = self.spots[-1] if self.spots else None
        elif self.spot.answered:
            self.spot.wanted = []
        elif not self.spot.shots:
            self.spots.remove(self.spot)
            self.spot = None
            self.decide()

    def answer(self, spot: Spot, answers: Answers, all_asked: bool) -> None:
        """They count for the photos already taken too. Only `correct` can take one back."""
        given = plain_answers(answers)
        self.intake = merged(
            self.intake, {name: given.pop(name) for name in ABOUT_THE_PERSON if name in given}
        )
        spot.answers, spot.answered = merged(spot.answers, given), spot.answered or all_asked
        self.decide()

    def correct(self, spot: Spot | None, name: str, answer: str, who: str) -> None:
        """Changes an answer about a spot, or with None about the person. Both answers are kept."""
        answers = spot.answers if spot else self.intake
        if answers[name] != answer:
            number = spot.number if spot else None
            self.corrections.append(Correction(timestamp(), who, number, name, answers[name], answer))
            answers[name] = answer
            self.decide()

    def refer(self, spot: Spot) -> None:
        spot.referred_by_worker = True
        self.decide()

    def choose_another_spot(self) -> None:
        self.spot, self.stopped = None, False

    def stop(self) -> None:
        """Goes to the result with what is known so far. At least one spot has been begun."""
        self.spot, self.stopped = self.spot or self.spots[-1], True
        self.spot.wanted = []

    def decide(self) -> None:
        """Brings the decision, and every record, up to date."""
        self.decision = decision = decide([spot.facts for spot in self.spots], self.intake)
        grounds = [plain(ground) for ground in decision.grounds]
        for spot in self.spots:
            decided, reported = decision.spot(spot.number), reported_of(spot.facts, self.intake)
            for shot, of_photo in zip(spot.shots, decided.photos, strict=True):
                record = shot.record
                record.visit_outcome, record.grounds = decision.outcome, grounds
                shot.take(of_photo, reported)
                record.answers, record.finished = spot.answers | self.intake, spot.answered
                record.not_screened = [view for view in decided.missing_views if view]
                if spot.referred_by_worker:
                    record.referred_by_worker, record.outcome = True, "refer"
