"""The arithmetic around the head. The host calibrates through these same functions, on batches."""

from collections.abc import Mapping

import numpy as np

from lesionscope.arrays import Floats
from lesionscope.models.manifest import Calibration, ClassifierSettings, HeadInput
from lesionscope.models.network import softmax

INPUT_LIMIT = 6.0  # standard deviations
_TINY = 1e-12


def join_inputs(embedding: Floats, measurements: Mapping[str, float], features: tuple[str, ...]) -> Floats:
    """A feature that could not be measured is NaN."""
    return np.concatenate([embedding, [measurements.get(name, np.nan) for name in features]])


def standardise(inputs: Floats, head_input: HeadInput) -> Floats:
    """A missing feature becomes 0, the training mean."""
    standard: Floats = ((inputs - head_input.mean) / head_input.deviation).clip(-INPUT_LIMIT, INPUT_LIMIT)
    standard[np.isnan(standard)] = 0
    return standard


def calibrate(logits: Floats, calibration: Calibration, refer: Floats) -> tuple[Floats, Floats]:
    """The risk, and class probabilities whose referral classes sum to it. `refer` is true for those."""
    chances = np.maximum(softmax(logits / calibration.temperature + np.array(calibration.class_bias)), _TINY)
    for_referral, against = (chances[..., side].sum(axis=-1, keepdims=True) for side in (refer, ~refer))
    log_odds = calibration.risk_slope * np.log(for_referral / against) + calibration.risk_bias
    risk = (1 + np.tanh(log_odds / 2)) / 2
    return risk[..., 0], chances * np.where(refer, risk / for_referral, (1 - risk) / against)


def against_thresholds(
    risk: Floats, probabilities: Floats, settings: ClassifierSettings
) -> list[tuple[Floats, float]]:
    """Each figure that can refer a photo, with its threshold."""
    if settings.melanoma_threshold is None:
        return [(risk, settings.threshold)]
    melanoma = probabilities[..., settings.classes.index("melanoma")]
    return [(risk, settings.threshold), (melanoma, settings.melanoma_threshold)]


def over_threshold(risk: Floats, probabilities: Floats, settings: ClassifierSettings) -> Floats:
    reached = [figure >= threshold for figure, threshold in against_thresholds(risk, probabilities, settings)]
    either: Floats = np.any(reached, axis=0)
    return either


def needs_second_stage(risk: Floats, probabilities: Floats, settings: ClassifierSettings) -> Floats:
    """Whether the first stage's figures are neither plainly harmless nor plainly to be referred."""
    assert settings.second_stage is not None
    over, limits = over_threshold(risk, probabilities, settings), settings.second_stage
    needed: Floats = np.where(over, risk < limits.refer_from, risk >= limits.clear_below)
    return needed


def mix(logits: Floats, others: Floats, weight: float) -> Floats:
    """A weighted mean of two sets of logits, in which `others` have `weight`."""
    mixed: Floats = logits + weight * (others - logits)
    return mixed


def log_odds_over(risk: Floats, threshold: float) -> Floats:
    odds_ratio = (risk + _TINY) * (1 - threshold + _TINY) / ((1 - risk + _TINY) * (threshold + _TINY))
    excess: Floats = np.log(odds_ratio)
    return excess


def closeness(risk: Floats, threshold: float, margin: float) -> Floats:
    """1 near the threshold, fading to 0 over the margin's last unit, so that no risk jumps at its edge."""
    weight: Floats = np.clip(margin - np.abs(log_odds_over(risk, threshold)), 0, 1)
    return weight


def mahalanobis(standard: Floats, class_means: Floats, whitening: Floats) -> Floats:
    """The Mahalanobis distance from the embedding to the nearest class, as a root mean square."""
    embedding = standard[..., None, : class_means.shape[1]]
    distances: Floats = np.sqrt(np.square((embedding - class_means) @ whitening).mean(axis=-1)).min(axis=-1)
    return distances
