"""One photo of a visit in progress, or the lack of one."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lesionscope.causes import Cause
from lesionscope.records.record import Record
from lesionscope.screening.answers import Reported
from lesionscope.screening.assessment import Assessment, Model
from lesionscope.screening.decision import Evidence
from lesionscope.screening.result import Result
from lesionscope.screening.second_opinion import SecondOpinion
from lesionscope.screening.triage import Decision


@dataclass
class Shot:
    """The evidence names the model that saw the photo, even if another has taken over since."""

    record: Record
    evidence: Evidence
    second: Evidence | None = None  # the second opinion's
    jpeg: bytes | None = None  # held until it is stored, and can be read back

    @classmethod
    def of(
        cls, record: Record, model: Model, assessment: Assessment | None, second: SecondOpinion | None = None
    ) -> Self:
        """Gives the record all that is needed to show the photo again without the model."""
        result = Result(model, assessment, Decision("retake", Cause.NO_PHOTO))  # until `take` is called
        heat = result.heat_map()
        record.model = result.model
        record.result = result.to_dict() | {
            "measurement_levels": dict(result.measurement_levels),
            "outline": [] if result.risk is None else np.round(result.outline, 4).tolist(),
            "crop": None if result.crop is None else np.round(result.crop, 4).tolist(),
            "heat_map": None if heat is None else np.round(heat.astype(float), 2).tolist(),
        }
        evidence = Evidence.of(record.view, model, assessment, bool(second and second.refers))
        beside = Evidence.of(record.view, second.model, second.assessment) if second else None
        return cls(record, evidence, beside)

    def take(self, decision: Decision, reported: Reported) -> None:
        """Writes what was decided of this photo into its record."""
        result, record = Result(self.evidence.model, self.evidence.assessment, decision), self.record
        record.outcome, record.urgent = result.outcome, result.urgent
        record.result = record.result | {
            "outcome": result.outcome,
            "urgent": result.urgent,
            "cause": result.cause.value,
            "reason": result.reason,
        }
        if self.second:
            record.result |= SecondOpinion(self.second.model, self.second.assessment).entries(
                result, reported
            )
        record.result["reason"] = record.reason
