"""lesionscope-host train"""

from pathlib import Path

import click

from lesionscope.errors import BundleError, LesionscopeError
from lesionscope.models.bundle import DEFAULT_RECIPE, find_bundle, read_bundle
from lesionscope.sites import SITES
from lesionscope_host.commands import options
from lesionscope_host.datasets.loading import load
from lesionscope_host.recipes import PUBLISHED, RECIPES, Request, recipe_module, trainer

_IMAGENET = "imagenet"


def _weights_file(recipe: str, start: str | None) -> Path | None:
    """A published method starts from no bundle, but one with a pre-trained network may start from a file."""
    if recipe not in PUBLISHED or start is None:
        return None
    if not getattr(recipe_module(recipe), "TAKES_WEIGHTS", False):
        raise LesionscopeError(
            f"--from is only for recipes with a pre-trained network, and {recipe} has none"
        )
    if start.casefold() != _IMAGENET and not Path(start).is_file():
        raise LesionscopeError(f"{start}: not a weights file")
    return None if start.casefold() == _IMAGENET else Path(start)


@click.command()
@options.data_argument
@click.option("--site", required=True, type=click.Choice(SITES, case_sensitive=False))
@click.option(
    "--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="The bundle to write."
)
@click.option("--recipe", type=click.Choice(RECIPES), default=DEFAULT_RECIPE, show_default=True)
@click.option(
    "--from",
    "start",
    metavar="START",
    help="A bundle to adapt, keeping what it knows; or 'imagenet', or an earlier run's work folder, to train "
    "the whole network. For alexnet-elm, 'imagenet' or a weights file.  [default: the shipped bundle]",
)
@click.option(
    "--epochs",
    type=click.FloatRange(0, 1000, min_open=True),
    help="Passes over the photos.  [default: 4 to adapt, 25 for the whole network]",
)
@click.option(
    "--backbone",
    metavar="NAME",
    help="The fast network of a whole run, by its name in timm.  [default: MobileNetV4-small]",
)
@options.refer_option
@options.no_refer_option
@click.option(
    "--work-dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="For checkpoints.  [default: OUT.work]",
)
@click.option("--seed", type=click.IntRange(0, 2**32), default=0, show_default=True)
@options.folds_option
def train(
    data: tuple[Path, ...],
    columns: dict[str, str],
    site: str,
    out: Path,
    recipe: str,
    start: str | None,
    epochs: float | None,
    backbone: str | None,
    refer: tuple[str, ...],
    no_refer: tuple[str, ...],
    work_dir: Path | None,
    seed: int,
    folds: int,
) -> None:
    """Train an int8 bundle on DATA. Run it again to resume after an interruption."""
    # Imported here, so that --help need not load PyTorch.
    from lesionscope_host.training import processes
    from lesionscope_host.training.run import train_bundle

    earlier_run = Path(start) if start and Path(start).is_dir() else None
    whole_network = earlier_run is not None or (start or "").casefold() == _IMAGENET
    if backbone and (not whole_network or recipe != DEFAULT_RECIPE):
        raise click.UsageError(f"--backbone is for the {DEFAULT_RECIPE} recipe with --from {_IMAGENET}")
    weights = _weights_file(recipe, start)
    base = read_bundle(find_bundle(site, None if whole_network or weights else start))
    if base.manifest.recipe in PUBLISHED:
        raise BundleError(f"{start}: a published method cannot be adapted; train it anew with --recipe")
    if base.manifest.site != site:
        raise BundleError(f"{start}: this bundle is for {base.manifest.site}, not {site}")
    known = base.manifest.classifier
    loaded = load(
        data,
        site,
        [*refer, *known.refer_classes],
        [*no_refer, *(set(known.classes) - set(known.refer_classes))],
        columns,
    )
    work_dir = work_dir or out.with_name(out.name + ".work")
    request = Request(
        site,
        loaded.samples,
        loaded.refer,
        work_dir,
        epochs,
        seed,
        folds,
        base,
        whole_network,
        earlier_run,
        weights,
        backbone,
    )
    with processes.joined():
        if processes.is_first():
            click.echo(loaded.summary)
        bundle = train_bundle(trainer(recipe), request, out)
        if processes.is_first():
            for note in bundle.manifest.card.get("notes", ()):
                click.echo(note)
            options.print_trained(bundle)
