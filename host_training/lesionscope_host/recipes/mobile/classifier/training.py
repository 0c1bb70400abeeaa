"""Train a site's whole classifier: a trunk, or a kept one, then both stages and their limits."""

from collections.abc import Sequence
from copy import replace
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from lesionscope.arrays import Floats
from lesionscope.models.bundle import HEAD, NECK, SECOND_HEAD, STRONG, TRUNK, Bundle
from lesionscope_host.datasets.fingerprints import fingerprint, merge, recorded_in
from lesionscope_host.datasets.provenance import describe
from lesionscope_host.datasets.samples import Sample
from lesionscope_host.datasets.taxonomy import NO_CLASS
from lesionscope_host.recipes import Request
from lesionscope_host.recipes.mobile.classifier import strong
from lesionscope_host.recipes.mobile.classifier.embeddings import Embedded, embed_photos
from lesionscope_host.recipes.mobile.classifier.limits import settle
from lesionscope_host.recipes.mobile.classifier.stages import (
    FEATURES,
    Rows,
    Stage,
    fit_first_stage,
    fit_second_stage,
)
from lesionscope_host.recipes.mobile.classifier.trunk import Trunks, kept_trunk, train_trunks
from lesionscope_host.recipes.mobile.data.examples import CropExamples
from lesionscope_host.recipes.mobile.data.survey import MOST_IN_MEMORY, Surveyed, at_most, survey
from lesionscope_host.recipes.mobile.settings import settings_for
from lesionscope_host.training.bundling import TrainedLocator, assemble, groups_not_validated
from lesionscope_host.training.cross_validation import (
    Fold,
    HeldOut,
    cross_validate,
    make_folds,
    too_few_held_out,
    val_is_small,
)
from lesionscope_host.training.heads import run_int8
from lesionscope_host.training.targets import Targets

_MEASURED = (*FEATURES, "colour_variation")
_PLAIN_WORD_MEASUREMENTS = ("asymmetry", "border_irregularity", "colour_variation", "glcm_contrast")
_AUGMENTED_PICTURES, _AUGMENTED_EACH, _MOST_OF_ONE_PHOTO = 11_000, 6, 10
_REHEARSED_WEIGHT = 0.4  # of another site's pictures in the neck's training, beside the site's own


@dataclass(frozen=True)
class Prepared:
    """A site's photos, embedded by its trunks and by the strong network."""

    request: Request
    examples: CropExamples
    folds: list[Fold]
    trunks: Trunks
    embedded: Embedded
    ordinary: Embedded | None

    @cached_property
    def samples(self) -> list[Sample]:
        return [photo.sample for photo in self.examples.photos]

    def rows(self, inputs: Floats, chosen: Floats, targets: Targets, worth: float = 1) -> Rows:
        """The rows of `inputs` that are of the chosen photos."""
        weights = np.zeros(len(chosen))
        samples = list(compress(self.samples, chosen))
        weights[chosen] = worth * targets.weights(samples) * targets.wariness(samples)
        owners, mine = self.embedded.owners, chosen[self.embedded.owners]
        return Rows(
            inputs[mine], targets.allowed(self.samples)[owners[mine]], self.embedded.weights(weights)[mine]
        )


def prepare(
    request: Request,
    targets: Targets,
    locator: TrainedLocator,
    strong_file: bytes,
    keep: Bundle | None = None,
    ordinary: Sequence[Sample] = (),
    rehearsed: Sequence[Surveyed] = (),
) -> Prepared:
    """Survey the photos, train the trunks unless that of `keep` is to stay, and embed the pictures.

    `ordinary` and `rehearsed` are as for `CropExamples`.
    """
    pipeline = settings_for(request.site).pipeline
    examiner = locator.examiner(request.site, pipeline)
    samples = [sample for sample in request.samples if sample.label not in NO_CLASS]
    examples = CropExamples(survey(samples, examiner, _MEASURED), targets, pipeline, ordinary, rehearsed)
    # Heads are cheap to cross-validate, and trunks are not.
    folds = make_folds(samples, request.folds if keep or val_is_small(samples, targets.refer_classes) else 1)
    trunks = kept_trunk(keep, folds) if keep else train_trunks(request, examples, folds)
    kept = at_most(MOST_IN_MEMORY, range(len(samples)))
    folds = [Fold(fold.name, fold.trains[kept], fold.held_out[kept]) for fold in folds]
    examples = replace(examples, photos=[examples.photos[index] for index in kept])

    # The photos that count for most are shown most often.
    weights, random = examples.weights * folds[0].trains, np.random.default_rng(request.seed)
    wanted = min(_AUGMENTED_PICTURES, _AUGMENTED_EACH * folds[0].trains.sum()) * weights / weights.sum()
    augmented = (wanted + random.random(len(wanted))).astype(int).clip(max=_MOST_OF_ONE_PHOTO).tolist()
    files, cache = list(trunks.files.values()), request.work_dir / "features"
    embedded = embed_photos(examples, augmented, files, strong_file, len(FEATURES), request.seed, cache)
    plain = replace(examples, photos=survey(ordinary, examiner, _MEASURED))
    familiar = embed_photos(plain, [0] * len(ordinary), files, None, len(FEATURES), 0) if ordinary else None
    return Prepared(request, examples, folds, trunks, embedded, familiar)


