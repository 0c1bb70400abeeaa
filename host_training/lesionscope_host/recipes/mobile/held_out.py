"""Predictions by int8 models on photos that they did not train on, and the settings drawn from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lesionscope.arrays import Floats
from lesionscope.models import manifest, scoring
from lesionscope.sites import NEEDS_REFERRAL
from lesionscope_host.datasets.labels import DataError, Sample
from lesionscope_host.datasets.splits import fold_numbers
from lesionscope_host.datasets.taxonomy import needs_referral
from lesionscope_host.evaluation.metrics import Trial, summarise
from lesionscope_host.recipes.mobile.calibration import fit_calibration, threshold_for
from lesionscope_host.recipes.mobile.candidate import Candidate, Plan, train_candidate
from lesionscope_host.recipes.mobile.survey import Surveyed
from lesionscope_host.recipes.mobile.trunk_training import allowed_classes

ENOUGH_SICK = 200  # with fewer in val, a 95% threshold rests on a handful of photos
_ENOUGH_FOR_OWN_THRESHOLD = 19  # the fewest cases from which 95% can be read at all
_FAMILIAR_SHARE = 0.995


@dataclass(frozen=True)
class HeldOut:
    samples: list[Sample]
    logits: Floats
    distances: Floats


def predict_held_out(
    final: Candidate, train: Sequence[Surveyed], val: Sequence[Surveyed], plan: Plan, folds: int
) -> HeldOut:
    """The final model's scores on val and, if val is small, out-of-fold scores on train."""
    parts = [(final, list(val))]
    if folds > 1 and sum(photo.sample.label in NEEDS_REFERRAL for photo in val) < ENOUGH_SICK:
        numbers = fold_numbers([photo.sample for photo in train], folds)
        for fold in sorted(set(numbers)):
            inside = [photo for photo, number in zip(train, numbers, strict=True) if number != fold]
            outside = [photo for photo, number in zip(train, numbers, strict=True) if number == fold]
            parts.append((train_candidate(f"fold-{fold + 1}", inside, plan), outside))
    parts = [(model, usable) for model, photos in parts if (usable := [p for p in photos if p.usable])]
    samples = [photo.sample for _, photos in parts for photo in photos]
    if not {True, False} <= {needs_referral(sample.label, plan.classes) for sample in samples}:
        raise DataError(
            "too few usable held-out photos: a threshold needs some that need referral and some not"
        )
    logits, distances = zip(*(model.score(photos) for model, photos in parts), strict=True)
    return HeldOut(samples, np.concatenate(logits), np.concatenate(distances))


def settle_classifier(
    final: Candidate, held_out: HeldOut, classes: tuple[str, ...]
) -> tuple[manifest.Classifier, dict[str, Any]]:
    """The classifier's settings, and how it does on the photos that they were drawn from."""
    refer = np.isin(classes, list(NEEDS_REFERRAL))
    calibration = fit_calibration(held_out.logits, allowed_classes(held_out.samples, classes), refer)
    risks, probabilities = scoring.calibrate(held_out.logits, calibration, refer)
    labels = np.array([sample.label for sample in held_out.samples])
    sick = np.isin(labels, list(NEEDS_REFERRAL))
    by_final_model = np.array([sample.split == "val" for sample in held_out.samples])
    # The target must hold for all who need referral, for the shipped model's own share of them, and for
    # melanoma, which is rare enough to hide in the total.
    subsets = [
        group
        for group in (sick & by_final_model, labels == "melanoma")
        if group.sum() >= _ENOUGH_FOR_OWN_THRESHOLD
    ]
    threshold = min(threshold_for(risks[group]) for group in (sick, *subsets))
    max_distance = float(np.quantile(held_out.distances, _FAMILIAR_SHARE))
    classifier = manifest.Classifier(
        classes=classes,
        refer_classes=tuple(name for name in classes if name in NEEDS_REFERRAL),
        head_input=final.head_input,
        calibration=calibration,
        threshold=threshold,
        familiarity=final.familiarity.model_copy(update={"max_distance": max_distance}),
    )
    trials = [
        Trial(
            sample,
            outcome="refer" if risk >= threshold or distance > max_distance else "no_warning_signs",
            risk=float(risk),
            label=classes[int(np.argmax(chances / calibration.class_shares))],
            probabilities=dict(zip(classes, chances.tolist(), strict=True)),
        )
        for sample, risk, chances, distance in zip(
            held_out.samples, risks, probabilities, held_out.distances, strict=True
        )
    ]
    return classifier, {
        "method": "val" if by_final_model.all() else "val, and grouped out-of-fold predictions on train",
        "results": summarise(trials, classes, with_retakes=False),
    }
