"""lesionscope-host evaluate"""

import json
from pathlib import Path

import click

from lesionscope import Screener
from lesionscope.models.bundle import read_bundle
from lesionscope.sites import SITES
from lesionscope_host.commands.options import data_argument, print_figures
from lesionscope_host.datasets.labels import SPLITS, DataError, read_datasets
from lesionscope_host.datasets.splits import settle_splits
from lesionscope_host.datasets.taxonomy import check_labels
from lesionscope_host.evaluation.trials import evaluate_screener
from lesionscope_host.recipes import RECIPES


@click.command()
@click.argument("bundle")
@data_argument
@click.option("--site", type=click.Choice(SITES, case_sensitive=False), help="Needed with a recipe's name.")
@click.option("--split", type=click.Choice([*SPLITS, "all"]), default="test", show_default=True)
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of a table.")
def evaluate(bundle: str, data: tuple[Path, ...], site: str | None, split: str, as_json: bool) -> None:
    """Measure BUNDLE, a file or a shipped recipe's name, on the DATA folders through the device pipeline."""
    if site is None and bundle in RECIPES:
        raise click.UsageError(f"{bundle} has a bundle for each site; choose one with --site")
    screener = Screener.load(site or read_bundle(bundle).manifest.site, model=bundle)
    samples = read_datasets(data)
    if split != "all":
        samples = [sample for sample in settle_splits(samples) if sample.split == split]
    if not samples:
        raise DataError(f"the data has no photos in the {split} split; choose another with --split")
    check_labels(samples, screener.manifest.classifier.classes, screener.site)
    results = evaluate_screener(screener, samples)
    if as_json:
        click.echo(json.dumps({"model": screener.model, "split": split, "results": results}, indent=2))
    else:
        click.echo(f"{screener.model}, split: {split}. The photo alone, with 95% intervals.")
        print_figures(results)
