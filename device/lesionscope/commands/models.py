"""`lesionscope models`. A running kiosk uses the change from its next photo."""

import json
from contextlib import closing
from pathlib import Path

import click

from lesionscope.commands.data_folder import data_dir_option, log_action
from lesionscope.kiosk.active_models import ActiveModels, shipped_recipes
from lesionscope.models.bundle import find_bundle
from lesionscope.models.card import card_text
from lesionscope.records.database import Database
from lesionscope.sites import SITES

_SITE = click.Choice(SITES, case_sensitive=False)


@click.group()
def models() -> None:
    """Manage a kiosk's models."""


@models.command("list")
@data_dir_option
def list_models(data_dir: Path) -> None:
    """Show each site's active model, those that a rollback can return to, and any second opinion."""
    active_models = ActiveModels(data_dir)
    for site in SITES:
        active = active_models.active(site)
        history = (
            f"earlier: {', '.join([*active.earlier, 'the shipped one'])}" if active.installed else "shipped"
        )
        click.echo(f"{site:<12}{active.screener.model}  ({history})")
        if (second := active_models.second_opinion(site)).version:
            click.echo(f"{'':<12}{second.version}  ({second.problem or 'second opinion'})")


@models.command()
@click.argument("bundle", type=click.Path(dir_okay=False))
@click.option("--site", type=_SITE, help="Refuse a bundle for any other site.")
@data_dir_option
def install(bundle: str, site: str | None, data_dir: Path) -> None:
    """Check BUNDLE, a file or a shipped recipe, and make it the active model of its site."""
    sites = [name for name in SITES if site in (None, name) and bundle in shipped_recipes(name)]
    if len(sites) > 1:
        raise click.ClickException(f"say with --site which {bundle} to install: {', '.join(sites)}")
    file = find_bundle(sites[0], bundle) if sites else Path(bundle)
    with file.open("rb") as source, closing(Database(data_dir)) as database:
        screener = ActiveModels(data_dir).install(source, bundle, site)
        log_action(database, "installed_model", screener.model)
    click.echo(f"{screener.site} now uses {screener.model}.")


@models.command("second-opinion")
@click.argument("site", type=_SITE)
@click.argument("bundle", type=click.Path(dir_okay=False), required=False)
@click.option("--off", is_flag=True, help="Run the main model alone.")
@data_dir_option
def second_opinion(site: str, bundle: str | None, off: bool, data_dir: Path) -> None:
    """Run BUNDLE, a file or a shipped recipe, beside SITE's main model. It can only add referrals."""
    if off == bool(bundle):
        raise click.UsageError(
            f"give either --off, or a bundle file or one of: {', '.join(shipped_recipes(site))}"
        )
    active_models = ActiveModels(data_dir)
    with closing(Database(data_dir)) as database:
        if bundle:
            with find_bundle(site, bundle).open("rb") as source:
                version = active_models.set_second_opinion(source, bundle, site)
            log_action(database, "set_second_opinion", version)
            click.echo(f"{site} now takes a second opinion from {version}, which can only add referrals.")
        else:
            active_models.drop_second_opinion(site)
            log_action(database, "dropped_second_opinion", site)
            click.echo(f"{site} now takes no second opinion.")


@models.command()
@click.argument("site", type=_SITE, required=False)
@data_dir_option
def rollback(site: str | None, data_dir: Path) -> None:
    """Go back to the model before. SITE is needed if more than one has an installed model."""
    active_models = ActiveModels(data_dir)
    sites = [site] if site else [name for name in SITES if active_models.active(name).installed]
    if not sites:
        raise click.ClickException("every site is on its shipped model, so there is nothing to roll back to")
    if len(sites) > 1:
        raise click.ClickException(f"say which site to roll back: {', '.join(sites)}")
    with closing(Database(data_dir)) as database:
        screener = active_models.roll_back(sites[0])
        log_action(database, "rolled_back_model", screener.model)
    click.echo(f"{screener.site} now uses {screener.model}.")


@models.command()
@click.argument("site", type=_SITE)
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of text.")
@data_dir_option
def card(site: str, as_json: bool, data_dir: Path) -> None:
    """Print the model card of SITE's active model."""
    screener = ActiveModels(data_dir)[site]
    facts = {
        "model": screener.model,
        "not_validated_on": list(screener.manifest.not_validated_on),
    } | screener.card
    click.echo(json.dumps(facts, indent=2) if as_json else card_text(facts))
