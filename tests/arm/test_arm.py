"""The install kit's wheels under qemu, as a Pi 4 and as a Pi 5, against this machine in the same run."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
import urllib.request

import pytest

from kiosk_support.debian import CHECKOUT, make_root, require
from lesionscope import Screener
from lesionscope_host.kit import build_kit

QEMU = "qemu-aarch64-static"
# LiteRT picks its kernels from /proc/cpuinfo, and crashes on an x86 one.
PROCESSORS = {
    "cortex-a72": ("0xd08", "fp asimd evtstrm crc32 cpuid"),
    "cortex-a76": (
        "0xd0b",
        "fp asimd evtstrm aes pmull sha1 sha2 crc32 atomics fphp asimdhp cpuid asimdrdm asimddp",
    ),
}
DATA_SETS = {"skin": "pad_ufes_20", "dermoscopy": "ham10000", "tongue": "oral"}
PHOTOS_PER_SITE = int(os.environ.get("ARM_PHOTOS", 6))
LARGEST_GAP = 0.05  # the pixels are the same, but the strong network's floats round differently
SCREEN = """
import json, platform, sys
from lesionscope import Screener
assert platform.machine() == "aarch64"
for site, paths in json.load(sys.stdin).items():
    screener = Screener.load(site)
    for path in paths:
        print(json.dumps(screener.screen(path).to_dict()))
"""


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    require(QEMU)
    folder = tmp_path_factory.mktemp("arm")
    root, packages = folder / "root", "--include=base-files,python3,libstdc++6,zlib1g,libgomp1"
    make_root(root, "trixie", "--variant=extract", "--arch=arm64", packages)
    build_kit(CHECKOUT, folder / "kit")
    target = (
        "--python-version",
        "3.13",
        "--python-platform",
        "aarch64-manylinux_2_40",
        "--target",
        root / "wheels",
    )
    wheels = ("--no-index", "--find-links", folder / "kit/wheels", "-c", CHECKOUT / "deploy/python3.13.lock")
    subprocess.run(
        [sys.executable, "-m", "uv", "-q", "pip", "install", "--no-cache", *target, *wheels, "lesionscope"],
        check=True,
    )
    # Compiling is the same on any processor, and many times slower under emulation.
    python = [sys.executable, "-m", "uv", "run", "--no-project", "--python", "3.13"]
    subprocess.run(
        [*python, "python", "-m", "compileall", "-qq", root / "wheels", root / "usr/lib/python3.13"]
    )
    yield root
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def photos(shared_data):
    chosen = {}
    for site, name in DATA_SETS.items():
        with (shared_data / name / "labels.csv").open() as table:
            paths = [
                str(shared_data / name / row["image"])
                for row in csv.DictReader(table)
                if row["split"] == "val"
            ]
        chosen[site] = paths[:: len(paths) // PHOTOS_PER_SITE][:PHOTOS_PER_SITE]
    return chosen


def python_on(processor, root):
    part, features = PROCESSORS[processor]
    core = f"Features\t: {features}\nCPU implementer\t: 0x41\nCPU architecture: 8\nCPU variant\t: 0x0\n"
    core += f"CPU part\t: {part}\nCPU revision\t: 1\n"
    (root / "proc").mkdir(exist_ok=True)
    (root / "proc/cpuinfo").write_text("".join(f"processor\t: {n}\n{core}\n" for n in range(os.cpu_count())))
    emulator = [QEMU, "-cpu", processor, "-L", root, "-E", f"PYTHONPATH={root / 'wheels'}"]
    return [*emulator, root / "usr/bin/python3.13", "-S", "-P"]


@pytest.mark.parametrize("processor", PROCESSORS)
def test_real_photos_get_this_machines_results(root, photos, processor):
    printed = subprocess.check_output(
        [*python_on(processor, root), "-c", SCREEN], input=json.dumps(photos), text=True
    )
    results = map(json.loads, printed.splitlines())
    for site, paths in photos.items():
        screener, gaps = Screener.load(site), []
        for path in paths:
            here, there = screener.screen(path), next(results)
            assert (there["model"], there["outcome"]) == (here.model, here.outcome), path
            if here.risk is not None:
                assert there["measurements"] == pytest.approx(here.to_dict()["measurements"], abs=1e-4), path
                gaps.append(abs(there["risk"] - here.risk))
        print(f"{processor}, {site}: {len(paths)} photos, {len(gaps)} risks, largest gap {max(gaps):.4f}")
        assert len(gaps) >= len(paths) / 2 and max(gaps) <= LARGEST_GAP


def test_it_serves_a_page(root, tmp_path):
    command = ["-m", "lesionscope", "serve", "--camera", "practice", "--port", "0", "--data-dir", tmp_path]
    with subprocess.Popen(
        [*python_on("cortex-a72", root), *command], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            url = next(found[0] for line in server.stdout if (found := re.search(r"http://\S+", line)))
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            assert 'action="/visit"' in opener.open(url, timeout=300).read().decode()
        finally:
            server.terminate()
