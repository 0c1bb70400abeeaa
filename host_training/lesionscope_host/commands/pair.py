"""lesionscope-host pair"""

import re
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

import click

from lesionscope_host.fleet.client import Client, offered_fingerprint
from lesionscope_host.fleet.each import fleet_option
from lesionscope_host.fleet.pairings import FleetError, Pairing, kiosk_name, read_pairings, write_pairings

_DEFAULT_PORT = 8000


@click.command()
@click.argument("name")
@click.argument("address", required=False)
@click.option("--fingerprint", help="The SHA-256 that the kiosk shows. Without it, you are asked to compare.")
@click.option(
    "--token", envvar="LESIONSCOPE_TOKEN", show_envvar=True, help="Without it, you are asked for it."
)
@click.option("--forget", is_flag=True, help="Forget the kiosk instead.")
@fleet_option
def pair(
    name: str, address: str | None, fingerprint: str | None, token: str | None, forget: bool, fleet: Path
) -> None:
    """Remember the kiosk at ADDRESS under a NAME of your choice, and pin its certificate."""
    name, kiosks = kiosk_name(name), read_pairings(fleet)
    if forget:
        if kiosks.pop(name, None) is None:
            raise FleetError(f"no kiosk named {name!r} is paired")
        write_pairings(fleet, kiosks)
        click.echo(f"Forgot {name}. Its token works until it is removed on the kiosk.")
        return
    if address is None:
        raise click.UsageError("give the kiosk's address, such as https://kiosk.local:8000")

    host, port = _host_and_port(address)
    offered = offered_fingerprint(host, port)
    if fingerprint is None:
        click.echo(f"The certificate's SHA-256 is\n  {bytes.fromhex(offered).hex(':').upper()}")
        click.confirm("Does the kiosk show the same, under Set-up, Network?", abort=True)
    elif re.sub(r"[\s:]", "", fingerprint).lower() != offered:
        raise FleetError(f"the certificate of {host}:{port} does not have that fingerprint; nothing was sent")
    for other, known in kiosks.items():
        if other != name and (known.fingerprint, known.host, known.port) == (offered, host, port):
            raise FleetError(f"this kiosk is already paired as {other}")
    token = (token or click.prompt("Token", hide_input=True)).strip()
    if not re.fullmatch(r"[\w-]+", token, re.ASCII):
        raise FleetError("that is not a token; make one on the kiosk with `lesionscope tokens add`")

    kiosks[name] = Pairing(host=host, port=port, token=token, fingerprint=offered)
    with closing(Client(name, kiosks[name])) as client:
        role = client.status().role
    write_pairings(fleet, kiosks)
    click.echo(
        f"Paired {name} as {role}." + ("" if role == "supervisor" else " It can pull, but not deploy.")
    )


def _host_and_port(address: str) -> tuple[str, int]:
    try:
        parts = urlsplit(address if "//" in address else f"https://{address}")
        if parts.scheme == "https" and parts.hostname:
            return parts.hostname.encode("idna").decode(), parts.port or _DEFAULT_PORT
    except ValueError:
        pass
    raise FleetError(f"{address}: not an address like https://kiosk.local:8000")
