"""Run by the installer in a new venv, before the kiosk is switched to it."""

import picamera2  # noqa: F401  # fails if pip has brought another NumPy

import lesionscope.web.app  # noqa: F401
from lesionscope import LesionscopeError, Screener
from lesionscope.camera.profiles import read_profiles
from lesionscope.sites import SITES

try:
    if not read_profiles():
        raise LesionscopeError(
            "the camera profiles are missing; use a clone that has kept its links, or a kit"
        )
    for site in SITES:
        Screener.load(site)  # runs the bundle's self-test
except LesionscopeError as error:
    raise SystemExit(str(error)) from None
