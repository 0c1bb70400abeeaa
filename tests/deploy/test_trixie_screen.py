"""A kiosk with a screen and a hotspot on Trixie, with the real labwc and Chromium on a display in memory."""

import re

import pytest
from playwright.sync_api import expect, sync_playwright

from kiosk_support.kiosks import PASSWORD
from kiosk_support.stand_in_pi import CONFIG, StandInPi, loop_device
from kiosk_support.taps import begin, send_answers, sign_in, tap

OPTIONS = "--hotspot es"
SESSION = "export XDG_RUNTIME_DIR=/run/user/$(id -u lesionscope-screen) WAYLAND_DISPLAY=wayland-0;"
AS_ITS_USER = "setpriv --reuid lesionscope-screen --regid lesionscope-screen --clear-groups"
ON_SCREEN = f"{SESSION} {AS_ITS_USER} "
SHOWS_THE_KIOSK = ON_SCREEN + "wlrctl toplevel list state:fullscreen | grep '· lesionscope'"
BROWSER = "pgrep --oldest -u lesionscope-screen chromium"


KIOSK, PASSPHRASE = "http://127.0.0.1:8001", "a long passphrase"
SLOW_MS = 120_000
# All that differs from the installed browser: it can be driven.
DRIVABLE = {
    "etc/chromium/policies/managed/zz-test.json": b'{"DeveloperToolsAvailability": 1}',
    "etc/chromium.d/test": b'set -- "$@" --remote-debugging-port=9222 --user-data-dir=$HOME/p',
}


@pytest.fixture(scope="module")
def stick(tmp_path_factory):
    with loop_device(tmp_path_factory.mktemp("stick") / "stick.img", "200M") as device:
        yield device


@pytest.fixture(scope="module")
def pi(tmp_path_factory, stick):
    tools = ("wlrctl", "wtype", "cups-ipp-utils")
    pi = StandInPi(tmp_path_factory.mktemp("trixie") / "root", "trixie", *tools)
    pi.printed = pi.install(OPTIONS)
    with pi.booted(f"--bind={stick}"):
        yield pi
    pi.delete()


@pytest.fixture
def page(pi):
    """The screen's own Chromium, on a kiosk that was claimed with the installer's code."""
    for path, text in DRIVABLE.items():
        pi.write(path, text)
    pi.run("systemctl restart lesionscope-screen")
    pi.wait_for("curl --silent http://127.0.0.1:9222/json | grep '· lesionscope\\|u00B7 lesionscope'")
    expect.set_options(timeout=SLOW_MS)
    with pi.its_network(), sync_playwright() as playwright:
        [page] = playwright.chromium.connect_over_cdp("http://127.0.0.1:9222").contexts[0].pages
        page.set_default_timeout(SLOW_MS)
        page.goto(f"{KIOSK}/sign-in")
        if page.get_by_label("Set-up code").count():
            page.get_by_label("Set-up code").fill(re.search(r"write it down: (\S+)", pi.printed)[1])
        sign_in(page, "chief", PASSWORD)
        yield page
    for path in DRIVABLE:
        (pi / path).unlink()


def screen_without_a_photo(page, keep):
    page.goto(KIOSK)
    begin(page, keep=keep, code="A-1")
    tap(page, "No photo")
    send_answers(page, grows="yes")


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


def test_a_slip_reaches_the_chosen_printer_and_leaves_no_file(pi, page):
    screen_without_a_photo(page, keep=False)
    page.goto(f"{KIOSK}/visit/slip")
    expect(page.get_by_text("There is no printer")).to_be_visible()
    printer = "ippeveprinter -k -d /run/paper -f application/pdf,image/pwg-raster -p 8631 Paper"
    pi.run(f"mkdir /run/paper; systemd-run {printer}")
    pi.wait_for("ippfind --name Paper")
    page.goto(f"{KIOSK}/setup/printer")
    tap(page, "Look for printers")
    with page.expect_navigation():
        page.get_by_role("button", name="Paper").first.click()
    pi.run("touch /run/before")
    for count, path in enumerate(("setup/printer/test", "visit/slip"), 1):
        page.goto(f"{KIOSK}/{path}")
        page.get_by_role("button", name="Print").click()
        pi.wait_for(f"test $(grep --files-with-matches %%EOF /run/paper/*.pdf | wc -l) = {count}")
    tap(page, "Go back")  # no dialogue holds the screen
    spool = "/proc/$(systemctl show --value --property MainPID cups)/root/var/spool/cups"
    assert pi.run(f"stat --file-system --format %T {spool}") == "tmpfs"
    pi.wait_for(f'test -z "$(find {spool} -type f -name "[cd][0-9]*")"')
    written = pi.run("find / -xdev -type f -newer /run/before").splitlines()
    own = r"/var/log/|/var/cache/cups/|/etc/cups/|/var/lib/lesionscope/(kiosk.sqlite|clock.json)"
    assert [path for path in written if not re.match(own, path)] == []
    assert (
        pi.attempt("grep -r -e %PDF -e 'Referral slip' -e A-1 /var/log/cups /var/cache/cups").returncode == 1
    )


