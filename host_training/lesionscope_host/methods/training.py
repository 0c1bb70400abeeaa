"""From a recipe's design to a calibrated int8 bundle."""

from copy import replace
from itertools import compress
from typing import Any

import numpy as np
import torch

from lesionscope.errors import LesionscopeError
from lesionscope.models import manifest, scoring
from lesionscope.models.bundle import Bundle
from lesionscope_host.datasets.fingerprints import fingerprint
from lesionscope_host.datasets.provenance import describe
from lesionscope_host.datasets.samples import DataError
from lesionscope_host.evaluation import intervals
from lesionscope_host.methods.describing import Describer
from lesionscope_host.methods.design import Design, class_numbers, require_every_class, with_class
from lesionscope_host.methods.models import Model, fit_model
from lesionscope_host.recipes import Request
from lesionscope_host.training.bundling import assemble, groups_not_validated
from lesionscope_host.training.calibration import fit_calibration
from lesionscope_host.training.cross_validation import (
    Fold,
    HeldOut,
    cross_validate,
    make_folds,
    too_few_held_out,
    val_is_small,
)
from lesionscope_host.training.heads import FAMILIAR_SHARE
from lesionscope_host.training.thresholds import choose_threshold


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
    if len({photo.sample.label in refer_classes for photo in photos if photo.usable}) < 2:
        raise DataError(f"too few of the photos pass the kiosk's checks for the {request.site} site")

    torch.manual_seed(request.seed)
    usable, fitted = np.array([photo.usable for photo in photos]), list[Model]()
    folds = make_folds(samples, request.folds if val_is_small(samples, refer_classes) else 1)

    def fit(fold: Fold) -> Model:
        fitted.append(fit_model(design, list(compress(photos, fold.trains)), *fitted[:1]))
        return fitted[-1]

    final, positions, (logits, distances, in_float) = cross_validate(
        [replace(fold, held_out=fold.held_out & usable) for fold in folds],
        fit,
        lambda model, chosen: model.score(list(compress(photos, chosen))),
    )
    held_out = HeldOut([samples[position] for position in positions], logits, distances)
    if len({sample.label in refer_classes for sample in held_out.samples}) < 2:
        raise too_few_held_out()
    refer = np.isin(classes, refer_classes)
    allowed = np.eye(len(classes), dtype=bool)[class_numbers(held_out.samples, classes)]
    calibration = fit_calibration(held_out.logits, allowed, refer)
    risks, float_risks = (
        scoring.calibrate(logits, calibration, refer)[0] for logits in (held_out.logits, in_float)
    )
    max_distance = max(float(np.quantile(held_out.distances, FAMILIAR_SHARE)), 1)
    classifier = manifest.ClassifierSettings(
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
        describer.locator,
        recipe=design.recipe,
        site=request.site,
        pipeline=describer.pipeline,
        classifier=classifier,
        not_validated_on=groups_not_validated(held_out.samples, request.site, refer_classes),
        measurement_levels=describer.default.manifest.measurement_levels,
        card=card | design.card,
    )
