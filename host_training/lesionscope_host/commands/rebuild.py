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
    "--site", "sites", multiple=True, type=click.Choice(SITES), default=tuple(SITES), help="Only these sites."
)
@click.option(
    "--effort",
    type=click.FloatRange(0, 100, min_open=True),
    default=1.0,
    show_default=True,
    help="Scales the length of the locator's and the trunks' training.",
)
@click.option(
    "--recipe",
    type=click.Choice(RECIPES),
    default=DEFAULT_RECIPE,
    show_default=True,
    help="A published method has one bundle, and takes neither --site nor --effort.",
)
@click.option(
    "--new-trunks",
    is_flag=True,
    help="Train the fast trunks too, which takes hours, in place of keeping them.",
)
@folds_option
def rebuild(
    data: Path,
    out: Path,
    work_dir: Path,
    sites: tuple[str, ...],
    effort: float,
    recipe: str,
    new_trunks: bool,
    folds: int,
) -> None:
    """Rebuild the shipped bundles, locator included, from DATA, which holds the public data sets."""
    # Imported here, so that --help need not load PyTorch.
    from lesionscope_host.methods.shipped import rebuild_method
    from lesionscope_host.recipes.mobile import shipped
    from lesionscope_host.training.run import store

    if recipe != DEFAULT_RECIPE:
        if (sites, effort, new_trunks) != (tuple(SITES), 1, False):
            raise click.UsageError(
                f"--site, --effort and --new-trunks are only for the {DEFAULT_RECIPE} recipe"
            )
        print_trained(rebuild_method(recipe, data, out, work_dir, folds))
        return
    for bundle in shipped.rebuild(data, work_dir, sites, effort, folds, new_trunks):
        store(bundle, out / f"{DEFAULT_RECIPE}-{bundle.manifest.site}.zip")
        print_trained(bundle)
