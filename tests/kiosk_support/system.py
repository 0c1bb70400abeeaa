"""Stands in for the installer's helper, which tests/deploy runs for real."""

from contextlib import contextmanager

from lesionscope.kiosk.system import HelperError


class StagedSystem:
    def __init__(self, stick):
        self.folder, self.plugged_in, self.asked = stick, True, []
        self.printers = {"usb://stand-in": "Stand-in printer"}
        (stick / "lesionscope").mkdir(parents=True, exist_ok=True)

    def set_clock(self, moment):
        self.asked.append(moment)

    def shut_down(self):
        self.asked.append("shut_down")

    def find_printers(self):
        return self.printers

    def use_printer(self, address):
        if address not in self.printers:
            raise HelperError("no_printer")

    @contextmanager
    def stick(self):
        if not self.plugged_in:
            raise HelperError("no_stick")
        yield self.folder