def train_classifier(
    site: Prepared, locator: TrainedLocator, strong_file: bytes, others: Sequence[Prepared] = ()
) -> Bundle:
    """The neck learns from the training photos of `others` too, which are sites with the same diagnoses."""
    request, targets, samples = site.request, site.examples.targets, site.samples
    (first, neck, second), held_out = _cross_validate(site, others)
    settings = settle(first, second, held_out, targets)
    learnt_from = [
        *samples,
        *site.examples.ordinary,
        *(sample for other in others for sample in other.samples if sample.split == "train"),
    ]
    trunk = site.trunks.files[site.folds[0].name]
    card: dict[str, Any] = {
        "network": f"{site.trunks.card['backbone']} (timm), fully int8; then the first {strong.BLOCKS} "
        f"blocks of {strong.DINOV2} (timm; Oquab et al. 2023, Apache 2.0) at {strong.SIZE} pixels, "
        "with int8 weights",
        "training": {"seed": request.seed},
        "trunk": site.trunks.card,
        "data": describe(learnt_from),
        "calibration": held_out.report(settings),
        "trained_on": merge(fingerprint(learnt_from), site.trunks.trained_on),
        "trunk_trained_on": site.trunks.trained_on,
    }
    return assemble(
        {TRUNK: trunk, HEAD: first.head, STRONG: strong_file, NECK: neck, SECOND_HEAD: second.head},
        locator,
        recipe="mobile",
        site=request.site,
        pipeline=site.examples.pipeline,
        classifier=settings,
        not_validated_on=groups_not_validated(held_out.samples, request.site, targets.refer_classes),
        measurement_levels=_measurement_levels(site.examples.photos),
        card=card,
    )


type _Stages = tuple[Stage, bytes, Stage]


def _cross_validate(site: Prepared, others: Sequence[Prepared]) -> tuple[_Stages, HeldOut]:
    request, targets, samples, embedded = site.request, site.examples.targets, site.samples, site.embedded
    judged = np.array([photo.usable for photo in site.examples.photos])
    if site.trunks.kept:  # it has seen its own training photos, whichever fold they are in now
        judged &= ~(site.folds[0].trains & recorded_in(site.trunks.trained_on, samples))
    folds = [replace(fold, held_out=fold.held_out & judged) for fold in site.folds]
    folds = [folds[0], *(fold for fold in folds[1:] if fold.held_out.any())]

    def fit(fold: Fold) -> tuple[Floats, _Stages]:
        trunk = site.trunks.files[fold.name]
        fast = embedded.fast[trunk]
        ordinary = site.ordinary.fast[trunk] if site.ordinary else fast[:0]
        first = fit_first_stage(site.rows(fast, fold.trains, targets), targets.refer, ordinary)
        # A lesion may have been photographed both ways.
        unseen = {samples[index].group for index in np.flatnonzero(~fold.trains)}
        parts = [site.rows(embedded.strong, fold.trains, targets)]
        for other in others:
            chosen = other.folds[0].trains & [sample.group not in unseen for sample in other.samples]
            parts.append(other.rows(other.embedded.strong, chosen, targets, _REHEARSED_WEIGHT))
        second = fit_second_stage(
            fold.name, Rows.joined(parts), targets.refer, request.seed, request.work_dir
        )
        return fast, (first, *second)

    def predict(model: tuple[Floats, _Stages], chosen: Floats) -> list[Floats]:
        (fast, (first, neck, second)), rows = model, embedded.plain[chosen]
        return [
            *first.score(fast[rows]),
            second.score(run_int8(neck, embedded.strong[rows], dynamic=True))[0],
        ]

    (_, final), positions, predictions = cross_validate(folds, fit, predict)
    held_out = HeldOut([samples[position] for position in positions], *predictions)
    if len(set(targets.sick(held_out.samples).tolist())) < 2:
        raise too_few_held_out()
    return final, held_out


def _measurement_levels(photos: Sequence[Surveyed]) -> dict[str, tuple[float, float]]:
    """Where low turns to medium and medium to high: the thirds of the photos."""
    levels = {}
    for name in _PLAIN_WORD_MEASUREMENTS:
        values = np.array([photo.measured[_MEASURED.index(name)] for photo in photos])
        if not np.isnan(values).all():
            low, high = np.nanquantile(values, [1 / 3, 2 / 3]).tolist()
            levels[name] = (low, high)
    return levels
