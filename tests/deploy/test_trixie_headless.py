"""A headless kiosk's life, in order: install, run, upgrade from a kit, move the records, uninstall."""

import json
import platform

import pytest

from kiosk_support.stand_in_pi import CLONE, CMDLINE, CONFIG, StandInPi, loop_device
from lesionscope_host.kit import build_kit

OPTIONS = "--headless --name Clinic-2"
API = "curl -sS --fail-with-body --insecure --oauth2-bearer $(cat /root/token) https://127.0.0.1:8000/api/v1"


@pytest.fixture(scope="module")
def partition(tmp_path_factory):
    with loop_device(tmp_path_factory.mktemp("partition") / "data.img", "2G") as device:
        yield device


@pytest.fixture(scope="module")
def pi(tmp_path_factory, partition):
    pi = StandInPi(tmp_path_factory.mktemp("headless") / "root", "trixie", "overlayroot")
    fresh = pi.snapshot()
    assert "- install python3-venv" in pi.install(f"{OPTIONS} --dry-run")
    assert pi.snapshot() == fresh
    pi.install(OPTIONS)
    with pi.booted(f"--bind={partition}"):
        pi.run("lesionscope tokens add laptop --role supervisor >/root/token")
        pi.run(API + """/captures --json '{"site": "skin", "keep": true, "person_code": "kept"}'""")
        yield pi
    pi.delete()


def has_its_record(pi):
    [record] = json.loads(pi.run(f"{API}/records"))["records"]
    return (record["person_code"], record["source"]) == ("kept", "pi")


def test_the_second_run_changes_nothing(pi):
    before, server = pi.snapshot(), pi.server()
    assert pi.install(OPTIONS) == pi.install("upgrade") == "Nothing to change."
    assert (pi.snapshot(), pi.server()) == (before, server)


def test_config_txt_has_a_backup_and_one_block_for_all_boards(pi):
    assert (pi / "boot/firmware/config.txt.before-lesionscope").read_bytes() == CONFIG
    theirs, ours = (pi / "boot/firmware/config.txt").read_bytes().split(b"\n# >>> lesionscope")
    assert theirs == CONFIG and ours.splitlines()[1] == b"[all]" and b"\ncamera_auto_detect=1\n" in ours


def test_the_kiosk_runs_unprivileged_with_the_systems_numpy(pi):
    assert has_its_record(pi)
    numpy = pi.run("/opt/lesionscope/current/bin/python -c 'import numpy; print(numpy.__file__)'")
    assert numpy.startswith("/usr/lib/python3/dist-packages/")
    status = pi.run(f"ps -o user:20= {pi.server()}; cat /proc/{pi.server()}/status")
    assert status.startswith("lesionscope\n") and "CapBnd:\t0000000000000000" in status
    assert pi.run("find /var/lib/lesionscope ! -user lesionscope -o -perm /077") == ""
    assert pi.run("systemd-analyze verify lesionscope.service") == ""
    pi.run("systemd-analyze security --threshold 25 lesionscope.service")


def test_avahi_announces_it_and_the_log_is_bounded(pi):
    pi.wait_for("journalctl -u avahi-daemon | grep 'lesionscope on clinic-2.*successfully established'")
    assert "Mechanism=zram" in pi.run("cat /etc/rpi/swap.conf.d/*")
    assert "max 50M" in pi.run("journalctl -u systemd-journald")


def test_the_doctor_asks_the_running_kiosk_about_its_camera(pi):
    found = {one["topic"]: one for one in json.loads(pi.run("lesionscope doctor --json"))["findings"]}
    assert "Camera Module 3" in found["Camera"]["detail"] and "2304×1296" in found["Camera"]["detail"]
    assert "NumPy 2.2.4" in found["Software"]["detail"] and found["Power"]["state"] == "ok"


def test_the_command_reaches_an_administrators_files_and_others_get_no_records(pi):
    pi.run("cp /srv/clone/device/lesionscope/models/shipped/abcd-skin.zip /root/; chmod 600 /root/*.zip")
    pi.run("lesionscope models second-opinion skin /root/abcd-skin.zip")
    pi.run("echo 'a long passphrase' | lesionscope backup /root/backup --passphrase-stdin")
    assert json.loads(pi.run(f"{API}/status"))["second_opinions"]["skin"].startswith("abcd-skin")
    stranger = pi.attempt("setpriv --reuid nobody --regid nogroup --clear-groups lesionscope users list")
    assert stranger.returncode and "Traceback" not in stranger.stdout


