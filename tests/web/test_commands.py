"""`serve`, `users` and `tokens`, as they are typed."""

import hashlib
import http.client
import json
import re
import socket
import ssl
import tracemalloc
import urllib.request

import psutil
import pytest
from click.testing import CliRunner
from cryptography import x509

from kiosk_support.kiosks import real_serve
from lesionscope.cli import main
from lesionscope.records.accounts import Accounts
from lesionscope.records.database import Database
from lesionscope.web.certificate import ensure_certificate, fingerprint
from lesionscope.web.server import serving


@pytest.fixture
def run(tmp_path):
    return lambda line, typed=None: CliRunner().invoke(
        main, [*line.split(), "--data-dir", str(tmp_path)], typed
    )


def listening(process):
    sockets = psutil.Process(process.pid).net_connections()
    return sorted(one.laddr.ip for one in sockets if one.status == psutil.CONN_LISTEN)


def test_users_are_added_changed_and_removed(run, tmp_path):
    assert run("users add Chief --role supervisor", "first one\nfirst one\n").exit_code == 0
    assert run("users add aide --role viewer --password-stdin", "second one\r\n").exit_code == 0
    assert (
        run(
            "users password chief --password-stdin --unlock-stdin", "\ufeffthird one\nfirst one\r\n"
        ).exit_code
        == 0
    )
    accounts = Accounts(Database(tmp_path))
    assert accounts.check_password("aide", "second one") and accounts.check_password("chief", "third one")
    assert not accounts.check_password("chief", "first one")
    assert run("users remove aide").exit_code == 0
    assert run("users list").output == "chief\tsupervisor\n"
    for line, cause in (
        ("users remove chief", "only supervisor"),
        ("users remove nobody", "no user named"),
        ("users add x --role viewer --password-stdin", "at least 8"),
    ):
        refusal = run(line, "short\n")
        assert refusal.exit_code == 1 and cause in refusal.output and refusal.output.count("\n") == 1


def test_serve_is_on_loopback_by_default_and_stops_cleanly(tmp_path, run):
    with real_serve(tmp_path, "--camera", "practice") as served:
        assert listening(served.process) == ["127.0.0.1"]
        assert re.search(r"Set-up code: \d{4}-\d{4}-\d{4}", served.printed)
        with pytest.raises(AssertionError, match="serve ended"), real_serve(tmp_path, "--camera", "practice"):
            pass  # a second kiosk on the same folder
        stream = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            served.url + "/camera/preview.mjpg"
        )
        assert b"JFIF" in stream.read(200)
    assert served.process.returncode == 0


def test_lan_is_https_behind_a_sign_in_even_from_this_machine(tmp_path, run):
    token = run("tokens add sync --role viewer").output.strip()
    with real_serve(tmp_path, "--camera", "practice", "--lan") as served:
        assert listening(served.process) == ["0.0.0.0", "127.0.0.1"]
        trusting = ssl.create_default_context(cafile=tmp_path / "tls.pem")
        connection = http.client.HTTPSConnection(
            served.network_url.removeprefix("https://"), context=trusting
        )
        connection.request("GET", "/visit")
        assert (reply := connection.getresponse()).headers["Location"].startswith("/sign-in") and reply.read()
        connection.request("GET", "/api/v1/status", headers={"Authorization": f"Bearer {token}"})
        assert set(json.load(connection.getresponse())["models"]) == {"skin", "dermoscopy", "tongue"}
        assert hashlib.sha256(connection.sock.getpeercert(True)).digest().hex(":").upper() in served.printed
        connection.close()


def test_the_certificate_is_made_once_and_is_valid_whatever_the_clock_says(tmp_path):
    path = ensure_certificate(tmp_path, ("kiosk.example", "192.0.2.9"))
    first = fingerprint(tmp_path)
    ensure_certificate(tmp_path, ())
    certificate = x509.load_pem_x509_certificate(path.read_bytes())
    assert (fingerprint(tmp_path), path.stat().st_mode & 0o777) == (first, 0o600)
    assert certificate.not_valid_before_utc.year < 1970 and certificate.not_valid_after_utc.year == 9999


def test_a_client_that_stalls_or_speaks_plain_http_holds_up_nobody(network_app, tmp_path):
    certificate = ensure_certificate(tmp_path, ())
    with (
        serving(network_app, "127.0.0.1", 0, certificate) as port,
        socket.create_connection(("127.0.0.1", port)) as stalled,
    ):
        plain = http.client.HTTPConnection("127.0.0.1", port)
        plain.request("GET", "/")
        assert plain.getresponse().headers["Location"] == f"https://127.0.0.1:{port}/"
        secure = http.client.HTTPSConnection(
            "127.0.0.1", port, context=ssl.create_default_context(cafile=certificate)
        )
        secure.request("GET", "/sign-in")
        assert secure.getresponse().status == 200
        secure.close()
        stalled.setblocking(False)
        with pytest.raises(BlockingIOError):  # still open, so the server did not wait for it to time out
            stalled.recv(1)


def test_a_refused_upload_is_never_held_in_memory(screen_app):
    body = bytes(30_000_000)
    with serving(screen_app, "127.0.0.1", 0) as port:
        connection = http.client.HTTPConnection("127.0.0.1", port)
        tracemalloc.start()
        connection.request("POST", "/api/v1/screenings", body)
        assert (reply := connection.getresponse()).status == 401 and reply.read()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < len(body) / 4
        connection.request("POST", "/api/v1/screenings", headers={"Content-Length": "64000001"})
        assert connection.getresponse().status == 413  # before any of it is sent
