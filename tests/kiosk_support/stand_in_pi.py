"""A Debian root dressed as Raspberry Pi OS, in which the installer runs for real and systemd boots.

Stood in for: the boot partition, picamera2, lgpio, raspi-config, vcgencmd, the display, the clock,
and the processor. Only the first install has a network. Once booted, the root has a
loopback interface and nothing else.
"""

import hashlib
import os
import shutil
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import psutil

from kiosk_support.debian import copy_source, make_root, require

# As Notepad leaves it: Windows line ends, and none after the last line.
CONFIG = b"dtparam=audio=on\r\nauto_initramfs=1\r\n\r\n[cm4]\r\notg_mode=1"
CMDLINE = b"console=tty1 root=PARTUUID=0a1b2c3d-02 rootfstype=ext4 rootwait\n"
CLONE = "/srv/clone"
_PATH = "PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_FILES = {
    "usr/bin/raspi-config": """#!/bin/sh
case "$1 $2" in
"nonint do_hostname") echo "$3" >/etc/hostname ;;
"nonint do_wifi_country") sed -i "s/$/ cfg80211.ieee80211_regdom=$3/" /boot/firmware/cmdline.txt ;;
*) exit 1 ;;
esac
""",
    "usr/bin/vcgencmd": "#!/bin/sh\necho throttled=0x0\n",
    "usr/sbin/policy-rc.d": "#!/bin/sh\nexit 101\n",  # no daemon may start while there is a network
    # The helper gets these in place of the real ones, so no test can touch this machine's clock.
    **{
        f"srv/stand-ins/{name}": f'#!/bin/sh\necho {name} "$@" >>/run/asked\n'
        for name in ("date", "hwclock", "poweroff")
    },
    "etc/systemd/system/lesionscope-helper@.service.d/no-hardware.conf": """[Service]
Environment=PATH=/srv/stand-ins:/usr/sbin:/usr/bin
""",
    "etc/hostname": "raspberrypi\n",
    "etc/apt/sources.list.d/pi.list": "deb [trusted=yes] file:/srv/pi ./\n",
    "etc/pip.conf": "[global]\ncert = /srv/certificates.crt\n",
    "etc/systemd/system/lesionscope-screen.service.d/no-display.conf": """[Service]
TTYPath=
StandardInput=null
TTYReset=no
TTYVHangup=no
Environment=WLR_BACKENDS=headless WLR_RENDERER=pixman WLR_LIBINPUT_NO_DEVICES=1
""",
}


