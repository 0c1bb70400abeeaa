"""Calibrate both stages, and set the thresholds and the first stage's limits, on held-out photos."""

from copy import replace

import numpy as np

from lesionscope.arrays import Floats
from lesionscope.models import scoring
from lesionscope.models.manifest import ClassifierSettings, SecondStage
from lesionscope_host.recipes.mobile.classifier.stages import Stage
from lesionscope_host.training.calibration import fit_calibration
from lesionscope_host.training.cross_validation import HeldOut
from lesionscope_host.training.heads import FAMILIAR_SHARE
from lesionscope_host.training.targets import Targets
from lesionscope_host.training.thresholds import choose_thresholds, reached_by

_STRONG_WEIGHT = 0.65
_SICK_KEPT = 0.995  # the share of the sick that the first stage must not clear
_WELL_KEPT = 0.97  # of those that both stages together would clear, the share that it must not refer


def settle(first: Stage, second: Stage, held_out: HeldOut, targets: Targets) -> ClassifierSettings:
    """The classifier's settings."""
    assert held_out.second_logits is not None
    allowed, refer, sick = targets.allowed(held_out.samples), targets.refer, targets.sick(held_out.samples)
    mixed = scoring.mix(held_out.logits, held_out.second_logits, _STRONG_WEIGHT)
    max_distance = float(np.quantile(held_out.distances, FAMILIAR_SHARE))
    always = SecondStage(
        0, 1, second.head_input, second.familiarity, _STRONG_WEIGHT, fit_calibration(mixed, allowed, refer)
    )
    settings = ClassifierSettings(
        classes=targets.classes,
        refer_classes=targets.refer_classes,
        head_input=first.head_input,
        calibration=fit_calibration(held_out.logits, allowed, refer),
        threshold=0,
        familiarity=replace(first.familiarity, max_distance=max_distance),
        second_stage=always,
    )

    def with_thresholds(settings: ClassifierSettings) -> tuple[ClassifierSettings, Floats]:
        risks, probabilities, _ = held_out.scores(settings)
        threshold, for_melanoma = choose_thresholds(risks, probabilities, held_out.samples, targets)
        settings = replace(settings, threshold=threshold, melanoma_threshold=for_melanoma)
        return settings, scoring.over_threshold(risks, probabilities, settings)

    settings, referred = with_thresholds(settings)
    early, _ = scoring.calibrate(held_out.logits, settings.calibration, refer)
    cleared = early[~referred & ~sick]
    limits = replace(
        always,
        clear_below=min(reached_by(_SICK_KEPT, early[sick].tolist()), settings.threshold),
        refer_from=max(1 - reached_by(_WELL_KEPT, (1 - cleared).tolist()), settings.threshold)
        if cleared.size
        else 1,
    )
    # Again, so that the thresholds make up for the few that the first stage lets go.
    return with_thresholds(replace(settings, second_stage=limits))[0]
