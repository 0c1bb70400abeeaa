"""The package as a user gets it: in a clean environment outside the checkout, without PyTorch."""

import json
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import pytest
from PIL import Image

from lesionscope.camera.drawings import draw
from lesionscope.models.bundle import SHIPPED
from lesionscope.sites import SITES

CHECKOUT = Path(__file__).parents[1]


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
    uv("venv", "--python", sys.executable, folder / "venv")
    uv("pip", "install", "--python", folder / "venv", source)
    return folder / "venv" / "bin"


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