class StandInPi:
    def __init__(self, root, release, *packages):
        require("systemd-nspawn", "nsenter", "dpkg-deb")
        self.root, self._init = root, None
        make_root(
            root,
            release,
            "--variant=apt",
            ",".join(("--include=systemd-sysv,dbus,python3,curl,procps,passwd,login,mount", *packages)),
            "--dpkgopt=force-unsafe-io",
            *(f"--dpkgopt=path-exclude=/usr/share/{name}/*" for name in ("doc", "man", "locale")),
        )
        for name, text in _FILES.items():
            self.write(name, text.encode())
        self.write("boot/firmware/config.txt", CONFIG)
        self.write("boot/firmware/cmdline.txt", CMDLINE)
        self.write("srv/certificates.crt", Path("/etc/ssl/certs/ca-certificates.crt").read_bytes())
        fake = Path(__file__).with_name("fake_picamera2.py").read_text()
        self._offer("python3-picamera2", "python3-numpy", {"picamera2.py": fake})
        self._offer("python3-lgpio", "python3", {})
        copy_source(self / CLONE)
        self.run("groupadd --system gpio; groupadd --system --force render")

    def __truediv__(self, path):
        return self.root / path.lstrip("/")

    def write(self, path, data):
        (self / path).parent.mkdir(parents=True, exist_ok=True)
        (self / path).write_bytes(data)
        (self / path).chmod(0o755 if data.startswith(b"#!") else 0o644)

    def attempt(self, script):
        way_in = (
            ["nsenter", "--all", f"--target={self._init}"]
            if self._init
            else self._nspawn("--as-pid2", "--pipe")
        )
        command = [*way_in, "/usr/bin/env", "-i", _PATH, "LANG=C.UTF-8", "bash", "-ec", script]
        return subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=1200,
        )

    def run(self, script):
        done = self.attempt(script)
        assert done.returncode == 0, done.stdout
        return done.stdout.strip()

    def install(self, arguments="", source=CLONE):
        return self.run(f"bash {source}/deploy/install.sh {arguments}")

    def refusal(self, arguments, source=CLONE):
        """What the installer says as it fails, having changed nothing."""
        before = self.snapshot(times=False)
        done = self.attempt(f"bash {source}/deploy/install.sh {arguments}")
        assert done.returncode == 1 and self.snapshot(times=False) == before, done.stdout
        return done.stdout

    def wait_for(self, script):
        """The limit only ends a test that has failed."""
        deadline = time.monotonic() + 180
        while (done := self.attempt(script)).returncode:
            assert time.monotonic() < deadline, done.stdout + self.run("journalctl --lines 80")
            time.sleep(1)
        return done.stdout.strip()

    def server(self):
        return self.run("systemctl show --value --property MainPID lesionscope")

    def snapshot(self, times=True):
        """Every file that an installer might touch."""
        folders = [self / name for name in ("boot", "etc", "opt", "usr", "var/lib/dpkg")]
        entry = r"%p %m %U %l" + (r" %s %T@\n" if times else r"\n")
        listing = subprocess.check_output(["find", *folders, "!", "-type", "d", "-printf", entry], text=True)
        return set(listing.splitlines())

    @contextmanager
    def booted(self, *options):
        command = self._nspawn("--boot", "--private-network", "--console=passive", *options)
        # Trixie's systemd boots only with cgroups of version 2, whichever this machine prefers.
        environment = os.environ | {"SYSTEMD_NSPAWN_UNIFIED_HIERARCHY": "1"}
        with psutil.Popen(command, stdin=subprocess.DEVNULL, env=environment) as machine:
            try:
                while not (inits := [child for child in machine.children() if child.name() == "systemd"]):
                    assert machine.poll() is None
                    time.sleep(0.2)
                self._init = inits[0].pid
                self.wait_for("systemctl is-active lesionscope")
                yield self
            finally:
                self._init = None
                machine.terminate()

    @contextmanager
    def its_network(self):
        """What this thread starts meanwhile has the root's loopback interface in place of this machine's."""
        with (
            Path("/proc/thread-self/ns/net").open() as ours,
            Path(f"/proc/{self._init}/ns/net").open() as its,
        ):
            os.setns(its, os.CLONE_NEWNET)
            try:
                yield
            finally:
                os.setns(ours, os.CLONE_NEWNET)

    def delete(self):
        shutil.rmtree(self.root)

    def _nspawn(self, *options):
        plain = (
            "--quiet",
            "--register=no",
            "--keep-unit",
            "--link-journal=no",
            "--timezone=off",
            "--resolv-conf=off",
        )
        return ["systemd-nspawn", f"--directory={self.root}", *plain, *options]

    def _offer(self, package, depends, modules):
        """Puts a package in the root's own apt repository, which stands in for Raspberry Pi's."""
        control = f"Package: {package}\nVersion: 0\nArchitecture: all\nDepends: {depends}\n"
        control += "Maintainer: none\nDescription: stand-in\n"
        self.write(f"srv/{package}/DEBIAN/control", control.encode())
        for name, text in modules.items():
            self.write(f"srv/{package}/usr/lib/python3/dist-packages/{name}", text.encode())
        (self / "srv/pi").mkdir(exist_ok=True)
        deb = self / f"srv/pi/{package}.deb"
        subprocess.run(["dpkg-deb", "--build", self / f"srv/{package}", deb], check=True, capture_output=True)
        digest = hashlib.sha256(deb.read_bytes()).hexdigest()
        with (self / "srv/pi/Packages").open("a") as index:
            index.write(f"{control}Filename: ./{deb.name}\nSize: {deb.stat().st_size}\nSHA256: {digest}\n\n")


@contextmanager
def loop_device(image, size):
    """With an empty ext4 file system."""
    subprocess.run(["mkfs.ext4", "-q", image, size], check=True)
    device = subprocess.check_output(["losetup", "--find", "--show", image], text=True).strip()
    try:
        yield device
    finally:
        subprocess.run(["losetup", "--detach", device], check=True)
        image.unlink()
