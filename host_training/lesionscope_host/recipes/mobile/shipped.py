"""How the bundles inside the package are made."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from lesionscope.errors import LesionscopeError
from lesionscope.models.bundle import GATE, LOCATOR, Bundle
from lesionscope.sites import NEEDS_REFERRAL, SITES
from lesionscope_host.datasets.labels import Sample
from lesionscope_host.datasets.loading import load
from lesionscope_host.datasets.provenance import describe
from lesionscope_host.datasets.taxonomy import NOT_A_SUBJECT
from lesionscope_host.recipes import Request
from lesionscope_host.recipes.mobile.exporting import export_chain, export_locator
from lesionscope_host.recipes.mobile.fine_tuning import TRUNK_WEIGHTS, TrainedLocator, fine_tune
from lesionscope_host.recipes.mobile.fitting import Job
from lesionscope_host.recipes.mobile.gate_training import train_gate
from lesionscope_host.recipes.mobile.locator_examples import LocatorExamples
from lesionscope_host.recipes.mobile.locator_training import train_locator
from lesionscope_host.training import train_bundle

# In the order of training: the phone photos are few, so their trunk starts from the dermoscopy one.
DATASETS = {
    "tongue": ("oral", "tongue_masks"),
    "dermoscopy": ("ham10000", "isic2017"),
    "skin": ("pad_ufes_20", "waterloo"),
    NOT_A_SUBJECT: ("other",),
}
_STARTS_FROM = {"skin": "dermoscopy"}
_EPOCHS = {"tongue": 100.0, "dermoscopy": 58.08, "skin": 66.0}
_LOCATOR_STEPS = 8000
_GATE_BATCHES = 200
_RANGE_EXAMPLES = 200


def rebuild(
    data: Path, out: Path, work_dir: Path, sites: Sequence[str], effort: float, folds: int
) -> Iterator[Bundle]:
    """`effort` scales the length of every training run; 1 gives the shipped bundles."""
    photos = {
        subject: load([data / name for name in names], subject if subject in SITES else "skin").samples
        for subject, names in DATASETS.items()
    }
    if (
        "skin" in sites
        and "dermoscopy" not in sites
        and not (work_dir / "dermoscopy" / TRUNK_WEIGHTS).exists()
    ):
        raise LesionscopeError("the skin bundle starts from the dermoscopy one; add --site dermoscopy")
    locator = make_locator(photos, work_dir / "locator", effort)
    for site in (name for name in DATASETS if name in sites):
        request = Request(
            site,
            photos[site] + photos[NOT_A_SUBJECT],
            NEEDS_REFERRAL,
            work_dir / site,
            _EPOCHS[site] * effort,
            folds=folds,
            earlier_run=work_dir / _STARTS_FROM[site] if site in _STARTS_FROM else None,
        )
        ordinary = [s for s in photos[site] if (s.label, s.split) == ("tongue", "train")]
        dermoscopy = [s for s in photos["dermoscopy"] if site == "skin" and s.split == "train"]
        train = partial(fine_tune, locator=locator, ordinary=ordinary, dermoscopy=dermoscopy)
        yield train_bundle(train, request, out / f"mobile-{site}.zip")


def make_locator(photos: dict[str, list[Sample]], work_dir: Path, effort: float) -> TrainedLocator:
    training = {subject: [s for s in samples if s.split == "train"] for subject, samples in photos.items()}
    everything = [sample for samples in training.values() for sample in samples]
    examples = LocatorExamples(training)
    job = Job.create("locator", max(1, round(_LOCATOR_STEPS * effort)), 1e-3, 0, work_dir, everything, [])
    network = train_locator(examples, job)
    random = np.random.default_rng(0)
    pictures = [examples(random)[0] for _ in range(_RANGE_EXAMPLES)]
    gate = train_gate(examples, max(2, round(_GATE_BATCHES * min(1, effort))))
    files = {LOCATOR: export_locator(network, pictures), GATE: export_chain(gate, pictures)}
    return TrainedLocator(files, describe(everything))
