"""The package as a user gets it: in a clean environment outside the checkout, without PyTorch."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import closing

import pytest
from PIL import Image

from kiosk_support.clients import Visitor, remote_app
from kiosk_support.debian import CHECKOUT, copy_source
from kiosk_support.stand_ins import encoded
from lesionscope.camera.drawings import draw
from lesionscope.models.bundle import SHIPPED
from lesionscope.records.database import Database
from lesionscope.records.filters import Filters
from lesionscope.records.store import Store
from lesionscope.sites import SITES


def uv(*arguments):
    subprocess.run([sys.executable, "-m", "uv", "--quiet", *arguments], check=True)


@pytest.fixture(scope="module", params=["wheel", "git"])
def installed(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "wheel":
        uv("build", "--wheel", "--out-dir", folder, CHECKOUT)
        (source,) = folder.glob("*.whl")
    elif (CHECKOUT / ".git").exists():
        source = f"git+{CHECKOUT.as_uri()}"
    else:
        pytest.skip("not a git checkout")
    uv("venv", "--seed", "--python", sys.executable, folder / "venv")
    subprocess.run([folder / "venv/bin/pip", "install", "--quiet", "--no-compile", source], check=True)
    return folder / "venv" / "bin"


def test_make_run_serves_and_screens_from_a_fresh_clone_whatever_python3_is(tmp_path):
    clone = tmp_path / "a clone"
    copy_source(clone)
    for name in ("Makefile", ".python-version"):
        shutil.copy(CHECKOUT / name, clone)
    command = ["make", "run", "ARGS=--camera practice --port 0 --data-dir kept"]
    alone = os.environ | {"MAKEFLAGS": ""}  # or it would hold back its output, as the make around it may
    with subprocess.Popen(
        command, cwd=clone, env=alone, stdout=subprocess.PIPE, text=True, process_group=0
    ) as make:
        try:
            url = next(found[0] for line in make.stdout if (found := re.search(r"http://[\d.:]+", line)))
            visitor = Visitor(remote_app(url))
            visitor.begin()
            visitor.upload(encoded(draw("skin", 1).rgb))
            visitor.answer()
        finally:
            os.killpg(make.pid, signal.SIGTERM)
    with closing(Database(clone / "kept")) as database:
        [record] = Store(database).records(Filters())
    assert record.finished and record.was_assessed
    assert (clone / f".venv/lib/python{(clone / '.python-version').read_text().strip()}").is_dir()


def test_plain_pip_finds_no_conflict_among_the_host_extras_packages():
    """uv can be told to overlook one, and pip cannot."""
    command = [sys.executable, "-m", "pip", "install", "--quiet", "--dry-run", f"{CHECKOUT}[host]"]
    subprocess.run(command, check=True)


def test_the_host_command_says_what_it_lacks(installed):
    run = subprocess.run([installed / "lesionscope-host", "train"], capture_output=True, text=True)
    assert run.returncode == 1 and run.stderr.count("\n") == 1 and "'host' extra" in run.stderr


@pytest.mark.parametrize("site", SITES)
def test_screening_works(installed, site, tmp_path):
    Image.fromarray(draw(site, 1).rgb).save(tmp_path / "photo.jpg", quality=92)
    command = [installed / "lesionscope", "screen", "--site", site, "--json", "photo.jpg"]
    assert 0 <= json.loads(subprocess.check_output(command, cwd=tmp_path))["risk"] <= 1


def test_the_published_methods_work(installed, tmp_path):
    bundles = [path for path in SHIPPED.glob("*.zip") if not path.name.startswith("mobile")]
    assert len(bundles) == 5
    for recipe, _, site in (path.stem.rpartition("-") for path in bundles):
        Image.fromarray(draw(site, 1).rgb).save(tmp_path / "photo.jpg", quality=92)
        command = [
            installed / "lesionscope",
            "screen",
            "--site",
            site,
            "--model",
            recipe,
            "--json",
            "photo.jpg",
        ]
        assert 0 <= json.loads(subprocess.check_output(command, cwd=tmp_path))["risk"] <= 1


def test_the_camera_profiles_are_installed(installed):
    script = "from lesionscope.camera.profiles import read_profiles; print(*sorted(read_profiles()))"
    sensors = subprocess.check_output([installed / "python", "-I", "-c", script], text=True)
    assert sensors == "imx219 imx477 imx708 imx708_wide\n"


def test_the_kit_command_needs_no_pytorch_and_overwrites_nothing_else(installed, tmp_path):
    (tmp_path / "holiday.jpg").touch()
    for source, message in ((tmp_path, "not a clone"), (CHECKOUT, "holds other files")):
        command = [installed / "lesionscope-host", "kit", tmp_path, "--source", source]
        run = subprocess.run(command, capture_output=True, text=True)
        assert run.returncode == 1 and message in run.stderr


def test_serving_works(installed, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [
        installed / "lesionscope",
        "serve",
        "--camera",
        "practice",
        "--port",
        str(port),
        "--data-dir",
        "kept",
    ]
    with subprocess.Popen(command, cwd=tmp_path) as server:
        try:
            for _ in range(300):
                with socket.socket() as probe:
                    if server.poll() is not None or probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            assert b"<html" in opener.open(f"http://127.0.0.1:{port}/", timeout=30).read()
        finally:
            server.terminate()
