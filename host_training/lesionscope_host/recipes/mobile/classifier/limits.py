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
from lesionscope_host.training.thresholds import FEWEST_CASES, choose_thresholds, reached_by

_STRONG_WEIGHT = 0.55
# Of each source, the share of the sick that the first stage must not clear, and of the well not refer.
_SICK_KEPT, _WELL_KEPT = 0.995, 0.96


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

    early, _ = scoring.calibrate(held_out.logits, settings.calibration, refer)
    sources = np.array([sample.dataset for sample in held_out.samples])

    def limit(risks: Floats, members: Floats, kept: float) -> float:
        parts = (risks[members & (sources == source)] for source in np.unique(sources))
        large = [part for part in parts if len(part) >= FEWEST_CASES]
        return min(reached_by(kept, part.tolist()) for part in (risks[members], *large))

    def with_thresholds(settings: ClassifierSettings) -> ClassifierSettings:
        risks, probabilities, _ = held_out.scores(settings)
        threshold, for_melanoma = choose_thresholds(risks, probabilities, held_out.samples, targets)
        return replace(settings, threshold=threshold, melanoma_threshold=for_melanoma)

    settings = with_thresholds(settings)
    limits = replace(
        always,
        clear_below=min(limit(early, sick, _SICK_KEPT), settings.threshold),
        refer_from=max(1 - limit(1 - early, ~sick, _WELL_KEPT), settings.threshold),
    )
    # Again, so that the thresholds make up for the few that the first stage lets go.
    return with_thresholds(replace(settings, second_stage=limits))
