"""Screen labelled photos with a bundle, through the device pipeline and with no answers."""

from collections.abc import Sequence

import cv2
from tqdm import tqdm

from lesionscope import Screener
from lesionscope_host.datasets.labels import Sample
from lesionscope_host.datasets.pixels import load_mask
from lesionscope_host.evaluation.metrics import Figures, Trial, summarise


def evaluate_screener(screener: Screener, samples: Sequence[Sample]) -> dict[str, Figures]:
    trials = [_trial(screener, sample) for sample in tqdm(samples, "evaluating", unit="photo", disable=None)]
    return summarise(trials, screener.manifest.classifier.classes)


def _trial(screener: Screener, sample: Sample) -> Trial:
    result = screener.screen(sample.image)
    jaccard = None
    if (drawn := load_mask(sample, result.photo_size)) is not None:
        found = result.mask()
        either = cv2.countNonZero(found | drawn)
        jaccard = cv2.countNonZero(found & drawn) / either if either else 1.0
    return Trial(
        sample, result.outcome, result.risk or 0.0, result.label or "", result.probabilities or {}, jaccard
    )
