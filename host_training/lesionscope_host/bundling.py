"""Put trained networks, their settings, a self-test and a model card together as a bundle."""

import contextlib
import io
from collections import Counter
from collections.abc import Collection, Sequence
from copy import replace
from typing import Any

from PIL import Image

from lesionscope.camera.drawings import draw
from lesionscope.errors import AnswerError
from lesionscope.models import manifest
from lesionscope.models.bundle import LOCATOR, SELF_TEST, Bundle, checksum, shipped_locator
from lesionscope.models.classifier import Classifier
from lesionscope.screening.answers import read_answers
from lesionscope.screening.self_test import run_self_test
from lesionscope.segmentation.locator import Locator
from lesionscope.shapes import checked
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
) -> tuple[manifest.Group, ...]:
    """The groups with too few held-out people who need referral to show that those are caught."""
    people = {(name, s.group) for s in held_out if s.label in refer_classes for name in groups_of(s)}
    sick = Counter(name for name, _ in people)
    groups: tuple[manifest.Group, ...] = ("child",) if site == "tongue" else ("nail", "child", "dark_skin")
    return tuple(group for group in groups if sick[group] < _SICK_NEEDED_TO_VALIDATE)


def assemble(
    networks: dict[str, bytes],
    site: str,
    pipeline: manifest.Pipeline,
    classifier: manifest.Classifier,
    card: dict[str, Any],
    **other_fields: Any,
) -> Bundle:
    """With no locator among the networks, the bundle uses the shipped locator and gate."""
    pipeline, classifier = checked(pipeline), checked(classifier)
    borrowed = {} if LOCATOR in networks else shipped_locator(site)
    picture = io.BytesIO()
    Image.fromarray(draw(site, 0, (pipeline.framing.size,) * 2).rgb).save(picture, "PNG")
    files = {**networks, SELF_TEST: picture.getvalue()}
    self_test = run_self_test(
        files[SELF_TEST],
        None if borrowed else Locator(files, 1, site, look_closer_below=0),
        Classifier.load(files, classifier),
        pipeline.framing.size,
    )
    return Bundle(
        checked(
            manifest.Manifest(
                # The oldest format that can hold it, so that a kiosk needs an upgrade only when it must.
                format_version=2
                if classifier.close_calls or classifier.melanoma_threshold is not None
                else 1,
                site=site,
                pipeline=pipeline,
                classifier=classifier,
                self_test=self_test,
                checksums={name: checksum(data) for name, data in files.items()},
                card={"use": _USE, "looks_for": list(classifier.refer_classes), **card},
                uses_shipped_locator=True if borrowed else None,
                **other_fields,
            )
        ),
        files | borrowed,
    )


def with_card_entries(bundle: Bundle, **entries: Any) -> Bundle:
    return replace(bundle, manifest=replace(bundle.manifest, card=bundle.manifest.card | entries))
