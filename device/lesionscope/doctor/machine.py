"""The computer under the kiosk: its software, clock, temperature and power."""

import platform
import subprocess
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from importlib.metadata import version
from pathlib import Path

import cv2
import numpy as np

from lesionscope.causes import N_
from lesionscope.doctor.finding import Finding

BOARD = Path("/proc/device-tree/model")
THERMOMETER = Path("/sys/class/thermal/thermal_zone0/temp")
CLOCK_WAS_SET = Path("/run/systemd/timesync/synchronized")
SWAPS, ZRAM_FILE = Path("/proc/swaps"), Path("/sys/block/zram0/backing_dev")

EARLIEST = datetime(2026, 1, 1, tzinfo=UTC)  # before this program existed
_LONGEST_SYNC_SECONDS = 2400  # timesyncd asks at least every 2,048
_WARM_CELSIUS, _THROTTLED_CELSIUS = 70, 80
_LOW_VOLTAGE_NOW, _LOW_VOLTAGE_SINCE_BOOT = 1 << 0, 1 << 16  # bits of `vcgencmd get_throttled`


def check_runtime() -> Finding:
    parts = (
        BOARD.read_text().strip("\0\n") if BOARD.exists() else platform.machine(),
        f"lesionscope {version('lesionscope')}",
        f"Python {platform.python_version()}",
        f"ai-edge-litert {version('ai-edge-litert')}",
        f"NumPy {np.__version__}",
        f"OpenCV {cv2.__version__}",
    )
    return Finding(N_("Software"), "ok", ", ".join(parts))


def is_set_from_network() -> bool:
    """Whether the clock was set lately, and has not jumped since."""
    with suppress(OSError):
        return abs(time.time() - CLOCK_WAS_SET.stat().st_mtime) < _LONGEST_SYNC_SECONDS
    return False


def check_clock(last_record: datetime | None, believed: bool) -> Finding:
    topic, now = N_("Clock"), datetime.now().astimezone()
    detail = f"{now:%Y-%m-%d %H:%M %Z}"
    advice = N_("Compare with a watch, under Set-up, Clock.")
    if now < EARLIEST:
        return Finding(topic, "problem", f"{detail}, which is in the past", advice)
    # Either may be the wrong one, so this is no more than a warning.
    if last_record and now < last_record - timedelta(minutes=5):
        return Finding(
            topic, "warning", f"{detail}, before the last record ({last_record:%Y-%m-%d %H:%M})", advice
        )
    if is_set_from_network():
        return Finding(topic, "ok", f"{detail}, set from the network")
    if not believed:
        return Finding(topic, "warning", f"{detail}, not known to be right", advice)
    return Finding(topic, "ok", detail)


def check_swap() -> Finding:
    """Memory holds the photos of people who declined storage."""
    topic = N_("Swap")
    if not SWAPS.exists():
        return Finding(topic, "unknown", "no list of swap areas")
    areas = [line.split()[0] for line in SWAPS.read_text().splitlines()[1:]]
    on_disk = [area for area in areas if not area.startswith("/dev/zram")]
    if ZRAM_FILE.exists() and (behind_zram := ZRAM_FILE.read_text().strip()) != "none":
        on_disk.append(behind_zram)
    if on_disk:
        advice = N_(
            "Photos in memory can reach the disk. Run the installer, restart, and remove any swap file."
        )
        return Finding(topic, "warning", f"memory is swapped to {', '.join(on_disk)}", advice)
    return Finding(topic, "ok", "no memory is swapped to a disk")


def check_temperature() -> Finding:
    topic = N_("Temperature")
    try:
        celsius = int(THERMOMETER.read_text()) / 1000
    except (OSError, ValueError):
        return Finding(topic, "unknown", "no thermometer")
    if celsius < _WARM_CELSIUS:
        return Finding(topic, "ok", f"{celsius:.0f} °C")
    advice = N_("The Pi slows down from 80 °C. Move it out of the sun, and fit a fan or a heat sink.")
    return Finding(
        topic, "warning" if celsius < _THROTTLED_CELSIUS else "problem", f"{celsius:.0f} °C", advice
    )


def check_power() -> Finding:
    topic = N_("Power")
    try:
        reply = subprocess.run(["vcgencmd", "get_throttled"], capture_output=True, text=True, timeout=5)
        flags = int(reply.stdout.partition("throttled=")[2], 16)
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return Finding(topic, "unknown", "vcgencmd gives no reading")
    advice = N_("Use the official power supply, and give the screen and the light their own.")
    if flags & _LOW_VOLTAGE_NOW:
        return Finding(topic, "problem", "under-voltage now", advice)
    if flags & _LOW_VOLTAGE_SINCE_BOOT:
        return Finding(topic, "warning", "under-voltage at some time since power-on", advice)
    return Finding(topic, "ok", "no under-voltage since power-on")
