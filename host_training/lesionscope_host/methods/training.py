"""From a recipe's design to a calibrated int8 bundle."""

from collections.abc import Sequence
from copy import replace
from typing import Any

import numpy as np
import torch

from lesionscope.arrays import Floats
from lesionscope.errors import LesionscopeError
from lesionscope.models import manifest, scoring
from lesionscope.models.bundle import Bundle
from lesionscope_host.bundling import assemble, groups_not_validated
from lesionscope_host.datasets.fingerprints import fingerprint
from lesionscope_host.datasets.provenance import describe
from lesionscope_host.datasets.samples import DataError
from lesionscope_host.datasets.splits import fold_numbers
from lesionscope_host.evaluation import intervals
from lesionscope_host.methods.describing import Described, Describer
from lesionscope_host.methods.design import Design, class_numbers, require_every_class, with_class
from lesionscope_host.methods.models import Model, fit_model
from lesionscope_host.recipes import Request
from lesionscope_host.recipes.mobile.calibration import fit_calibration
from lesionscope_host.recipes.mobile.held_out import ENOUGH_SICK, HeldOut
from lesionscope_host.recipes.mobile.threshold import choose_threshold

_FAMILIAR_SHARE = 0.995


def train_method(request: Request, design: Design) -> Bundle:
    """Fit on the train split; calibrate and set the threshold on int8 scores of photos held out from it."""
    classes = design.classes
    refer_classes = tuple(name for name in classes if name in request.refer)
    if not 0 < len(refer_classes) < len(classes):
        raise LesionscopeError(f"{design.recipe} needs a class that needs referral and one that does not")
    samples = with_class(request.samples, classes)
    require_every_class([sample for sample in samples if sample.split == "train"], classes)
    describer = Describer(request.site, design.method)
    photos = describer.describe(samples, request.work_dir)
    train, val = ([photo for photo in photos if photo.sample.split == split] for split in ("train", "val"))
    if len({photo.sample.label in refer_classes for photo in photos if photo.usable}) < 2:
        raise DataError(f"too few of the photos pass the kiosk's checks for the {request.site} site")

    torch.manual_seed(request.seed)
    final = fit_model(design, train)
    few_sick = sum(photo.sample.label in refer_classes for photo in val) < ENOUGH_SICK
    held_out, in_float = _hold_out(design, final, train, val, request.folds if few_sick else 1, refer_classes)
    refer = np.isin(classes, refer_classes)
    allowed = np.eye(len(classes), dtype=bool)[class_numbers(held_out.samples, classes)]
    calibration = fit_calibration(held_out.logits, allowed, refer)
    risks, float_risks = (
        scoring.calibrate(logits, calibration, refer)[0] for logits in (held_out.logits, in_float)
    )
    max_distance = max(float(np.quantile(held_out.distances, _FAMILIAR_SHARE)), 1)
    classifier = manifest.Classifier(
        classes=classes,
        refer_classes=refer_classes,
        head_input=final.spread,
        calibration=calibration,
        threshold=choose_threshold(risks, held_out.samples, refer_classes),
        familiarity=replace(final.familiarity, max_distance=max_distance),
    )
    sick = [sample.label in refer_classes for sample in held_out.samples]
    groups = [sample.group for sample in held_out.samples]
    card: dict[str, Any] = {
        "network": f"{design.network}, fully int8",
        "training": {"seed": request.seed, **({"epochs": request.epochs} if request.epochs else {})},
        "data": describe(samples),
        "calibration": held_out.report(classifier),
        "quantisation": {
            "int8_auc": intervals.auc(sick, risks.tolist(), groups),
            "float_auc": intervals.auc(sick, float_risks.tolist(), groups),
        },
        "trained_on": fingerprint(samples),
    }
    return assemble(
        final.files,
        recipe=design.recipe,
        site=request.site,
        pipeline=describer.pipeline,
        classifier=classifier,
        not_validated_on=groups_not_validated(held_out.samples, request.site, refer_classes),
        measurement_levels=describer.default.manifest.measurement_levels,
        card=card | design.card,
    )


def _hold_out(
    design: Design,
    final: Model,
    train: Sequence[Described],
    val: Sequence[Described],
    folds: int,
    refer_classes: tuple[str, ...],
) -> tuple[HeldOut, Floats]:
    """The final model's scores on val and, with several folds, out-of-fold scores on train. Then in float."""
    parts = [(final, list(val))]
    numbers = fold_numbers([photo.sample for photo in train], folds) if folds > 1 else []
    for fold in sorted(set(numbers)):
        inside = [photo for photo, number in zip(train, numbers, strict=True) if number != fold]
        outside = [photo for photo, number in zip(train, numbers, strict=True) if number == fold]
        parts.append((fit_model(design, inside, final), outside))
    parts = [(model, usable) for model, photos in parts if (usable := [p for p in photos if p.usable])]
    samples = [photo.sample for _, photos in parts for photo in photos]
    if len({sample.label in refer_classes for sample in samples}) < 2:
        raise DataError(
            "too few usable held-out photos: a threshold needs some that need referral and some not"
        )
    scores = zip(*(model.score(photos) for model, photos in parts), strict=True)
    logits, in_float, distances = map(np.concatenate, scores)
    return HeldOut(samples, logits, distances), in_float
