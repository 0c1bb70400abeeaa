"""lesionscope-host train"""

from pathlib import Path

import click

from lesionscope.models.bundle import DEFAULT_RECIPE
from lesionscope.sites import SITES
from lesionscope_host.commands.options import FOLDER, data_argument, folds_option, print_trained
from lesionscope_host.datasets.labels import read_datasets
from lesionscope_host.datasets.splits import settle_splits
from lesionscope_host.recipes import RECIPES, Request, trainer
from lesionscope_host.training import train_bundle


@click.command()
@data_argument
@click.option("--site", required=True, type=click.Choice(SITES, case_sensitive=False))
@click.option("--recipe", type=click.Choice(RECIPES), default=DEFAULT_RECIPE, show_default=True)
@click.option(
    "--epochs", type=click.FloatRange(0, 1000, min_open=True), help="Passes over the training photos."
)
@click.option(
    "--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="The bundle to write."
)
@click.option("--from", "start_from", type=FOLDER, help="An earlier run's work folder, in place of ImageNet.")
@click.option(
    "--work-dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="For checkpoints.  [default: OUT.work]",
)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@folds_option
def train(
    data: tuple[Path, ...],
    site: str,
    recipe: str,
    epochs: float | None,
    out: Path,
    start_from: Path | None,
    work_dir: Path | None,
    seed: int,
    folds: int,
) -> None:
    """Train an int8 bundle on the DATA folders. Run it again to resume after an interruption."""
    samples = settle_splits(read_datasets(data))
    work_dir = work_dir or out.with_name(out.name + ".work")
    request = Request(site, samples, work_dir, epochs, seed, folds, start_from)
    print_trained(train_bundle(trainer(recipe), request, out))
