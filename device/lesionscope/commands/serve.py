"""`lesionscope serve`."""

import logging
import os
import signal
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import click

from lesionscope.commands.data_folder import data_dir_option

_PORT = click.IntRange(0, 65535)

camera_option = click.option(
    "--camera",
    default="auto",
    show_default=True,
    metavar="auto|pi|usb|practice|FOLDER",
    help="With auto and no camera attached, a practice camera shows drawn pictures.",
)


@click.command()
@camera_option
@click.option("--port", type=_PORT, default=8000, show_default=True, metavar="N", help="0 picks a free one.")
@click.option(
    "--lan", is_flag=True, help="Serve the local network on --port, over HTTPS and behind a sign-in."
)
@click.option(
    "--screen-port",
    type=_PORT,
    metavar="N",
    help="With --lan, the loopback port of the kiosk's own screen.  [default: the port after --port]",
)
@click.option("--host-name", multiple=True, metavar="NAME", help="With --lan, a further name to answer to.")
@data_dir_option
def serve(
    camera: str, port: int, lan: bool, screen_port: int | None, host_name: tuple[str, ...], data_dir: Path
) -> None:
    """Run the kiosk."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its threads would only idle; read as NumPy loads
    # Imported here so that --help answers at once.
    from lesionscope.camera.choice import choose_camera
    from lesionscope.imaging.formats import share_a_small_machine
    from lesionscope.kiosk.active_models import ActiveModels
    from lesionscope.kiosk.kiosk import Kiosk
    from lesionscope.kiosk.system import System
    from lesionscope.kiosk.watchdog import ask_for_time, start_watchdog
    from lesionscope.records.opening import kiosk_database, needs_upgrade
    from lesionscope.records.settings import load_settings
    from lesionscope.web.addresses import network_urls
    from lesionscope.web.app import create_app
    from lesionscope.web.certificate import ensure_certificate, fingerprint
    from lesionscope.web.heap import keep_heap_small, release_free_memory
    from lesionscope.web.server import serving

    if not lan and (screen_port is not None or host_name):
        raise click.UsageError("--screen-port and --host-name go with --lan")
    if screen_port is None:
        screen_port = (port + 1) % 65536 if lan and port else port
    logging.basicConfig(format="%(levelname)s: %(message)s", level=logging.WARNING)
    keep_heap_small()
    share_a_small_machine()
    # A handler must take no lock, as an Event's would: the code that it interrupts may hold it.
    signalled: set[int] = set()
    for stop_signal in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop_signal, lambda number, _: signalled.add(number))

    if needs_upgrade(data_dir):
        click.echo("Upgrading the stored records. This happens once, and can take minutes.", err=True)
        ask_for_time()
    with ExitStack() as stack:
        database = stack.enter_context(kiosk_database(data_dir))
        chosen = choose_camera(camera, load_settings(database).last_real_camera)
        kiosk = Kiosk(database, chosen, ActiveModels(data_dir), System.installed())
        stack.enter_context(kiosk.running())
        screen_port = stack.enter_context(serving(create_app(kiosk), "127.0.0.1", screen_port))
        lines = [
            f"Camera:   {chosen.kind}" + (" (drawn pictures)" if chosen.kind == "practice" else ""),
            f"Records:  {data_dir}",
        ]
        if lan:
            names = tuple(name.lower() for name in host_name)
            app, certificate = create_app(kiosk, True, names), ensure_certificate(data_dir, names)
            kiosk.network_port = stack.enter_context(serving(app, "0.0.0.0", port, certificate))
            lines += [f"Network:  {url}" for url in network_urls(kiosk.network_port)]
            lines.append(f"Certificate (SHA-256): {fingerprint(data_dir)}")
        if not kiosk.accounts.has_supervisor():
            lines.append(f"Set-up code: {kiosk.setup_code}  (the sign-in page asks for it, once)")
        elif not database.vault.keyring.public:
            lines.append("Photos are not encrypted yet. A supervisor must sign in once first.")
        release_free_memory()
        click.echo("\n".join([*lines, f"Kiosk:    http://127.0.0.1:{screen_port}/  (Ctrl+C stops it)"]))
        start_watchdog(kiosk, screen_port, stopping := threading.Event())
        # A signal that lands on another thread is handled only when this one next wakes.
        while not signalled:
            time.sleep(0.1)
        stopping.set()
        kiosk.feed.stop()  # ends the previews, which the servers would wait for
