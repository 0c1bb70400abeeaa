"""Adapt a bundle to a clinic's own photos: keep its networks, and retrain the head of each stage."""

import math
from copy import replace

import numpy as np

from lesionscope.arrays import Floats
from lesionscope.models import scoring
from lesionscope.models.bundle import HEAD, NECK, SECOND_HEAD, STRONG, TRUNK, Bundle
from lesionscope.models.manifest import ClassifierSettings
from lesionscope_host.datasets.fingerprints import fingerprint, merge
from lesionscope_host.datasets.provenance import describe
from lesionscope_host.datasets.samples import DataError
from lesionscope_host.datasets.taxonomy import NO_CLASS, possible_classes
from lesionscope_host.recipes import Request
from lesionscope_host.recipes.mobile.classifier.embeddings import embed_photos
from lesionscope_host.recipes.mobile.classifier.replay import adapt_head, replay_of
from lesionscope_host.recipes.mobile.classifier.stages import Rows, Stage
from lesionscope_host.recipes.mobile.data.examples import CropExamples
from lesionscope_host.recipes.mobile.data.survey import MOST_IN_MEMORY, at_most, survey
from lesionscope_host.training.bundling import TrainedLocator, assemble, groups_not_validated
from lesionscope_host.training.cross_validation import Fold, HeldOut, cross_validate, make_folds
from lesionscope_host.training.heads import as_rows, run_int8
from lesionscope_host.training.targets import Targets
from lesionscope_host.training.thresholds import choose_threshold

ENOUGH_OF_EACH_KIND = 40
_DEFAULT_PICTURES, _MOST_PICTURES = 4, 20_000  # of each photo, and in all
_FEWEST_FOR_A_MEAN = 10
_FAMILIAR_SHARE = 0.95


