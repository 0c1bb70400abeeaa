"""`lesionscope-host kit`."""

from pathlib import Path

import click

from lesionscope_host.kit import build_kit


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--source",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    default=".",
    help="A clone of lesionscope.  [default: the current folder]",
)
def kit(folder: Path, source: Path) -> None:
    """Put the installer and every wheel it needs in FOLDER, for a Pi without a network."""
    build_kit(source, folder)
    megabytes = sum(path.stat().st_size for path in folder.rglob("*")) / 1e6
    click.echo(f"Wrote {megabytes:.0f} MB to {folder}. In that folder on the Pi, run:")
    click.echo("sudo bash deploy/install.sh")
