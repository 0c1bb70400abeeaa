#!/usr/bin/python3 -I
"""The few things that the kiosk may have done as root. systemd runs this once for each request.

A request is a line of JSON, such as ["set_clock", 1800000000]. The reply has "result" or "error".
No request names a path, a device or a command.
"""

import json
import os
import pwd
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

STICK = Path("/run/lesionscope-stick")
QUEUE = "lesionscope"
_KIOSK = pwd.getpwnam("lesionscope")
_OWNED = f"uid={_KIOSK.pw_uid},gid={_KIOSK.pw_gid},umask=077"
# By blkid's name: the driver, and its options.
_FILE_SYSTEMS = {
    "vfat": ("vfat", f"{_OWNED},utf8"),
    "exfat": ("exfat", _OWNED),
    "ntfs": ("ntfs3", _OWNED),
    "ext4": ("ext4", "noatime"),
}
_SAVED_TIME = Path("/var/lib/systemd/timesync/clock")


class Refusal(Exception):
    """Its text goes to the kiosk."""


def run(*command: str | Path) -> str:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise Refusal(" ".join(done.stderr.split()) or f"{command[0]} failed")
    return done.stdout


def attempt(*command: str | Path) -> str:
    with suppress(Refusal, FileNotFoundError):
        return run(*command)
    return ""


def set_clock(seconds: int) -> None:
    run("date", "--set", f"@{int(seconds)}")
    attempt("hwclock", "--systohc")  # only a Pi 5 has such a clock
    if _SAVED_TIME.exists():  # or the next boot would go back to a time that was too late
        _SAVED_TIME.touch()


def shut_down() -> None:
    run("poweroff")


def mount_stick() -> str:
    """Mounts the largest partition of the one USB drive that is not in use."""
    unmount_stick()
    drives: dict[str, list[Path]] = {}
    for link in Path("/dev/disk/by-id").glob("usb-*"):
        drives.setdefault(re.sub(r"-part\d+$", "", link.name), []).append(link.resolve())
    # The system or the records may be on a USB drive too, and a card reader may be empty.
    free = [
        parts
        for parts in drives.values()
        if any(map(_size, parts)) and not any(attempt("findmnt", "--source", part) for part in parts)
    ]
    if len(free) != 1:
        raise Refusal("several_sticks" if free else "no_stick")
    for part in sorted(free[0], key=_size, reverse=True):
        kind = attempt("blkid", "--probe", "--output", "value", "--match-tag", "TYPE", part).strip()
        if kind in _FILE_SYSTEMS:
            driver, options = _FILE_SYSTEMS[kind]
            options += ",nodev,nosuid,noexec,nosymfollow"
            run("mount", "--mkdir", "--types", driver, "--options", options, part, STICK)
            with suppress(OSError):  # a stick that is locked or full can still be read
                (STICK / "lesionscope").mkdir(exist_ok=True)
            attempt("chown", "--recursive", "--no-dereference", "lesionscope:", STICK / "lesionscope")
            return str(STICK)
    raise Refusal("unknown_format")


def unmount_stick() -> None:
    if attempt("findmnt", "--mountpoint", STICK):
        run("umount", STICK)


def _size(device: Path) -> int:
    return int(attempt("blockdev", "--getsize64", device) or 0)


def find_printers() -> dict[str, str]:
    """Names by address: the queues that an administrator has made, and what CUPS finds and can drive."""
    queues = re.findall(r"^device for (\S+):", attempt("lpstat", "-v"), re.MULTILINE)
    found = {f"queue:{name}": name for name in queues if name != QUEUE}
    return found | {address: name for address, (name, _) in _devices().items()}


def use_printer(address: str) -> None:
    """Makes it the default, to which the browser prints."""
    if address.startswith("queue:"):
        run("lpadmin", "-d", address.removeprefix("queue:"))
        return
    if address not in attempt("lpstat", "-v", QUEUE).split():
        if address not in (devices := _devices()):
            raise Refusal("no_printer")
        try:
            run("lpadmin", "-p", QUEUE, "-v", address, "-m", devices[address][1])
            # A slip that cannot be printed now must not come out later, in front of someone else.
            options = ("-o", "printer-error-policy=abort-job", "-o", "printer-is-shared=false")
            run("lpadmin", "-p", QUEUE, "-E", *options)
        except Refusal:
            attempt("lpadmin", "-x", QUEUE)
            raise
    run("lpadmin", "-d", QUEUE)


def _devices() -> dict[str, tuple[str, str]]:
    """The name and the driver of each, by address."""
    listing = run("lpinfo", "--timeout", "8", "--include-schemes", "driverless,usb", "-l", "-v")
    devices = {}
    for entry in listing.split("Device:")[1:]:
        facts = dict(re.findall(r"([\w-]+) = (.*)", entry))
        address = facts["uri"]
        if not address.startswith("usb:"):
            devices[address] = unquote(address.partition("://")[2].partition("._ipp")[0]), "everywhere"
        elif drivers := attempt("lpinfo", "--device-id", facts["device-id"], "-m").split():
            devices[address] = facts["info"], drivers[0]
    return devices


def main() -> None:
    os.environ["LC_ALL"] = "C.UTF-8"
    actions = (set_clock, shut_down, mount_stick, unmount_stick, find_printers, use_printer)
    try:
        name, *arguments = json.loads(sys.stdin.readline(4096))
        reply = {"result": {action.__name__: action for action in actions}[name](*arguments)}
    except (Refusal, OSError) as error:
        reply = {"error": str(error)}
    except (ValueError, TypeError, KeyError, AttributeError):
        reply = {"error": "the request is not understood"}
    print(json.dumps(reply))


main()
