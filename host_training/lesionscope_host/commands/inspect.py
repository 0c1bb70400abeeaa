"""lesionscope-host inspect"""

from pathlib import Path

import click

from lesionscope.sites import SITES
from lesionscope_host.commands.options import data_argument, no_refer_option, refer_option
from lesionscope_host.datasets.loading import load


@click.command()
@data_argument
@click.option("--site", required=True, type=click.Choice(SITES, case_sensitive=False))
@refer_option
@no_refer_option
@click.option("--all", "everything", is_flag=True, help="Name every file that has a problem.")
def inspect(
    data: tuple[Path, ...],
    columns: dict[str, str],
    site: str,
    refer: tuple[str, ...],
    no_refer: tuple[str, ...],
    everything: bool,
) -> None:
    """Show what training would make of DATA: classes, splits, duplicates and files that cannot be used."""
    loaded = load(data, site, refer, no_refer, columns)
    click.echo(loaded.describe(None) if everything else loaded.summary)
