"""A kiosk with a screen and a hotspot on Trixie, with the real labwc and Chromium on a display in memory."""

import pytest

from kiosk_support.stand_in_pi import CONFIG, StandInPi

OPTIONS = "--hotspot es"
SESSION = "export XDG_RUNTIME_DIR=/run/user/$(id -u lesionscope-screen) WAYLAND_DISPLAY=wayland-0;"
AS_ITS_USER = "setpriv --reuid lesionscope-screen --regid lesionscope-screen --clear-groups"
ON_SCREEN = f"{SESSION} {AS_ITS_USER} "
SHOWS_THE_KIOSK = ON_SCREEN + "wlrctl toplevel list state:fullscreen | grep '· lesionscope'"
BROWSER = "pgrep --oldest -u lesionscope-screen chromium"


@pytest.fixture(scope="module")
def pi(tmp_path_factory):
    pi = StandInPi(tmp_path_factory.mktemp("trixie") / "root", "trixie", "wlrctl", "wtype")
    pi.printed = pi.install(OPTIONS)
    with pi.booted():
        yield pi
    pi.delete()


def test_the_screen_shows_the_kiosk_after_boot(pi):
    pi.wait_for(SHOWS_THE_KIOSK)
    assert pi.run("systemd-analyze verify lesionscope.service lesionscope-screen.service") == ""
    assert pi.run("systemctl is-enabled getty@tty1 || true") == "masked"


def test_the_second_run_changes_nothing(pi):
    before, server = pi.snapshot(), pi.server()
    assert pi.install(OPTIONS) == "Nothing to change."
    assert (pi.snapshot(), pi.server()) == (before, server)


def test_no_key_opens_another_window(pi):
    for keys in ("-M ctrl n", "-M ctrl o", "-M ctrl s", "-M shift -k Escape", "-k F1", "-k F11"):
        pi.run(f"{ON_SCREEN} wtype -s 300 {keys} -s 700")
        assert pi.run(f"{ON_SCREEN} wlrctl toplevel list") == pi.run(SHOWS_THE_KIOSK), keys


def test_the_browser_refuses_any_other_address(pi):
    pi.write("srv/other.html", b"<title>It was opened</title>")
    beside_it = f"nsenter --mount --target $({BROWSER}) env HOME=/run/lesionscope-screen"
    pi.run(f"{SESSION} {beside_it} {AS_ITS_USER} chromium --ozone-platform=wayland file:///srv/other.html")
    pi.wait_for(f"{ON_SCREEN} wlrctl toplevel list | grep other.html")
    assert "It was opened" not in pi.run(f"sleep 3; {ON_SCREEN} wlrctl toplevel list")


def test_a_closed_browser_comes_back(pi):
    first = pi.run(BROWSER)
    pi.run(f"kill {first}")
    pi.wait_for(f"test ! -e /proc/{first}")
    pi.wait_for(SHOWS_THE_KIOSK)


def test_the_browser_waits_for_a_server_that_is_away(pi):
    pi.run("systemctl stop lesionscope")
    pi.wait_for(f"! {BROWSER}")
    pi.wait_for("pgrep -u lesionscope-screen labwc")
    assert pi.attempt(f"sleep 2; {BROWSER}").returncode == 1
    pi.run("systemctl start lesionscope")
    pi.wait_for(SHOWS_THE_KIOSK)


def test_network_manager_accepts_the_hotspot(pi):
    fields = "802-11-wireless.mode,802-11-wireless-security.key-mgmt,ipv4.method,802-11-wireless-security.psk"
    *settings, password = pi.wait_for(
        f"nmcli --show-secrets -g {fields} connection show lesionscope-hotspot"
    ).split()
    assert settings == ["ap", "wpa-psk", "shared"]
    assert len(password) == 16 and f"with the password {password}" in pi.printed
    assert b"regdom=ES" in (pi / "boot/firmware/cmdline.txt").read_bytes()


def test_dropping_an_option_undoes_it(pi):
    pi.install()
    assert pi.attempt("curl --insecure https://127.0.0.1:8000/").returncode == 7  # refused
    assert pi.run("find /etc/NetworkManager /etc/avahi -name 'lesionscope*'") == ""


def test_uninstall_gives_the_display_back_and_keeps_the_owners_later_settings(pi):
    with (pi / "boot/firmware/config.txt").open("ab") as config:
        config.write(b"dtparam=spi=on\n")
    assert pi.install("upgrade") == "Nothing to change."
    pi.install("uninstall")
    assert (pi / "boot/firmware/config.txt").read_bytes() == CONFIG + b"\ndtparam=spi=on\n"
    assert pi.run("systemctl is-enabled getty@tty1") == "enabled"
    pi.wait_for(f"! {BROWSER}")
    assert (pi / "var/lib/lesionscope/kiosk.sqlite").exists()
