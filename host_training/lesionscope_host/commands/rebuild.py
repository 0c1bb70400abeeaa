"""lesionscope-host rebuild"""

from pathlib import Path

import click

from lesionscope.models.bundle import DEFAULT_RECIPE
from lesionscope.sites import SITES
from lesionscope_host.commands.options import FOLDER, folds_option, print_trained
from lesionscope_host.recipes import RECIPES

_NEW_FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command()
@click.argument("data", type=FOLDER)
@click.option("--out", required=True, type=_NEW_FOLDER, help="The folder to write the bundles to.")
@click.option("--work-dir", type=_NEW_FOLDER, default="runs", show_default=True, help="For checkpoints.")
@click.option(
    "--site", "sites", multiple=True, type=click.Choice(SITES), default=SITES, help="Only these sites."
)
@click.option(
    "--effort",
    type=click.FloatRange(0, 100, min_open=True),
    default=1.0,
    show_default=True,
    help="Scales the length of every training run.",
)
@click.option(
    "--recipe",
    type=click.Choice(RECIPES),
    default=DEFAULT_RECIPE,
    show_default=True,
    help="A published method has one bundle, and takes neither --site nor --effort.",
)
@folds_option
def rebuild(
    data: Path, out: Path, work_dir: Path, sites: tuple[str, ...], effort: float, recipe: str, folds: int
) -> None:
    """Rebuild the shipped bundles, locator included, from DATA, which holds the public data sets."""
    # Imported here, so that --help need not load PyTorch.
    from lesionscope_host.methods.shipped import rebuild_method
    from lesionscope_host.recipes.mobile import shipped

    if recipe != DEFAULT_RECIPE:
        if (sites, effort) != (SITES, 1):
            raise click.UsageError(f"--site and --effort are only for the {DEFAULT_RECIPE} recipe")
        print_trained(rebuild_method(recipe, data, out, work_dir, folds))
        return
    for bundle in shipped.rebuild(data, out, work_dir, sites, effort, folds):
        print_trained(bundle)
