"""Screen labelled photos with a bundle, through the device pipeline and with no answers."""

from collections.abc import Collection, Sequence
from functools import partial

import numpy as np

from lesionscope import Screener
from lesionscope.imaging.photo import read_photo
from lesionscope_host.datasets.parallel import map_photos
from lesionscope_host.datasets.pixels import load_mask
from lesionscope_host.datasets.samples import Sample
from lesionscope_host.datasets.taxonomy import KNOWN_REFERRALS
from lesionscope_host.evaluation.metrics import Figures, Trial, summarise


def evaluate_screener(
    screener: Screener, samples: Sequence[Sample], refer: Collection[str] = ()
) -> dict[str, Figures]:
    """`refer` adds to the known labels that need referral and the bundle's own."""
    classifier = screener.manifest.classifier
    referred = KNOWN_REFERRALS | {*classifier.refer_classes, *refer}
    return summarise(run_trials(screener, samples), classifier.classes, refer=referred)


def run_trials(screener: Screener, samples: Sequence[Sample]) -> list[Trial]:
    return list(map_photos(partial(_trial, screener), samples, f"screening with {screener.model}"))


def _trial(screener: Screener, sample: Sample) -> Trial:
    photo = read_photo(sample.image)
    result = screener.screen(photo)
    jaccard = None
    if (drawn := load_mask(sample, photo.size)) is not None:
        found = result.mask()
        either = int(np.count_nonzero(found | drawn))
        jaccard = int(np.count_nonzero(found & drawn)) / either if either else 1.0
    risk, label, probabilities = result.risk or 0.0, result.label or "", result.probabilities or {}
    return Trial(sample, result.outcome, risk, label, probabilities, jaccard, result.cause.value)
