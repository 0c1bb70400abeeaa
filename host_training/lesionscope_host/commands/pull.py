"""lesionscope-host pull"""

from pathlib import Path

import click

from lesionscope_host.fleet import pulling
from lesionscope_host.fleet.each import fleet_option, kiosks_argument, report_on_each
from lesionscope_host.fleet.pairings import choose_pairings


@click.command()
@kiosks_argument
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder to keep in step. Use the same one each time.",
)
@click.option("--with-practice", is_flag=True, help="Also take the practice camera's drawings, to rehearse.")
@fleet_option
def pull(kiosks: tuple[str, ...], out: Path, with_practice: bool, fleet: Path) -> None:
    """Copy the confirmed records and the active bundles. With no KIOSK, from all that are paired.

    Records that were erased on a kiosk are deleted from the copy.
    """
    chosen = choose_pairings(fleet, kiosks)
    report_on_each(chosen, lambda client: pulling.pull(client, out / client.name, with_practice))
