"""The `lesionscope-host` program."""

import sys
from importlib.util import find_spec

from lesionscope.commands.program import Program

_COMMANDS = (
    "inspect",
    "train",
    "evaluate",
    "reproduce",
    "pair",
    "status",
    "pull",
    "report",
    "deploy",
    "rollback",
    "kit",
    "rebuild",
)

program = Program(
    name="lesionscope-host",
    help="Train, evaluate and deploy model bundles for lesionscope, and report on its kiosks.",
    modules={name: f"lesionscope_host.commands.{name}" for name in _COMMANDS},
)


def main() -> None:
    # Whoever only installs kiosks need not fetch PyTorch.
    if sys.argv[1:2] != ["kit"] and not find_spec("torch"):
        raise SystemExit(
            "Error: lesionscope-host needs the 'host' extra; in a clone, run: pip install '.[host]'"
        )
    program()
