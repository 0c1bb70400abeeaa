"""One person's visit: which photo comes next, and what each photo's history is. Triage decides the rest."""

import threading
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lesionscope.records.record import Record, new_uid
from lesionscope.screening.answers import Reported, read_answers
from lesionscope.screening.assessment import Assessment, Model
from lesionscope.screening.result import Result
from lesionscope.screening.second_opinion import SecondOpinion
from lesionscope.screening.triage import History, triage

TONGUE_VIEWS = ("top", "left", "right", "underside")
MOUTH = "mouth"  # the region of every tongue photo
MAX_PHOTOS = 60  # in one visit
_ABOUT_THE_PERSON = ("child", "age", "dark_skin", "fitzpatrick")  # these hold for every spot of a visit


@dataclass
class Shot:
    """One photo, or the lack of one."""

    record: Record
    model: Model  # the one that saw the photo, even if another model has taken over since
    assessment: Assessment | None
    jpeg: bytes | None = None  # held only until it is stored
    second: SecondOpinion | None = None

    @property
    def usable(self) -> bool:
        return self.assessment is not None and self.assessment.problem is None


@dataclass
class Spot:
    """One skin lesion, or the mouth."""

    number: int
    site: str
    region: str
    shots: list[Shot] = field(default_factory=list)
    wanted: list[str] = field(default_factory=list)  # views still to be photographed
    answers: dict[str, str] | None = None
    referred_by_worker: bool = False

    @property
    def views(self) -> tuple[str, ...]:
        return TONGUE_VIEWS if self.site == "tongue" else ("",)

    @property
    def records(self) -> list[Record]:
        return [shot.record for shot in self.shots]

    @property
    def not_screened(self) -> list[str]:
        screened = {shot.record.view for shot in self.shots if shot.usable}
        return [view for view in self.views if view and view not in screened]

    def failed_tries(self, view: str, before: int | None = None) -> int:
        tries = [shot for shot in self.shots[:before] if shot.assessment and shot.record.view == view]
        return sum(not shot.usable for shot in tries)

    def ask_for_photos(self) -> None:
        self.wanted = self.not_screened or list(self.views)

    def add(self, shot: Shot) -> None:
        view = shot.record.view
        # A poor view of the tongue is retaken at once, whatever the other views showed.
        by_itself = triage(shot.assessment, Reported(), History(False, self.failed_tries(view)))
        if view in self.wanted and not (view and by_itself.outcome == "retake"):
            self.wanted.remove(view)
        self.shots.append(shot)
        self._decide(len(self.shots) - 1)

    def answer(self, answers: dict[str, str]) -> None:
        """The answers come after the first photos, and count for those too."""
        self.answers = answers
        for position in range(len(self.shots)):
            self._decide(position)

    def refer(self) -> None:
        self.referred_by_worker = True
        for record in self.records:
            record.referred_by_worker, record.outcome = True, "refer"

    def _decide(self, position: int) -> None:
        shot = self.shots[position]
        record = shot.record
        history = History(
            referred_before=any(earlier.outcome == "refer" for earlier in self.records[:position]),
            failed_tries=self.failed_tries(record.view, before=position),
        )
        answers = (self.answers or {}) | ({} if self.site == "tongue" else {"region": self.region})
        reported = read_answers(answers)
        decision = triage(shot.assessment, reported, history, bool(shot.second and shot.second.refers))
        result = Result(shot.model, shot.assessment, decision)
        second = shot.second.entries(result, reported) if shot.second else {}
        record.answers, record.result = dict(self.answers or {}), _stored(result) | second
        record.outcome, record.urgent, record.model = result.outcome, result.urgent, result.model
        record.referred_by_worker, record.finished = self.referred_by_worker, self.answers is not None


@dataclass
class Visit:
    keep: bool  # the person agreed to storage
    person_code: str = ""
    operator: str = ""
    uses_kiosk_camera: bool = True
    id: str = field(default_factory=new_uid)
    spots: list[Spot] = field(default_factory=list)
    spot: Spot | None = None  # the one in hand; None while the next is being chosen
    step: int = 0  # counts changes, so that a double tap or a stale tab changes nothing twice
    lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def shots(self) -> list[Shot]:
        return [shot for spot in self.spots for shot in spot.shots]

    @property
    def records(self) -> list[Record]:
        return [record for spot in self.spots for record in spot.records]

    @property
    def referred(self) -> bool:
        return any(record.outcome == "refer" for record in self.records)

    @property
    def stage(self) -> str:
        if self.spot is None:
            return "site"
        if self.spot.wanted:
            return "photo"
        return "questions" if self.spot.answers is None else "result"

    @property
    def person_answers(self) -> dict[str, str]:
        given = {name: answer for spot in self.spots for name, answer in (spot.answers or {}).items()}
        return {name: given[name] for name in _ABOUT_THE_PERSON if name in given}

    def turn_to(self, site: str, region: str, same_spot: bool = False) -> Spot:
        """A person has one mouth, so its history always carries on."""
        region = MOUTH if site == "tongue" else region
        known = [spot for spot in self.spots if (spot.site, spot.region) == (site, region)]
        if known and (same_spot or site == "tongue"):
            self.spot = known[-1]
        else:
            self.spot = Spot(len(self.spots) + 1, site, region)
            self.spots.append(self.spot)
        return self.spot

    def new_record(self, spot: Spot, view: str, source: str) -> Record:
        return Record(
            self.id, spot.number, spot.site, spot.region, source, view, self.person_code, self.operator
        )


def _stored(result: Result) -> dict[str, Any]:
    """All that is needed to show the result again without the model."""
    heat = result.heat_map()
    return result.to_dict() | {
        "measurement_levels": dict(result.measurement_levels),
        "outline": [] if result.risk is None else np.round(result.outline, 4).tolist(),
        "crop": None if result.crop is None else np.round(result.crop, 4).tolist(),
        "heat_map": None if heat is None else np.round(heat.astype(float), 2).tolist(),
    }
