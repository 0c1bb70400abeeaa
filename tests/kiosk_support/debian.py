"""Debian roots for tests, from the mirror that this machine's apt uses."""

import os
import shutil
import subprocess
from pathlib import Path

from kiosk_support import missing

CHECKOUT = Path(__file__).parents[2]
_SOURCE = {"device", "host_training", "deploy", "firmware_config", "pyproject.toml", "README.md", "LICENSE"}


def require(*programs):
    if os.geteuid() != 0:
        missing("root")
    for program in programs:
        shutil.which(program) or missing(program)


def make_root(root, release, *options):
    """mmdebstrap gets a mount namespace of its own, so deleting the root can never reach through a mount."""
    require("mmdebstrap")
    mirrors = subprocess.check_output(
        ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian"], text=True
    )
    command = ["unshare", "--mount", "mmdebstrap", "--quiet", *options, release, root, *mirrors.split()[:1]]
    subprocess.run(command, check=True)


def copy_source(target):
    """What a clone holds of the product, with the checkout's uncommitted changes."""

    def left_out(folder, names):
        return set(names) - _SOURCE if Path(folder) == CHECKOUT else {"__pycache__"}

    shutil.copytree(CHECKOUT, target, symlinks=True, ignore=left_out)
