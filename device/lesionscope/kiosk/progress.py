"""What is stored of a visit while it lasts, so that it can carry on after a restart."""

import time
from functools import cache
from pathlib import Path
from typing import Self

from msgspec import Struct

from lesionscope.kiosk.shot import Shot
from lesionscope.kiosk.visit import Entrance, Spot, Visit
from lesionscope.records.store import Store
from lesionscope.screening.decision import Evidence

_BOOT_ID = Path("/proc/sys/kernel/random/boot_id")


class _SpotProgress(Struct):
    site: str
    region: str
    shots: list[tuple[str, Evidence, Evidence | None]]  # the record's uid, and both models' evidence
    wanted: list[str]
    answers: dict[str, str]
    answered: bool
    referred_by_worker: bool
    further_views: list[str]


class Progress(Struct):
    """The rest is in the visit's records."""

    entrance: Entrance
    person_code: str
    operator: str
    uses_kiosk_camera: bool
    spots: list[_SpotProgress]
    in_hand: int | None
    stopped: bool
    step: int
    intake: dict[str, str]  # here too, since it comes before any record
    to_ask: list[str]
    sampled: bool
    boot: str  # `uptime` can be compared only within one
    uptime: float

    @classmethod
    def of(cls, visit: Visit) -> Self:
        spots = [
            _SpotProgress(
                spot.site,
                spot.region,
                [(shot.record.uid, shot.evidence, shot.second) for shot in spot.shots],
                spot.wanted,
                spot.answers,
                spot.answered,
                spot.referred_by_worker,
                spot.further_views,
            )
            for spot in visit.spots
        ]
        about = (visit.entrance, visit.person_code, visit.operator, visit.uses_kiosk_camera)
        in_hand = visit.spot.number if visit.spot else None
        intake = (visit.intake, visit.to_ask, visit.sampled)
        return cls(*about, spots, in_hand, visit.stopped, visit.step, *intake, boot_id(), time.monotonic())

    @property
    def seconds_ago(self) -> float:
        """Since its last step. Without a clock, nobody knows how long the machine was off."""
        return time.monotonic() - self.uptime if self.boot and self.boot == boot_id() else float("inf")

    def resumed(self, uid: str, store: Store) -> Visit | None:
        """None if one of its records has gone."""
        visit = Visit(self.entrance, True, self.person_code, self.operator, self.uses_kiosk_camera, uid)
        visit.stopped, visit.step = self.stopped, self.step
        visit.intake, visit.to_ask, visit.sampled = self.intake, self.to_ask, self.sampled
        for number, was in enumerate(self.spots, 1):
            spot = Spot(number, was.site, was.region, [], was.wanted, was.answers, was.answered)
            spot.referred_by_worker, spot.further_views = was.referred_by_worker, was.further_views
            for record_uid, evidence, second in was.shots:
                if not (
                    (summary := store.find(record_uid)) and (record := store.get(summary.id, sealed=True))
                ):
                    return None
                spot.shots.append(Shot(record, evidence, second))
            visit.spots.append(spot)
        if stored := store.visit(uid):
            visit.corrections = list(stored.corrections)
        visit.spot = visit.spots[self.in_hand - 1] if self.in_hand else None
        visit.decide()
        return visit


@cache
def boot_id() -> str:
    """Differs after each start of the machine."""
    return _BOOT_ID.read_text().strip() if _BOOT_ID.exists() else ""
