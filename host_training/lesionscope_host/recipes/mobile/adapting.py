"""Adapt a bundle to a clinic's own photos: keep its locator and trunk, and retrain its head."""

import math
from collections.abc import Sequence

import numpy as np

from lesionscope.arrays import Floats
from lesionscope.imaging.photo import read_photo
from lesionscope.models import manifest, scoring
from lesionscope.models.bundle import HEAD, TRUNK, Bundle
from lesionscope.models.network import Network
from lesionscope.screening.examiner import Examiner
from lesionscope_host.bundling import assemble, groups_not_validated
from lesionscope_host.datasets.fingerprints import fingerprint, merge
from lesionscope_host.datasets.labels import DataError
from lesionscope_host.datasets.provenance import describe
from lesionscope_host.datasets.splits import fold_numbers
from lesionscope_host.datasets.taxonomy import NOT_A_SUBJECT, UNDIAGNOSED, possible_classes
from lesionscope_host.processes import shared_map
from lesionscope_host.recipes import Request
from lesionscope_host.recipes.mobile.changed_pictures import changed_picture
from lesionscope_host.recipes.mobile.exporting import export_head
from lesionscope_host.recipes.mobile.head_adapting import Memory, adapt_head, remember
from lesionscope_host.recipes.mobile.held_out import HeldOut
from lesionscope_host.recipes.mobile.survey import (
    MOST_IN_MEMORY,
    Surveyed,
    at_most,
    head_input,
    plain_picture,
    survey,
)
from lesionscope_host.recipes.mobile.targets import Targets
from lesionscope_host.recipes.mobile.threshold import choose_threshold

ENOUGH_OF_EACH_KIND = 40
_DEFAULT_VIEWS = 8
_MOST_VIEWS = 40_000
_FEWEST_FOR_A_MEAN = 10
_FAMILIAR_SHARE = 0.95