def test_a_stick_is_backed_up_to_and_restored_from_at_the_screen(pi, page, stick):
    page.goto(f"{KIOSK}/setup/stick/restore")
    expect(page.get_by_text("No USB stick was found")).to_be_visible()
    pi.run(f"mkdir -p /dev/disk/by-id; ln -s {stick} /dev/disk/by-id/usb-Stand-in-0:0-part1")  # as udev does
    screen_without_a_photo(page, keep=True)
    page.goto(f"{KIOSK}/records")
    page.get_by_role("button", name="Export as CSV").click()
    expect(page.locator("main code")).to_contain_text(".csv")
    page.goto(f"{KIOSK}/setup/stick/backup")
    for field in page.locator("[type=password]").all():
        field.fill(PASSPHRASE)
    page.get_by_role("button", name="Back up").click()
    expect(page.get_by_text("Records: 1")).to_be_visible()
    assert pi.attempt(f"findmnt --source {stick}").returncode == 1

    # The server comes back on an empty card before the browser has given it up.
    watcher = pi.run("pgrep -u lesionscope-screen browser.sh")
    pi.run(f"kill -STOP {watcher}; systemctl stop lesionscope")
    pi.run("rm -r /var/lib/lesionscope/*; systemctl start lesionscope")
    page.goto(f"{KIOSK}/setup/stick/restore")
    page.get_by_label("Set-up code").fill(re.search(r"write it down: (\S+)", pi.printed)[1])
    sign_in(page, "chief", PASSWORD)
    page.get_by_label("Passphrase").fill(PASSPHRASE)
    page.get_by_role("button", name="Check the backup").click()
    page.get_by_role("button", name="Restore").click()
    expect(page.get_by_text("Records restored: 1")).to_be_visible()
    page.goto(f"{KIOSK}/records/1")
    expect(page.locator("main")).to_contain_text("A-1")

    page.goto(f"{KIOSK}/setup/clock")
    page.get_by_label("Year").fill("2031")
    tap(page, "Save")
    page.goto(f"{KIOSK}/shut-down")
    tap(page, "Shut down")
    assert re.fullmatch(r"date --set @19\d{8}\nhwclock --systohc\npoweroff", pi.run("cat /run/asked"))
    pi.run(f"kill -CONT {watcher}")


def test_the_helper_does_a_few_named_things_and_only_for_the_kiosk(pi):
    ask = """python3 -c 'import socket; s = socket.socket(socket.AF_UNIX)
s.connect("/run/lesionscope-helper.sock"); s.sendall(b"[\\"run\\", \\"id\\"]\\n"); print(s.recv(99))'"""
    assert "not understood" in pi.run(f"setpriv --reuid lesionscope --regid lesionscope --clear-groups {ask}")
    assert "PermissionError" in pi.attempt(f"{AS_ITS_USER} {ask}").stdout
    assert "CapBnd:\t0000000000000000" in pi.run(f"cat /proc/{pi.server()}/status")
    assert pi.run("id --name --groups lesionscope").split() == ["lesionscope", "video", "gpio"]


def test_network_manager_accepts_the_hotspot(pi):
    fields = "802-11-wireless.mode,802-11-wireless-security.key-mgmt,ipv4.method,802-11-wireless-security.psk"
    *settings, password = pi.wait_for(
        f"nmcli --show-secrets -g {fields} connection show lesionscope-hotspot"
    ).split()
    assert settings == ["ap", "wpa-psk", "shared"]
    assert pi.run("nmcli -g 802-11-wireless-security.pmf connection show lesionscope-hotspot")[0] == "1"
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
    assert "lesionscope" not in (pi / "etc/cups/cupsd.conf").read_text()
    assert pi.run("systemctl is-enabled getty@tty1") == "enabled"
    pi.wait_for(f"! {BROWSER}")
    assert (pi / "var/lib/lesionscope/kiosk.sqlite").exists()
