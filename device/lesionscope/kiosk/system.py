"""What an installed kiosk can ask of its operating system, through the installer's `deploy/helper`."""

import json
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from lesionscope.errors import LesionscopeError

_WAIT_SECONDS = 310  # a slow stick is written to until it is unmounted


class HelperError(LesionscopeError):
    """A request that was refused or not answered. A common cause is one word, such as `no_stick`."""


class System:
    def __init__(self, helper: str) -> None:
        self._helper = helper

    @staticmethod
    def installed() -> "System | None":
        """None unless the installer's service started this process."""
        helper = os.environ.get("LESIONSCOPE_HELPER")
        return System(helper) if helper else None

    def set_clock(self, moment: datetime) -> None:
        self._ask("set_clock", round(moment.timestamp()))

    def shut_down(self) -> None:
        self._ask("shut_down")

    def find_printers(self) -> dict[str, str]:
        """Names by address. It takes some seconds."""
        return dict(self._ask("find_printers"))

    def use_printer(self, address: str) -> None:
        self._ask("use_printer", address)

    @contextmanager
    def stick(self) -> Iterator[Path]:
        """The USB stick, mounted only meanwhile, so that it can be pulled out at any other time."""
        root = Path(self._ask("mount_stick"))
        try:
            yield root
        finally:
            self._ask("unmount_stick")

    def _ask(self, *request: str | int) -> Any:
        try:
            with socket.socket(socket.AF_UNIX) as helper:
                helper.settimeout(_WAIT_SECONDS)
                helper.connect(self._helper)
                helper.sendall(json.dumps(request).encode() + b"\n")
                with helper.makefile("rb") as replies:
                    reply = json.loads(replies.readline())
        except (OSError, ValueError) as error:
            raise HelperError("the kiosk's helper does not answer; run the installer again") from error
        if "error" in reply:
            raise HelperError(reply["error"])
        return reply["result"]
