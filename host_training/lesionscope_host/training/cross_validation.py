"""Predictions by int8 models on photos that they did not train on."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lesionscope.arrays import Floats
from lesionscope.models import scoring
from lesionscope.models.manifest import ClassifierSettings
from lesionscope_host.datasets.samples import DataError, Sample
from lesionscope_host.datasets.splits import fold_numbers
from lesionscope_host.datasets.taxonomy import KNOWN_REFERRALS
from lesionscope_host.evaluation.metrics import Trial, summarise

_ENOUGH_SICK = 200  # with fewer in val, a 95% threshold rests on a handful of photos


@dataclass(frozen=True)
class Fold:
    """Which samples one model trains on, and which it is judged on. Each is true or false by sample."""

    name: str
    trains: Floats
    held_out: Floats


def make_folds(samples: Sequence[Sample], count: int) -> list[Fold]:
    """The final model's, which holds out val, and then `count` grouped folds of train if that is over 1."""
    trains = np.array([sample.split == "train" for sample in samples])
    numbers = np.zeros(len(samples), int)
    if count > 1:
        numbers[trains] = np.add(
            fold_numbers([sample for sample in samples if sample.split == "train"], count), 1
        )
    return [
        Fold(f"fold-{number}" if number else "final", trains & (numbers != (number or -1)), held_out)
        for number in sorted({0, *numbers.tolist()})
        for held_out in [numbers == number if number else ~trains]
    ]


def val_is_small(samples: Sequence[Sample], refer: Collection[str]) -> bool:
    """Whether a threshold needs out-of-fold predictions too."""
    return sum(sample.split == "val" and sample.label in refer for sample in samples) < _ENOUGH_SICK


def cross_validate[Model](
    folds: Sequence[Fold], fit: Callable[[Fold], Model], predict: Callable[[Model, Floats], Sequence[Floats]]
) -> tuple[Model, Floats, list[Floats]]:
    """The final model, the position of each held-out sample, and each kind of prediction for those.

    `predict` takes a model and a mask of the samples, and gives arrays with a row for each.
    """
    models = [fit(fold) for fold in folds]
    judged = [
        (model, fold.held_out) for model, fold in zip(models, folds, strict=True) if fold.held_out.any()
    ]
    if not judged:
        raise too_few_held_out()
    parts = zip(*(predict(model, held_out) for model, held_out in judged), strict=True)
    positions = np.concatenate([np.flatnonzero(held_out) for _, held_out in judged])
    return models[0], positions, [np.concatenate(part) for part in parts]


def too_few_held_out() -> DataError:
    """The error for held-out photos that cannot set a threshold."""
    return DataError("too few usable held-out photos: a threshold needs some that need referral and some not")


@dataclass(frozen=True)
class HeldOut:
    """Each held-out photo's logits from each stage, and its Mahalanobis distance from the training photos."""

    samples: list[Sample]
    logits: Floats
    distances: Floats
    second_logits: Floats | None = None

    def scores(self, settings: ClassifierSettings) -> tuple[Floats, Floats, Floats]:
        """The risks and class probabilities that a kiosk would give, and which took the second stage."""
        refer = np.isin(settings.classes, settings.refer_classes)
        risks, chances = scoring.calibrate(self.logits, settings.calibration, refer)
        if settings.second_stage is None or self.second_logits is None:
            return risks, chances, np.zeros(len(risks), bool)
        again = scoring.needs_second_stage(risks, chances, settings)
        logits = scoring.mix(self.logits, self.second_logits, settings.second_stage.weight)
        risks[again], chances[again] = scoring.calibrate(
            logits[again], settings.second_stage.calibration, refer
        )
        return risks, chances, again

    def report(self, settings: ClassifierSettings) -> dict[str, Any]:
        """How the settings do on these photos, for the model card."""
        risks, probabilities, again = self.scores(settings)
        unfamiliar = self.distances > settings.familiarity.max_distance
        referred = scoring.over_threshold(risks, probabilities, settings) | unfamiliar
        trials = [
            Trial(
                sample,
                outcome="refer" if is_referred else "no_warning_signs",
                risk=float(risk),
                label=settings.classes[int(np.argmax(chances / settings.calibration.class_shares))],
                probabilities=dict(zip(settings.classes, chances.tolist(), strict=True)),
            )
            for sample, is_referred, risk, chances in zip(
                self.samples, referred, risks, probabilities, strict=True
            )
        ]
        only_val = all(sample.split == "val" for sample in self.samples)
        return {
            "method": "val" if only_val else "val, and grouped out-of-fold predictions on train",
            **({"second_stage_share": float(again.mean())} if settings.second_stage else {}),
            "results": summarise(
                trials,
                settings.classes,
                with_retakes=False,
                refer=KNOWN_REFERRALS.union(settings.refer_classes),
            ),
        }
