"""lesionscope-host deploy"""

from pathlib import Path

import click

from lesionscope.models.installed import read_main_model
from lesionscope.sites import SITES
from lesionscope_host.evaluation.verdicts import find_verdict
from lesionscope_host.fleet.client import Client, NoReplyError
from lesionscope_host.fleet.each import fleet_option, kiosks_argument, report_on_each
from lesionscope_host.fleet.pairings import FleetError, choose_pairings


@click.command()
@click.argument("bundle", type=click.Path(dir_okay=False, path_type=Path))
@kiosks_argument
@click.option("--site", type=click.Choice(SITES, case_sensitive=False), help="Refuse a bundle for any other.")
@click.option(
    "--force", is_flag=True, help="Also where it is worse than the active model, or was not compared."
)
@fleet_option
def deploy(bundle: Path, kiosks: tuple[str, ...], site: str | None, force: bool, fleet: Path) -> None:
    """Make the BUNDLE file the active model of its site. With no KIOSK, on all that are paired."""
    chosen, new = choose_pairings(fleet, kiosks), read_main_model(bundle, site)
    data = bundle.read_bytes()

    def deploy_to(client: Client) -> str:
        active = client.status().models[new.manifest.site]
        if active == new.version:
            return f"already on {active}"
        if not force:
            _check_comparison(bundle, new.version, active, f"{client.name}/active-{new.manifest.site}.zip")
        try:
            # The kiosk refuses if its model has changed since, because the comparison was with this one.
            client.request("PUT", f"/models/{new.manifest.site}?replaces={active}", body=data)
        except NoReplyError as error:
            raise FleetError(
                f"{error}; it has either {active} or the new model, and `status` tells which"
            ) from error
        return f"now on {new.version}, in place of {active}"

    report_on_each(chosen, deploy_to)


def _check_comparison(bundle: Path, version: str, active: str, pulled_as: str) -> None:
    verdict = find_verdict(bundle, version, active)
    if verdict is None and (undecided := find_verdict(bundle, version, active, decided=False)):
        raise FleetError(
            f"the comparison was undecided. {undecided.summary} "
            "Once they have a confirmed diagnosis, pull and compare again (--force overrides)"
        )
    if verdict is None:
        raise FleetError(
            f"{version} has not been compared with this kiosk's {active}; pull, then run: "
            f"lesionscope-host evaluate {bundle} DATA --against DATA/{pulled_as}"
        )
    if verdict.worse:
        raise FleetError(
            f"{version} is worse than this kiosk's {active}: {verdict.summary} (--force overrides)"
        )
