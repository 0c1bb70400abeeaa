"""Check that a bundle's networks give here what they gave where the bundle was made."""

import numpy as np
from msgspec.structs import asdict

from lesionscope.errors import BundleError, PhotoError
from lesionscope.imaging.crop import WHOLE, cut
from lesionscope.imaging.photo import decode_photo
from lesionscope.models.bundle import SELF_TEST, Bundle
from lesionscope.models.classifier import Classifier
from lesionscope.models.manifest import SelfTest
from lesionscope.screening.examiner import Examiner
from lesionscope.screening.stopwatch import Stopwatch
from lesionscope.segmentation.locator import Locator

_TOLERANCE = 0.05  # int8 kernels round differently from one processor and runtime to another


def run_self_test(picture: bytes, locator: Locator | None, classifier: Classifier, size: int) -> SelfTest:
    """A published method's bundle answers for its classifier alone."""
    photo = decode_photo(picture, SELF_TEST)
    if locator is None:
        probabilities = classifier.probe(photo).probabilities
        return SelfTest(subject_probabilities=(), class_probabilities=tuple(probabilities.values()))
    sighting = locator.glance(cut(photo, WHOLE, locator.input_size))
    score = classifier.classify(cut(photo, WHOLE, size), {}, self_test=True)
    return SelfTest(
        subject_probabilities=tuple(sighting.subjects.values()),
        class_probabilities=tuple(score.probabilities.values()),
    )


def check_self_test(bundle: Bundle, examiner: Examiner, classifier: Classifier) -> None:
    manifest = bundle.manifest
    # A feature that is never measured would silently count as average for every photo.
    if unknown := sorted(set(manifest.classifier.head_input.features) - examiner.measurement_names):
        raise BundleError(f"it needs the feature {unknown[0]!r}, which this program does not measure")
    locator = None if manifest.pipeline.method or manifest.uses_shipped_locator else examiner.locator
    try:
        if manifest.pipeline.method:  # what it gives must fit the networks
            photo = decode_photo(bundle.files[SELF_TEST], SELF_TEST)
            described = examiner.describe(examiner.crop_around(None, photo), photo, Stopwatch())
            classifier.classify(described.picture, described.measurements, described.vector)
        found = run_self_test(bundle.files[SELF_TEST], locator, classifier, manifest.pipeline.framing.size)
        gaps = [
            np.abs(np.subtract(values, getattr(manifest.self_test, name))).max(initial=0)
            for name, values in asdict(found).items()
        ]
    except (ValueError, IndexError, PhotoError) as error:
        raise BundleError("its files do not fit its manifest") from error
    if not all(gap <= _TOLERANCE for gap in gaps):  # so that NaN fails too
        raise BundleError("it fails its self-test on this machine")
