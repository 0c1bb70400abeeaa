"""How the published methods' bundles inside the package are made."""

from pathlib import Path

from lesionscope.models.bundle import Bundle
from lesionscope.sites import NEEDS_REFERRAL
from lesionscope_host.datasets.labels import read_datasets
from lesionscope_host.datasets.splits import settle_splits
from lesionscope_host.recipes import Request, recipe_with
from lesionscope_host.training.run import train_bundle


def rebuild_method(name: str, data: Path, out: Path, work_dir: Path, folds: int) -> Bundle:
    recipe = recipe_with(name, "SITE", "DATASETS")
    samples = settle_splits(read_datasets(data / dataset for dataset in recipe.DATASETS))
    request = Request(recipe.SITE, samples, NEEDS_REFERRAL, work_dir / name, folds=folds)
    return train_bundle(recipe.train, request, out / f"{name}-{recipe.SITE}.zip")
