"""Train a `mobile` bundle."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from lesionscope.errors import LesionscopeError
from lesionscope.models.bundle import HEAD, LOCATOR, TRUNK, Bundle, find_bundle, read_bundle
from lesionscope.models.network import Network
from lesionscope.screening.examiner import Examiner
from lesionscope_host.bundling import assemble, groups_not_validated
from lesionscope_host.datasets.provenance import describe
from lesionscope_host.datasets.taxonomy import classes_to_learn, possible_classes
from lesionscope_host.recipes import Request
from lesionscope_host.recipes.mobile.candidate import Plan, train_candidate
from lesionscope_host.recipes.mobile.held_out import predict_held_out, settle_classifier
from lesionscope_host.recipes.mobile.networks import BACKBONE
from lesionscope_host.recipes.mobile.pipelines import PIPELINES
from lesionscope_host.recipes.mobile.survey import Surveyed, survey

DEFAULT_EPOCHS = 25
TRUNK_WEIGHTS = "trunk.pt"  # in the work folder, for a later run to start from
_LEARNING_RATES = {"dermoscopy": 8e-4, "skin": 4e-4, "tongue": 4e-4}
_PLAIN_WORD_MEASUREMENTS = ("asymmetry", "border_irregularity", "colour_variation", "glcm_contrast")


@dataclass(frozen=True)
class TrainedLocator:
    tflite: bytes
    data: list[dict[str, Any]]  # for the model card


def train(request: Request, locator: TrainedLocator | None = None) -> Bundle:
    """The locator needs masks and photos of every site, so by default the shipped one is kept."""
    site, pipeline = request.site, PIPELINES[request.site]
    if locator is None:
        shipped = read_bundle(find_bundle(site, None))
        locator = TrainedLocator(shipped.files[LOCATOR], shipped.manifest.card["locator_data"])
    start = request.start_from and request.start_from / TRUNK_WEIGHTS
    if start and not start.is_file():
        raise LesionscopeError(f"{request.start_from}: not the work folder of a finished run")
    classes = classes_to_learn([s for s in request.samples if s.split == "train"], site)
    samples = [sample for sample in request.samples if possible_classes(sample.label, classes)]
    photos = survey(samples, Examiner(site, pipeline, Network(locator.tflite)))
    train_photos, val_photos = ([p for p in photos if p.sample.split == split] for split in ("train", "val"))

    epochs = request.epochs or DEFAULT_EPOCHS
    plan = Plan(classes, pipeline, epochs, _LEARNING_RATES[site], request.seed, start, request.work_dir)
    final = train_candidate("classifier", train_photos, plan)
    held_out = predict_held_out(final, train_photos, val_photos, plan, request.folds)
    classifier, calibration_report = settle_classifier(final, held_out, classes)
    torch.save(final.trunk_in_float.state_dict(), request.work_dir / TRUNK_WEIGHTS)
    return assemble(
        {LOCATOR: locator.tflite, TRUNK: final.trunk, HEAD: final.head},
        recipe="mobile",
        site=site,
        pipeline=pipeline,
        classifier=classifier,
        not_validated_on=groups_not_validated(held_out.samples, site),
        measurement_levels=_measurement_levels(train_photos),
        card={
            "network": f"{BACKBONE} (timm, pretrained on ImageNet), fully int8",
            "training": {"epochs": epochs, "seed": request.seed, "from_earlier_run": start is not None},
            "data": describe(samples),
            "locator_data": locator.data,
            "calibration": calibration_report,
        },
    )


def _measurement_levels(photos: Sequence[Surveyed]) -> dict[str, tuple[float, float]]:
    """Where low turns to medium and medium to high: the thirds of the training photos."""
    levels = {}
    for name in _PLAIN_WORD_MEASUREMENTS:
        if values := [photo.measurements[name] for photo in photos if name in photo.measurements]:
            low, high = np.quantile(values, [1 / 3, 2 / 3]).tolist()
            levels[name] = (low, high)
    return levels
