"""lesionscope-host reproduce"""

from pathlib import Path

import click

from lesionscope_host.commands import options
from lesionscope_host.datasets.loading import load
from lesionscope_host.recipes import PUBLISHED, recipe_with


@click.command()
@click.argument("recipe", type=click.Choice(PUBLISHED), metavar="RECIPE")
@options.data_argument
@click.option("--quick", is_flag=True, help="Few photos and steps: a check that it runs, not a result.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for tables and plots.  [default: runs/reproduce-RECIPE]",
)
@click.option("--seed", type=click.IntRange(0, 2**31), default=0, show_default=True)
def reproduce(
    recipe: str, data: tuple[Path, ...], columns: dict[str, str], quick: bool, out: Path | None, seed: int
) -> None:
    """Run a published method's protocol and ablations on DATA. Write report.md, CSV tables and PNG plots."""
    # Imported here, so that --help need not load Matplotlib.
    from lesionscope_host.methods.reproduction import Experiment, write_results

    module, out = recipe_with(recipe, "SITE", "reproduce"), out or Path("runs", f"reproduce-{recipe}")
    loaded = load(data, module.SITE, columns=columns)
    click.echo(loaded.describe(for_training=False) + "\n")
    title = f"{recipe}: a quick check, not a result" if quick else recipe
    results = module.reproduce(Experiment(loaded.samples, out / "work", quick, seed))
    for table in write_results(title, results, out):
        click.echo(table)
    click.echo(f"Wrote {out / 'report.md'}")
