"""lesionscope-host rollback"""

from pathlib import Path

import click

from lesionscope.sites import SITES
from lesionscope_host.fleet.client import Client
from lesionscope_host.fleet.each import fleet_option, kiosks_argument, on_each, report_on_each
from lesionscope_host.fleet.pairings import FleetError, choose_pairings


@click.command()
@kiosks_argument
@click.option("--site", required=True, type=click.Choice(SITES, case_sensitive=False))
@click.option("--version", help="The model to take back. Kiosks on another are left alone.")
@fleet_option
def rollback(kiosks: tuple[str, ...], site: str, version: str | None, fleet: Path) -> None:
    """Go back to the model before. With no KIOSK, on all that are paired."""
    chosen = choose_pairings(fleet, kiosks)
    actives = dict(on_each(chosen, lambda client: client.status().models[site]))
    versions = sorted({active for active in actives.values() if isinstance(active, str)})
    # After a deploy that reached only some kiosks, the others must not lose a good model.
    if version is None and len(versions) > 1:
        raise FleetError(
            f"the kiosks are on different models; choose one with --version: {', '.join(versions)}"
        )
    if version and versions and version not in versions:
        raise FleetError(f"no kiosk that answers is on {version}; they are on: {', '.join(versions)}")

    def roll_back(client: Client) -> str:
        active = actives[client.name]
        if not isinstance(active, str):
            raise active
        if version not in (None, active):
            return f"left on {active}"
        reply = client.ask(dict[str, str], "POST", f"/models/{site}/rollback?replaces={active}")
        return f"back on {reply['model']}, in place of {active}"

    report_on_each(chosen, roll_back)
