"""An optional shutter button and light on the Pi's pins."""

import threading
from contextlib import suppress
from typing import Any

from lesionscope.errors import LesionscopeError


class GpioError(LesionscopeError):
    """A pin that cannot be used."""


class Accessories:
    """Does nothing until pins are given."""

    def __init__(self) -> None:
        self.presses = 0
        self._changed = threading.Condition()
        self._button: Any = None
        self._light: Any = None

    def connect(self, button_pin: int | None, light_pin: int | None) -> None:
        """Pins are BCM numbers. The button closes to ground; the light is on while its pin is high."""
        with self._changed:
            self.close()
            if button_pin is None and light_pin is None:
                return
            try:
                import gpiozero
            except ImportError as error:
                raise GpioError(
                    "gpiozero is not installed; run: sudo apt install python3-gpiozero"
                ) from error
            try:
                if button_pin is not None:
                    self._button = gpiozero.Button(button_pin, bounce_time=0.03)
                    self._button.when_pressed = self._count_press
                if light_pin is not None:
                    self._light = gpiozero.LED(light_pin)
            except Exception as error:  # lgpio's error for a busy pin is a plain Exception
                self.close()
                raise GpioError(f"the pins cannot be used: {error}") from error

    def close(self) -> None:
        with self._changed:
            for device in (self._button, self._light):
                if device is not None:
                    with suppress(Exception):
                        device.close()
            self._button = self._light = None

    def switch_light(self, on: bool) -> bool:
        """Whether that changed anything."""
        with self._changed:
            if self._light is None or self._light.is_lit == on:
                return False
            self._light.value = on
            return True

    def wait_for_press(self, presses_seen: int, seconds: float) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: self.presses > presses_seen, seconds)

    def _count_press(self) -> None:
        with self._changed:
            self.presses += 1
            self._changed.notify_all()