def test_systemd_leaves_a_working_kiosk_alone_and_replaces_a_frozen_one(pi):
    quick = "/run/systemd/system/lesionscope.service.d/quick.conf"
    pi.run(f"mkdir $(dirname {quick}); printf '[Service]\\nWatchdogSec=8\\nTimeoutAbortSec=1' >{quick}")
    pi.run("systemctl daemon-reload; systemctl restart lesionscope")
    first = pi.server()
    assert pi.run("sleep 11; systemctl show --value --property MainPID lesionscope") == first
    pi.run(f"rm {quick}; kill -STOP {first}")
    pi.wait_for(f"test ! -e /proc/{first}")
    pi.run("systemctl daemon-reload")
    pi.wait_for("systemctl is-active lesionscope")
    assert "Watchdog timeout" in pi.run("journalctl -u lesionscope") and has_its_record(pi)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--lna", "not an action or an option"),
        ("--hotspot --lan", "needs a value"),
        ("--hotspot Spain", "two letters"),
        ("--name 'a; b'", "letters, digits and hyphens"),
        ("--read-only", "needs --data-partition"),
        ("--data-partition /dev/null", "not an ext4 partition"),
        ("upgrade --lan", "takes no option"),
    ],
)
def test_a_wrong_option_is_named(pi, arguments, message):
    assert message in pi.refusal(arguments)


def test_an_upgrade_from_a_kit_needs_no_network_and_a_bad_one_changes_nothing(pi):
    profile = pi / CLONE / "firmware_config/cameras/module-3.toml"
    profile.write_text(profile.read_text().replace("[2304, 1296]", "[1536, 864]"))
    build_kit(pi / CLONE, pi / "media/stick", platform.machine())
    server, [wheel] = pi.server(), (pi / "media/stick/wheels").glob("lesionscope-*")
    whole = wheel.read_bytes()
    wheel.write_bytes(whole[:-100])
    assert "earlier release is still in use" in pi.refusal("upgrade", "/media/stick")
    assert pi.server() == server
    wheel.write_bytes(whole)
    pi.install("upgrade", "/media/stick")
    assert "1536×864" in pi.run("curl -sS http://127.0.0.1:8001/camera/check").encode().decode(
        "unicode_escape"
    )
    assert has_its_record(pi) and len(list((pi / "opt/lesionscope/releases").iterdir())) == 1


def test_a_read_only_root_keeps_the_records_on_their_partition(pi, partition):
    options = f"--headless --data-partition {partition} --read-only"
    pi.install(options, "/media/stick")
    assert pi.install(options, "/media/stick") == "Nothing to change."
    assert pi.run("findmnt --noheadings --output SOURCE /var/lib/lesionscope") == partition
    assert has_its_record(pi) and not list((pi / "var/lib").glob("lesionscope*/*"))  # none left on the card
    assert (pi / "boot/firmware/cmdline.txt").read_bytes() == b"overlayroot=tmpfs:recurse=0 " + CMDLINE
    pi.run(
        "cp /boot/firmware/cmdline.txt /run; mount --bind /run/cmdline.txt /proc/cmdline"
    )  # as if rebooted
    assert "changes would be lost" in pi.refusal("upgrade", "/media/stick")
    pi.install("unlock")
    pi.run("umount /proc/cmdline")
    assert (pi / "boot/firmware/cmdline.txt").read_bytes() == CMDLINE


def test_uninstall_restores_config_txt_and_keeps_the_records(pi):
    before = pi.snapshot()
    assert "- remove /opt/lesionscope" in pi.install("uninstall --dry-run") and pi.snapshot() == before
    pi.install("uninstall")
    assert (pi / "boot/firmware/config.txt").read_bytes() == CONFIG
    assert pi.run("cat /etc/cloud/cloud.cfg.d/*") == "preserve_hostname: true"
    assert pi.run("find /boot /etc /opt /usr/local ! -type d -path '*lesionscope*' ! -name 'no-*.conf'") == ""
    assert pi.attempt("pgrep -u lesionscope").returncode == 1
    count = (
        "import sqlite3; print(*sqlite3.connect('kiosk.sqlite').execute('SELECT person_code FROM records'))"
    )
    assert (
        pi.run(f'cd /var/lib/lesionscope; python3 -c "{count}"; ls photos/*/*.jpg | wc -l') == "('kept',)\n1"
    )
    assert pi.install("uninstall") == "Nothing to change."
