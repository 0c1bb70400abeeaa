"""Check that a bundle's networks give here what they gave where the bundle was made."""

import numpy as np

from lesionscope.errors import BundleError
from lesionscope.imaging.crop import WHOLE, cut
from lesionscope.imaging.photo import decode_photo
from lesionscope.models.bundle import SELF_TEST
from lesionscope.models.classifier import Classifier
from lesionscope.models.manifest import SelfTest
from lesionscope.segmentation.locator import Locator

_TOLERANCE = 0.05  # int8 kernels round differently from one processor and runtime to another


def run_self_test(picture: bytes, locator: Locator, classifier: Classifier) -> SelfTest:
    photo = decode_photo(picture, SELF_TEST)
    sighting = locator.look(cut(photo, WHOLE, locator.input_size), WHOLE)
    verdict = classifier.classify(photo.pixels(), {})
    return SelfTest(
        subject_probabilities=tuple(sighting.subjects.values()),
        class_probabilities=tuple(verdict.probabilities.values()),
    )


def check_self_test(picture: bytes, locator: Locator, classifier: Classifier, expected: SelfTest) -> None:
    try:
        found = run_self_test(picture, locator, classifier)
        gaps = [np.abs(np.subtract(values, getattr(expected, name))).max() for name, values in found]
    except (ValueError, IndexError) as error:
        raise BundleError("its networks do not fit its manifest") from error
    if max(gaps) > _TOLERANCE:
        raise BundleError("it fails its self-test on this machine")