def adapt(request: Request, base: Bundle) -> Bundle:
    """A bundle with as many stages as `base`, whose thresholds are no higher."""
    old, pipeline, locator = base.manifest.classifier, base.manifest.pipeline, TrainedLocator.of(base)
    samples = [sample for sample in request.samples if sample.label not in NO_CLASS]
    added = sorted({sample.label for sample in samples if not possible_classes(sample.label, old.classes)})
    targets = Targets(
        (*old.classes, *added), (*old.refer_classes, *(name for name in added if name in request.refer))
    )
    features = old.head_input.features
    photos = [
        photo for photo in survey(samples, locator.examiner(request.site, pipeline), features) if photo.usable
    ]
    if not any(photo.sample.split == "train" for photo in photos):
        raise DataError(f"no labelled training photo passes the kiosk's checks for the {request.site} site")
    unusable, photos = len(samples) - len(photos), at_most(MOST_IN_MEMORY, photos)
    samples = [photo.sample for photo in photos]
    each = min(math.ceil(request.epochs or _DEFAULT_PICTURES), _MOST_PICTURES // len(photos))
    augmented = [(each - 1) * (sample.split == "train") for sample in samples]
    trunk, examples = base.files[TRUNK], CropExamples(photos, targets, pipeline)
    embedded = embed_photos(examples, augmented, [trunk], base.files.get(STRONG), len(features), request.seed)

    stages = [Stage(base.files[HEAD], old.head_input, old.familiarity)]
    inputs, calibrations = [embedded.fast[trunk]], [old.calibration]
    if second := old.second_stage:
        stages.append(Stage(base.files[SECOND_HEAD], second.head_input, second.familiarity))
        inputs.append(run_int8(base.files[NECK], embedded.strong, dynamic=True))
        calibrations.append(second.calibration)
    replays = [
        replay_of(*pair, targets.refer, request.seed) for pair in zip(stages, calibrations, strict=True)
    ]
    allowed = targets.allowed(samples)[embedded.owners]
    weights = embedded.weights(examples.weights * len(photos))

    def fit(fold: Fold) -> list[Stage]:
        mine, adapted = fold.trains[embedded.owners], []
        for stage, replay, embeddings in zip(stages, replays, inputs, strict=True):
            rows = Rows(scoring.standardise(embeddings[mine], stage.head_input), allowed[mine], weights[mine])
            adapted.append(
                _with_means(replace(stage, head=adapt_head(replay, rows, targets.refer)), rows, each)
            )
        return adapted

    def predict(adapted: list[Stage], chosen: Floats) -> list[Floats]:
        first, *later = (
            stage.score(rows[embedded.plain[chosen]]) for stage, rows in zip(adapted, inputs, strict=True)
        )
        return [*first, *(logits for logits, _ in later)]

    final, positions, predictions = cross_validate(make_folds(samples, max(2, request.folds)), fit, predict)
    held_out = HeldOut([samples[position] for position in positions], *predictions)
    settings = replace(
        old,
        classes=targets.classes,
        refer_classes=targets.refer_classes,
        calibration=replays[0].calibration,
        familiarity=final[0].familiarity,
        second_stage=second
        and replace(second, calibration=replays[1].calibration, familiarity=final[1].familiarity),
    )
    settings, enough, note = lower_threshold(settings, held_out)
    not_validated = base.manifest.not_validated_on
    if enough:
        still = groups_not_validated(samples, request.site, targets.refer_classes)
        not_validated = tuple(group for group in not_validated if group in still)
    card = base.manifest.card
    return assemble(
        {**base.files, **dict(zip((HEAD, SECOND_HEAD), (stage.head for stage in final), strict=False))},
        locator,
        recipe=base.manifest.recipe,
        site=request.site,
        pipeline=pipeline,
        classifier=settings,
        not_validated_on=not_validated,
        measurement_levels=base.manifest.measurement_levels,
        card={
            **{name: card[name] for name in ("network", "trunk") if name in card},
            "training": {"epochs": each, "seed": request.seed, "from": base.version},
            "data": card["data"] + describe(samples),
            "calibration": held_out.report(settings),
            "trained_on": merge(card["trained_on"], fingerprint(samples)),
            "notes": [
                note,
                *([f"Photos left out because the kiosk would ask for a retake: {unusable}"] * bool(unusable)),
            ],
        },
    )


def _with_means(stage: Stage, rows: Rows, pictures_each: int) -> Stage:
    """The clinic's classes become familiar, beside the old ones."""
    known = stage.familiarity.class_means
    common = [members for members in rows.allowed.T if members.sum() >= _FEWEST_FOR_A_MEAN * pictures_each]
    means = np.array([*known, *(rows.inputs[members, : len(known[0])].mean(axis=0) for members in common)])
    return replace(stage, familiarity=replace(stage.familiarity, class_means=as_rows(means)))


def lower_threshold(old: ClassifierSettings, held_out: HeldOut) -> tuple[ClassifierSettings, bool, str]:
    """The new settings, whether there were enough photos to set a threshold, and what became of it."""
    sick = sum(sample.label in old.refer_classes for sample in held_out.samples)
    well = len(held_out.samples) - sick
    if min(sick, well) < ENOUGH_OF_EACH_KIND:
        note = (
            f"The threshold stays at {old.threshold:.3f}: setting it needs {ENOUGH_OF_EACH_KIND} photos "
            f"of each kind, and there are {sick} that need referral and {well} others."
        )
        return old, False, note
    risks, probabilities, _ = held_out.scores(old)
    # What melanoma's own threshold refers is caught, however low its risk.
    risks = np.where(scoring.over_threshold(risks, probabilities, old), 1.0, risks)
    # Never upwards: cancers that the kiosk missed seldom get confirmed, so these photos flatter it.
    threshold = min(old.threshold, choose_threshold(risks, held_out.samples, old.refer_classes))
    max_distance = max(old.familiarity.max_distance, float(np.quantile(held_out.distances, _FAMILIAR_SHARE)))
    note = (
        f"The threshold falls from {old.threshold:.3f} to {threshold:.3f}, to reach 95% sensitivity."
        if threshold < old.threshold
        else f"The threshold stays at {threshold:.3f}, which reaches 95% sensitivity. It is never raised."
    )
    second = old.second_stage
    if second and threshold < old.threshold:  # the first stage grows warier in step
        second = replace(second, clear_below=second.clear_below * threshold / old.threshold)
    familiarity = replace(old.familiarity, max_distance=max_distance)
    return replace(old, threshold=threshold, familiarity=familiarity, second_stage=second), True, note
