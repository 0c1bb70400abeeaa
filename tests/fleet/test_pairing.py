from contextlib import closing

from kiosk_support.bundles import shipped_version, variant
from lesionscope.records.accounts import Accounts
from lesionscope.records.database import Database


def test_pairing_needs_the_right_fingerprint_and_token(host, north):
    host.run("pair", "north", "--forget")
    assert "no kiosk is paired" in host.run("status", status=1)
    address = f"127.0.0.1:{north.port}"
    assert "nothing was sent" in host.run(
        "pair", "north", address, "--fingerprint", "", "--token", north.token, status=1
    )
    assert north.fingerprint in host.run("pair", "north", address, typed="n\n", status=1)
    assert "does not accept the token" in host.run("pair", "north", address, typed="y\nls_wrong\n", status=1)
    assert "not an address" in host.run("pair", "north", f"http://{address}", status=1)
    assert "a kiosk's name" in host.run("pair", "../north", address, status=1)
    assert "no kiosk is paired" in host.run("status", status=1)

    assert north.token not in host.run("pair", "North", address, typed=f"y\n{north.token}\n")
    assert shipped_version() in host.run("status", "north")
    assert host.fleet_file.stat().st_mode & 0o777 == 0o600
    assert "there are: north" in host.run("status", "nort", status=1)


def test_a_wrong_token_or_a_changed_certificate_changes_nothing(host, north, tmp_path):
    variant(bundle := tmp_path / "new.zip")
    with closing(Database(north.folder)) as database:
        reader = Accounts(database).add_token("reader", "viewer")
        host.run("pair", "north", north.url, "--fingerprint", north.fingerprint, "--token", reader)
        assert "role may not" in host.run("deploy", bundle, "--force", status=1)
        Accounts(database).remove("tokens", "reader")
    assert "does not accept the token" in host.run("deploy", bundle, "--force", status=1)

    host.pair(north)
    north.close()
    assert "cannot be reached" in host.run("status", status=1)
    (north.folder / "tls.pem").unlink()
    north.start()
    for command in (
        ["deploy", bundle, "--force"],
        ["pull", "--out", tmp_path / "out"],
        ["rollback", "--site", "skin"],
    ):
        assert "not the pinned one" in host.run(*command, status=1)
    assert north.screen()["model"] == shipped_version()
