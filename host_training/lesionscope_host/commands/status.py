"""lesionscope-host status"""

from pathlib import Path

import click

from lesionscope_host.fleet.client import Client
from lesionscope_host.fleet.each import fleet_option, kiosks_argument, report_on_each
from lesionscope_host.fleet.pairings import choose_pairings


@click.command()
@kiosks_argument
@fleet_option
def status(kiosks: tuple[str, ...], fleet: Path) -> None:
    """Show each kiosk's models, camera and day so far. With no KIOSK, all that are paired."""
    report_on_each(choose_pairings(fleet, kiosks), _describe)


def _describe(client: Client) -> str:
    status = client.status()
    facts = [
        *status.models.items(),
        *(("problem", problem) for problem in status.model_problems),
        *(("problem", f"storage: {problem.replace('_', ' ')}") for problem in status.storage.problems),
        ("camera", ": ".join(filter(None, status.camera.values()))),
        ("today", f"{status.today['people']} screened, {status.today['referred']} referred"),
    ]
    return "\n".join([status.clinic_name or "answers", *(f"  {name:<12}{value}" for name, value in facts)])
