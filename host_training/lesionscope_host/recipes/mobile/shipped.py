"""How the default bundles inside the package are made."""

import re
from collections.abc import Iterator, Sequence
from copy import replace
from pathlib import Path

from lesionscope.models.bundle import HEAD, TRUNK, Bundle, find_bundle, read_bundle
from lesionscope.sites import NEEDS_REFERRAL, OTHER, SITES
from lesionscope_host.datasets.loading import load
from lesionscope_host.datasets.samples import Sample
from lesionscope_host.datasets.taxonomy import UNDIAGNOSED
from lesionscope_host.recipes import Request
from lesionscope_host.recipes.mobile.classifier.strong import export_strong
from lesionscope_host.recipes.mobile.classifier.training import Prepared, prepare, train_classifier
from lesionscope_host.recipes.mobile.locator.training import train_locator
from lesionscope_host.recipes.mobile.settings import settings_for
from lesionscope_host.training.bundling import TrainedLocator, assemble
from lesionscope_host.training.run import with_test_results
from lesionscope_host.training.targets import Targets

# In the order of training: the bare camera's photos are fewer, so a new trunk starts from the dermoscopy one.
DATASETS = {
    "tongue": ("oral", "tongue_masks"),
    "dermoscopy": ("ham10000", "isic2017", "milk10k_dermoscopy", "acral"),
    "skin": ("pad_ufes_20", "waterloo", "milk10k_skin", "slice3d"),
    OTHER: ("other",),
}
_STARTS_FROM = {"skin": "dermoscopy"}
# A second stage refers two in three ordinary tongues, so this classifier stays whole, with its one stage.
_KEPT_WHOLE = ("tongue",)
_EPOCHS = {"tongue": 100, "dermoscopy": 40, "skin": 20}
_ONE_STUDY = re.compile("^milk10k_(skin|dermoscopy)/")


def rebuild(
    data: Path, work_dir: Path, sites: Sequence[str], effort: float, folds: int, new_trunks: bool
) -> Iterator[Bundle]:
    """Train everything but the trunks, which stay those of the package's bundles unless `new_trunks`.

    `effort` scales the length of the locator's and the trunks' runs; 1 gives the shipped bundles.
    """
    photos = load_photos(data)
    training = {subject: [s for s in samples if s.split == "train"] for subject, samples in photos.items()}
    locator, strong = train_locator(training, work_dir / "locator", effort), export_strong()
    for name in (name for name in _KEPT_WHOLE if name in sites and not new_trunks):
        bundle = with_locator(read_bundle(find_bundle(name, None)), locator)
        yield with_test_results(bundle, [*photos[name], *photos[OTHER]], NEEDS_REFERRAL)
    sites = [name for name in sites if new_trunks or name not in _KEPT_WHOLE]
    # Sites with the same diagnoses learn from each other's photos.
    needed = [name for name in DATASETS if any(_alike(name, site) for site in sites)]
    prepared: dict[str, Prepared] = {}
    for name in needed:
        site, earlier = SITES[name], prepared.get(_STARTS_FROM.get(name, ""))
        request = Request(
            name,
            [sample for sample in photos[name] if sample.split != "test"],
            NEEDS_REFERRAL,
            work_dir / name,
            _EPOCHS[name] * effort,
            folds=folds,
            earlier_run=earlier.request.work_dir if earlier else None,
        )
        prepared[name] = prepare(
            request,
            Targets(site.classes, site.refer_classes),
            locator,
            strong,
            keep=None if new_trunks else read_bundle(find_bundle(name, None)),
            ordinary=[sample for sample in training[name] if sample.label in UNDIAGNOSED and sample.mask],
            rehearsed=[photo for photo in earlier.examples.photos if photo.sample.split == "train"]
            if earlier
            else (),
        )
    for name in (name for name in needed if name in sites):
        others = [prepared[other] for other in needed if other != name and _alike(other, name)]
        bundle = train_classifier(prepared[name], locator, strong, others)
        yield with_test_results(bundle, [*photos[name], *photos[OTHER]], NEEDS_REFERRAL)


def load_photos(data: Path) -> dict[str, list[Sample]]:
    """Every split of the public data sets, by site. A lesion that two of them show has one group."""
    photos = {}
    for subject, names in DATASETS.items():
        samples = load([data / name for name in names], subject if subject in SITES else "skin").samples
        photos[subject] = [replace(one, group=_ONE_STUDY.sub("milk10k/", one.group)) for one in samples]
    return photos


def with_locator(bundle: Bundle, locator: TrainedLocator) -> Bundle:
    """A one-stage bundle's classifier, behind another locator and the recipe's current checks."""
    old = bundle.manifest
    return assemble(
        {name: bundle.files[name] for name in (TRUNK, HEAD)},
        locator,
        old.site,
        settings_for(old.site).pipeline,
        old.classifier,
        old.card,
        recipe=old.recipe,
        not_validated_on=old.not_validated_on,
        measurement_levels=old.measurement_levels,
    )


def _alike(subject: str, site: str) -> bool:
    return subject in SITES and SITES[subject].diagnoses == SITES[site].diagnoses
