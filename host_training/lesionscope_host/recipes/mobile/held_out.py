"""Predictions by int8 models on photos that they did not train on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lesionscope.arrays import Floats
from lesionscope.models import manifest, scoring
from lesionscope_host.datasets.labels import DataError, Sample
from lesionscope_host.datasets.splits import fold_numbers
from lesionscope_host.evaluation.metrics import Trial, summarise
from lesionscope_host.recipes.mobile.candidate import Candidate, Plan, train_candidate
from lesionscope_host.recipes.mobile.lessons import Lessons
from lesionscope_host.recipes.mobile.survey import MOST_IN_MEMORY, Surveyed, at_most

ENOUGH_SICK = 200  # with fewer in val, a 95% threshold rests on a handful of photos


@dataclass(frozen=True)
class HeldOut:
    samples: list[Sample]
    logits: Floats
    distances: Floats

    def report(self, classifier: manifest.Classifier) -> dict[str, Any]:
        """How the classifier's settings do on these photos, for the model card."""
        refer = np.isin(classifier.classes, classifier.refer_classes)
        risks, probabilities = scoring.calibrate(self.logits, classifier.calibration, refer)
        unfamiliar = self.distances > classifier.familiarity.max_distance
        referred = scoring.over_threshold(risks, probabilities, classifier) | unfamiliar
        trials = [
            Trial(
                sample,
                outcome="refer" if is_referred else "no_warning_signs",
                risk=float(risk),
                label=classifier.classes[int(np.argmax(chances / classifier.calibration.class_shares))],
                probabilities=dict(zip(classifier.classes, chances.tolist(), strict=True)),
            )
            for sample, is_referred, risk, chances in zip(
                self.samples, referred, risks, probabilities, strict=True
            )
        ]
        only_val = all(sample.split == "val" for sample in self.samples)
        return {
            "method": "val" if only_val else "val, and grouped out-of-fold predictions on train",
            "results": summarise(
                trials, classifier.classes, with_retakes=False, refer=classifier.refer_classes
            ),
        }


def predict_held_out(
    final: Candidate,
    train: Sequence[Surveyed],
    val: Sequence[Surveyed],
    plan: Plan,
    lessons: Lessons,
    folds: int,
) -> HeldOut:
    """The final model's scores on val and, if val is small, out-of-fold scores on train."""
    parts = [(final, at_most(MOST_IN_MEMORY, val))]
    if folds > 1 and sum(photo.sample.label in plan.targets.refer_classes for photo in val) < ENOUGH_SICK:
        numbers = fold_numbers([photo.sample for photo in train], folds)
        for fold in sorted(set(numbers)):
            inside = [photo for photo, number in zip(train, numbers, strict=True) if number != fold]
            outside = [photo for photo, number in zip(train, numbers, strict=True) if number == fold]
            parts.append((train_candidate(f"fold-{fold + 1}", inside, plan, lessons), outside))
    parts = [(model, usable) for model, photos in parts if (usable := [p for p in photos if p.usable])]
    samples = [photo.sample for _, photos in parts for photo in photos]
    if len({sample.label in plan.targets.refer_classes for sample in samples}) < 2:
        raise DataError(
            "too few usable held-out photos: a threshold needs some that need referral and some not"
        )
    logits, distances = zip(*(model.score(photos, plan.flips) for model, photos in parts), strict=True)
    return HeldOut(samples, np.concatenate(logits), np.concatenate(distances))
