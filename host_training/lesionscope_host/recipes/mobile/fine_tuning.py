"""Train a whole classifier, trunk and head, from ImageNet's weights or an earlier run's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lesionscope.models import manifest, scoring
from lesionscope.models.bundle import HEAD, TRUNK, Bundle
from lesionscope.screening.examiner import Examiner
from lesionscope_host import processes
from lesionscope_host.bundling import assemble, groups_not_validated
from lesionscope_host.datasets.fingerprints import fingerprint
from lesionscope_host.datasets.labels import Sample
from lesionscope_host.datasets.provenance import describe
from lesionscope_host.datasets.taxonomy import classes_to_learn, possible_classes
from lesionscope_host.recipes import Request
from lesionscope_host.recipes.mobile.calibration import fit_calibration
from lesionscope_host.recipes.mobile.candidate import Candidate, Plan, train_candidate
from lesionscope_host.recipes.mobile.fitting import save_whole
from lesionscope_host.recipes.mobile.head_training import FEATURES
from lesionscope_host.recipes.mobile.held_out import HeldOut, predict_held_out
from lesionscope_host.recipes.mobile.lessons import Lessons
from lesionscope_host.recipes.mobile.networks import BACKBONE
from lesionscope_host.recipes.mobile.pipelines import CLOSE_CALLS, PIPELINES
from lesionscope_host.recipes.mobile.survey import Surveyed, survey
from lesionscope_host.recipes.mobile.targets import Targets
from lesionscope_host.recipes.mobile.teacher import TEACHER
from lesionscope_host.recipes.mobile.threshold import choose_threshold, choose_two_thresholds

DEFAULT_EPOCHS = 25
TRUNK_WEIGHTS = "trunk.pt"  # in the work folder, for a later run to start from
_LEARNING_RATES = {"dermoscopy": 1e-3, "skin": 4e-4, "tongue": 5e-4}
_FAMILIAR_SHARE = 0.995
_MEASURED = (*FEATURES, "colour_variation")
_PLAIN_WORD_MEASUREMENTS = ("asymmetry", "border_irregularity", "colour_variation", "glcm_contrast")


@dataclass(frozen=True)
class TrainedLocator:
    files: dict[str, bytes]  # the locator's and the gate's
    data: list[dict[str, Any]]  # for the model card


def fine_tune(
    request: Request,
    locator: TrainedLocator,
    ordinary: Sequence[Sample] = (),
    dermoscopy: Sequence[Sample] = (),
) -> Bundle:
    """`ordinary` are tongues of the general population with no diagnosis, to train on as normal.

    `dermoscopy` photos keep a skin trunk from forgetting melanomas, of which phones have taken few.
    """
    site, pipeline = request.site, PIPELINES[request.site]
    start = request.earlier_run and request.earlier_run / TRUNK_WEIGHTS
    classes = classes_to_learn([s for s in request.samples if s.split == "train"], site, request.refer)
    targets = Targets(classes, tuple(name for name in classes if name in request.refer))
    samples = [sample for sample in request.samples if possible_classes(sample.label, classes)]
    examiner = Examiner(site, pipeline, locator.files)
    photos = survey(samples, examiner, _MEASURED)
    outlined = [photo for photo in survey(ordinary, examiner, _MEASURED) if photo.outline is not None]
    dermoscopy = [sample for sample in dermoscopy if sample.label in classes]
    rehearsed = survey(dermoscopy, Examiner("dermoscopy", PIPELINES["dermoscopy"], locator.files), ())
    train, val = ([photo for photo in photos if photo.sample.split == split] for split in ("train", "val"))

    epochs = request.epochs or DEFAULT_EPOCHS
    plan = Plan(
        targets,
        pipeline,
        epochs,
        _LEARNING_RATES[site],
        request.seed,
        start,
        request.work_dir,
        CLOSE_CALLS[site].flips,
        outlined,
        rehearsed,
    )
    lessons = Lessons(plan.examples(train), plan.steps(train), request.seed, request.work_dir)
    final = train_candidate("classifier", train, plan, lessons)
    held_out = predict_held_out(final, train, val, plan, lessons, request.folds)
    classifier = _settle(final, held_out, targets, site)
    if processes.is_first():
        save_whole(final.trunk_in_float.state_dict(), request.work_dir / TRUNK_WEIGHTS)
    return assemble(
        {**locator.files, TRUNK: final.trunk, HEAD: final.head},
        recipe="mobile",
        site=site,
        pipeline=pipeline,
        classifier=classifier,
        not_validated_on=groups_not_validated(held_out.samples, site, targets.refer_classes),
        measurement_levels=_measurement_levels(train),
        card={
            "network": f"{BACKBONE} (timm, pretrained on ImageNet), fully int8",
            "training": {
                "epochs": epochs,
                "seed": request.seed,
                "from": "an earlier run" if start else "ImageNet",
                "teacher": f"{TEACHER} (timm; Oquab et al. 2023, Apache 2.0)",
            },
            "data": describe([*samples, *ordinary, *dermoscopy]),
            "locator_data": locator.data,
            "calibration": held_out.report(classifier),
            "trained_on": fingerprint([*samples, *ordinary, *dermoscopy]),
        },
    )


def _settle(final: Candidate, held_out: HeldOut, targets: Targets, site: str) -> manifest.Classifier:
    calibration = fit_calibration(held_out.logits, targets.allowed(held_out.samples), targets.refer)
    risks, probabilities = scoring.calibrate(held_out.logits, calibration, targets.refer)
    samples, refer = held_out.samples, targets.refer_classes
    threshold, melanoma_threshold = choose_threshold(risks, samples, refer), None
    sick = {sample.label for sample in samples} & set(refer)
    # Through a dermatoscope melanoma is the commonest cancer, and one threshold serves.
    if site == "skin" and sick > {"melanoma"}:
        melanoma = probabilities[:, targets.classes.index("melanoma")]
        threshold, melanoma_threshold = choose_two_thresholds(risks, melanoma, samples, refer)
    max_distance = float(np.quantile(held_out.distances, _FAMILIAR_SHARE))
    return manifest.Classifier(
        classes=targets.classes,
        refer_classes=targets.refer_classes,
        head_input=final.head_input,
        calibration=calibration,
        threshold=threshold,
        familiarity=final.familiarity.model_copy(update={"max_distance": max_distance}),
        close_calls=CLOSE_CALLS[site],
        melanoma_threshold=melanoma_threshold,
    )


def _measurement_levels(photos: Sequence[Surveyed]) -> dict[str, tuple[float, float]]:
    """Where low turns to medium and medium to high: the thirds of the training photos."""
    levels = {}
    for name in _PLAIN_WORD_MEASUREMENTS:
        values = np.array([photo.measured[_MEASURED.index(name)] for photo in photos])
        if not np.isnan(values).all():
            low, high = np.nanquantile(values, [1 / 3, 2 / 3]).tolist()
            levels[name] = (low, high)
    return levels