def adapt(request: Request, base: Bundle) -> Bundle:
    old = base.manifest.classifier
    samples = [sample for sample in request.samples if sample.label not in (NOT_A_SUBJECT, *UNDIAGNOSED)]
    added = sorted({sample.label for sample in samples if not possible_classes(sample.label, old.classes)})
    targets = Targets(
        (*old.classes, *added), (*old.refer_classes, *(name for name in added if name in request.refer))
    )
    examiner = Examiner(request.site, base.manifest.pipeline, base.files)
    photos = [photo for photo in survey(samples, examiner, old.head_input.features) if photo.usable]
    if not any(photo.sample.split == "train" for photo in photos):
        raise DataError(f"no labelled training photo passes the kiosk's checks for the {request.site} site")
    unusable, photos = len(samples) - len(photos), at_most(MOST_IN_MEMORY, photos)
    samples = [photo.sample for photo in photos]
    views_each = min(math.ceil(request.epochs or _DEFAULT_VIEWS), _MOST_VIEWS // len(photos))
    views = _views(photos, base, targets, views_each, request.seed)
    allowed = targets.allowed(samples)
    memory = remember(base.files[HEAD], old, targets, request.seed)

    # Each head is judged on the photos of its own number: 0, the final one, on val; the rest on their fold.
    trains = np.array([sample.split == "train" for sample in samples])
    numbers = np.where(trains, 1 + np.array(fold_numbers(samples, max(2, request.folds))), 0)
    logits, distances = np.zeros(allowed.shape), np.zeros(len(samples))
    for number in sorted({0, *numbers.tolist()}, reverse=True):
        head, means = _train(
            memory, old, views[trains & (numbers != number)], allowed[trains & (numbers != number)], targets
        )
        network = Network(head)
        for index in np.flatnonzero(numbers == number):
            logits[index] = network.run_on_vector(views[index, 0])[0].real()
            distances[index] = scoring.strangeness(
                views[index, 0], means, np.array(old.familiarity.whitening)
            )
    held_out = HeldOut(samples, logits, distances)

    classifier, enough, note = _settle(old, targets, held_out, means)
    not_validated = base.manifest.not_validated_on
    if enough:
        still = groups_not_validated(samples, request.site, targets.refer_classes)
        not_validated = tuple(group for group in not_validated if group in still)
    notes = [
        note,
        *([f"Photos left out because the kiosk would ask for a retake: {unusable}"] * bool(unusable)),
    ]
    card = base.manifest.card
    return assemble(
        {**base.files, HEAD: head},
        recipe=base.manifest.recipe,
        site=request.site,
        pipeline=base.manifest.pipeline,
        classifier=classifier,
        not_validated_on=not_validated,
        measurement_levels=base.manifest.measurement_levels,
        card={
            "network": card["network"],
            "training": {"epochs": views_each, "seed": request.seed, "from": base.version},
            "data": card["data"] + describe(samples),
            "locator_data": card["locator_data"],
            "calibration": held_out.report(classifier),
            "trained_on": merge(card["trained_on"], fingerprint(samples)),
            "notes": notes,
        },
    )


def _views(photos: Sequence[Surveyed], base: Bundle, targets: Targets, count: int, seed: int) -> Floats:
    """The head's input for each photo: first as the kiosk sees it, then turned, relit and reframed."""
    pipeline, spread = base.manifest.pipeline, base.manifest.classifier.head_input
    trunk = Network(base.files[TRUNK])

    def views_of(index: int) -> Floats:
        photo, random = photos[index], np.random.default_rng([seed, index])
        pixels, sick = read_photo(photo.sample.image), photo.sample.label in targets.refer_classes
        changed = [
            changed_picture(random, pixels, photo.box, pipeline, sick, photo.outline)
            for _ in range(count - 1)
        ]
        inputs = [
            head_input(photo, picture, trunk, len(spread.features))
            for picture in (plain_picture(photo, pipeline), *changed)
        ]
        return scoring.standardise(np.array(inputs), spread).astype(np.float32)

    return np.array(shared_map(views_of, range(len(photos)), "embedding"))


def _train(
    memory: Memory, old: manifest.Classifier, views: Floats, allowed: Floats, targets: Targets
) -> tuple[bytes, Floats]:
    """An int8 head, and the means of the familiar embeddings, old and new."""
    head = adapt_head(memory, views, allowed, targets.refer) if len(views) else memory.head
    means = [np.array(mean) for mean in old.familiarity.class_means]
    for members in allowed.T:
        if members.sum() >= _FEWEST_FOR_A_MEAN:
            means.append(views[members, 0, : len(means[0])].mean(axis=0).astype(float).round(4))
    return export_head(head, np.concatenate([memory.replayed[:250], views[:250, 0]])), np.array(means)


def _settle(
    old: manifest.Classifier, targets: Targets, held_out: HeldOut, means: Floats
) -> tuple[manifest.Classifier, bool, str]:
    """The new settings, whether there were enough photos to set a threshold, and what became of it."""
    added = len(targets.classes) - len(old.classes)
    shares = old.calibration.class_shares
    calibration = old.calibration.model_copy(
        update={
            "temperature": 1.0,
            "class_bias": (0.0,) * len(targets.classes),
            "class_shares": (*shares, *[1 / len(shares)] * added),
        }
    )
    sick = sum(sample.label in targets.refer_classes for sample in held_out.samples)
    well = len(held_out.samples) - sick
    threshold, max_distance = old.threshold, old.familiarity.max_distance
    enough = min(sick, well) >= ENOUGH_OF_EACH_KIND
    if not enough:
        note = (
            f"The threshold stays at {threshold:.3f}: setting it needs {ENOUGH_OF_EACH_KIND} photos "
            f"of each kind, and there are {sick} that need referral and {well} others."
        )
    else:
        risks, probabilities = scoring.calibrate(held_out.logits, calibration, targets.refer)
        # What melanoma's own threshold refers is caught, however low its risk.
        risks = np.where(scoring.over_threshold(risks, probabilities, old), 1.0, risks)
        # Never upwards: cancers that the kiosk missed seldom get confirmed, so these photos flatter it.
        threshold = min(threshold, choose_threshold(risks, held_out.samples, targets.refer_classes))
        max_distance = max(max_distance, float(np.quantile(held_out.distances, _FAMILIAR_SHARE)))
        note = (
            f"The threshold falls from {old.threshold:.3f} to {threshold:.3f}, to reach 95% sensitivity."
            if threshold < old.threshold
            else f"The threshold stays at {threshold:.3f}, which reaches 95% sensitivity. It is never raised."
        )
    classifier = manifest.Classifier(
        classes=targets.classes,
        refer_classes=targets.refer_classes,
        head_input=old.head_input,
        calibration=calibration,
        threshold=threshold,
        familiarity=manifest.Familiarity(
            class_means=means.tolist(), whitening=old.familiarity.whitening, max_distance=max_distance
        ),
        close_calls=old.close_calls,
        melanoma_threshold=old.melanoma_threshold,
    )
    return classifier, enough, note
