"""One visit as a FHIR R4 bundle of the type collection. docs/http-api.md says what each resource holds."""

import uuid
from collections.abc import Iterator, Mapping
from typing import Any

from lesionscope.causes import REASONS
from lesionscope.records.standing import Standing
from lesionscope.records.timestamps import timestamp
from lesionscope.screening.decision import Ground
from lesionscope.sites import SITES

type Json = dict[str, Any]
_OURS = "urn:lesionscope:"
_HL7 = "http://terminology.hl7.org/CodeSystem/"
_NAMESPACE = uuid.uuid5(uuid.NAMESPACE_URL, _OURS)
_REQUEST_STATUS = dict.fromkeys(("attended", "treated"), "completed") | dict.fromkeys(
    ("declined", "closed"), "revoked"
)


def fhir_bundle(standing: Standing, contact: Mapping[str, str], clinic_name: str) -> Json:
    """A visit's resources keep their ids from one export to the next. No photo is included."""
    visit, first = standing.visit, standing.records[0]

    def id_of(name: str) -> str:
        return str(uuid.uuid5(_NAMESPACE, f"{visit.uid}/{name}"))

    subject = {"subject": {"reference": f"urn:uuid:{id_of('patient')}"}}
    of_visit = subject | {"encounter": {"reference": f"urn:uuid:{id_of('encounter')}"}}
    resources: dict[str, Json] = {
        "patient": {
            "resourceType": "Patient",
            "identifier": first.person_code and [{"system": f"{_OURS}person", "value": first.person_code}],
            "gender": visit.intake.get("sex", "unknown"),
            "telecom": contact.get("phone") and [{"system": "phone", "value": contact["phone"]}],
            "address": contact.get("village") and [{"city": contact["village"]}],
        },
        "encounter": {
            "resourceType": "Encounter",
            "identifier": [{"system": f"{_OURS}visit", "value": visit.uid}],
            "status": "finished",
            "class": {"system": f"{_HL7}v3-ActCode", "code": "AMB", "display": "ambulatory"},
            "period": {"start": first.taken_at},
            "serviceProvider": clinic_name and {"display": clinic_name},
            **subject,
        },
        **{name: resource | of_visit for name, resource in _findings(standing)},
    }
    entries = [
        {
            "fullUrl": f"urn:uuid:{id_of(name)}",
            "resource": {"id": id_of(name)} | {key: value for key, value in resource.items() if value},
        }
        for name, resource in resources.items()
    ]
    return {"resourceType": "Bundle", "type": "collection", "timestamp": timestamp(), "entry": entries}


def _findings(standing: Standing) -> Iterator[tuple[str, Json]]:
    decision, taken_at = standing.decision, standing.records[0].taken_at
    yield "outcome", _observation("visit_outcome", _concept("outcome", decision.outcome), taken_at)
    for spot in decision.spots:
        models = sorted({record.model for record in standing.records if record.spot == spot.number} - {""})
        yield (
            f"spot/{spot.number}",
            _observation("spot_outcome", _concept("outcome", spot.outcome), taken_at)
            | {
                "bodySite": _concept("region", spot.region),
                "method": _concept("site", spot.site),
                "device": models and {"display": ", ".join(models)},
            },
        )
    if answers := standing.visit.intake:
        items = [{"linkId": name, "answer": [{"valueString": value}]} for name, value in answers.items()]
        yield "answers", {"resourceType": "QuestionnaireResponse", "status": "completed", "item": items}
    if decision.outcome == "refer":
        yield (
            "referral",
            {
                "resourceType": "ServiceRequest",
                "status": _REQUEST_STATUS.get(standing.status, "active"),
                "intent": "order",
                "priority": "urgent" if decision.urgent else "routine",
                "code": _concept("request", "referral"),
                "authoredOn": str(standing.referred_on),
                "occurrencePeriod": {"end": str(standing.due)},
                "reasonCode": [_reason(ground) for ground in decision.grounds],
            },
        )
    if review := standing.review:
        opinion = _observation("reviewer_opinion", _concept("opinion", review.detail), review.happened_on)
        yield "opinion", opinion | {"performer": [{"display": review.who}]}
    for record in standing.records:
        if record.diagnosis:
            confirmed = {"system": f"{_HL7}condition-ver-status", "code": "confirmed"}
            name = {"text": SITES[record.site].diagnoses[record.diagnosis]}
            yield (
                f"diagnosis/{record.uid}",
                {
                    "resourceType": "Condition",
                    "verificationStatus": {"coding": [confirmed]},
                    "code": _concept("diagnosis", record.diagnosis) | name,
                    "bodySite": [_concept("region", record.region)],
                },
            )


def _observation(name: str, value: Json, when: str) -> Json:
    return {
        "resourceType": "Observation",
        "status": "final",
        "code": _concept("observation", name),
        "effectiveDateTime": when,
        "valueCodeableConcept": value,
    }


def _reason(ground: Ground) -> Json:
    place = ", ".join(filter(None, (ground.answer, ground.region, ground.view))).replace("_", " ")
    text = REASONS[ground.cause] if ground.cause else "The health worker chose to refer."
    return _concept("ground", ground.kind) | {"text": f"{text} ({place})" if place else text}


def _concept(system: str, code: str) -> Json:
    return {"coding": [{"system": _OURS + system, "code": code}], "text": code.replace("_", " ")}
