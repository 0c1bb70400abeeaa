"""Put trained networks, their settings, a self-test and a model card together as a bundle."""

import contextlib
import io
from collections import Counter
from collections.abc import Collection, Sequence
from copy import replace
from dataclasses import dataclass
from typing import Any, Self

from PIL import Image

from lesionscope.camera.drawings import draw
from lesionscope.errors import AnswerError
from lesionscope.models import manifest
from lesionscope.models.bundle import GATE, LOCATOR, SELF_TEST, Bundle, checksum
from lesionscope.models.classifier import Classifier
from lesionscope.screening.answers import read_answers
from lesionscope.screening.examiner import Examiner
from lesionscope.screening.self_test import run_self_test
from lesionscope.shapes import checked
from lesionscope.sites import SITES
from lesionscope.sites.site import Group
from lesionscope_host.datasets.labels import Sample

_SICK_NEEDED_TO_VALIDATE = 30
_USE = (
    "A research aid for deciding whom to refer. It gives no diagnosis and is not a certified medical device. "
    "For non-commercial research only: some of its training photos allow no more, or have unknown terms."
)


def groups_of(sample: Sample) -> set[str]:
    """Which of the groups that a bundle may not be validated on the photo is known to belong to."""
    groups: set[str] = set()
    for name in ("age", "child", "dark_skin", "fitzpatrick", "region"):
        with contextlib.suppress(AnswerError):  # a value that cannot be read validates nothing
            groups |= read_answers({name: sample.columns.get(name)}).groups
    return groups


def groups_not_validated(
    held_out: Sequence[Sample], site: str, refer_classes: Collection[str]
) -> tuple[Group, ...]:
    """The groups with too few held-out people who need referral to show that those are caught."""
    people = {(name, s.group) for s in held_out if s.label in refer_classes for name in groups_of(s)}
    sick = Counter(name for name, _ in people)
    return tuple(group for group in SITES[site].groups if sick[group] < _SICK_NEEDED_TO_VALIDATE)


@dataclass(frozen=True)
class TrainedLocator:
    """The locator's and the gate's files, the names of the outputs, and the data for the model card."""

    files: dict[str, bytes]
    outputs: manifest.LocatorOutputs
    data: list[dict[str, Any]]

    @classmethod
    def of(cls, bundle: Bundle) -> Self:
        """The one that a bundle runs on."""
        files = {name: bundle.files[name] for name in (LOCATOR, GATE)}
        return cls(files, bundle.locator_outputs, bundle.manifest.card.get("locator_data", []))

    def examiner(self, site: str, pipeline: manifest.Pipeline) -> Examiner:
        """The device's steps before the classifier."""
        return Examiner(SITES[site], pipeline, self.files, self.outputs)


def assemble(
    networks: dict[str, bytes],
    locator: TrainedLocator,
    site: str,
    pipeline: manifest.Pipeline,
    classifier: manifest.ClassifierSettings,
    card: dict[str, Any],
    **other_fields: Any,
) -> Bundle:
    """A bundle of the current format that holds everything it needs."""
    picture = io.BytesIO()
    Image.fromarray(draw(site, 0, (pipeline.framing.size,) * 2).rgb).save(picture, "PNG")
    files = {**networks, **locator.files, SELF_TEST: picture.getvalue()}
    self_test = run_self_test(
        files[SELF_TEST],
        None if pipeline.method else locator.examiner(site, pipeline).locator,
        Classifier(files, classifier),
        pipeline.framing.size,
    )
    described = manifest.Manifest(
        format_version=manifest.FORMAT_VERSION,
        site=site,
        pipeline=pipeline,
        classifier=classifier,
        self_test=self_test,
        checksums={name: checksum(data) for name, data in sorted(files.items())},
        card={"use": _USE, "looks_for": list(classifier.refer_classes), **card, "locator_data": locator.data},
        locator_outputs=locator.outputs,
        **other_fields,
    )
    return Bundle(checked(described), files, locator.outputs)


def with_card_entries(bundle: Bundle, **entries: Any) -> Bundle:
    return replace(bundle, manifest=replace(bundle.manifest, card=bundle.manifest.card | entries))
