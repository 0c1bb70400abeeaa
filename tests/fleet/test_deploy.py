import select
import socket
import threading
from contextlib import contextmanager, suppress

from kiosk_support.bundles import BAD_BUNDLES, shipped_version, variant
from lesionscope_host.evaluation.verdicts import Verdict, record_verdict


def test_each_kiosk_is_judged_against_its_own_model_and_rolled_back_alone(host, north, south, tmp_path):
    first, second = variant(tmp_path / "first.zip", 0.01), variant(tmp_path / "second.zip", 0.02)
    assert "has not been compared" in host.run("deploy", tmp_path / "first.zip", status=1)
    assert f"north: now on {first}" in host.run("deploy", tmp_path / "first.zip", "north", "--force")

    record_verdict(tmp_path / "second.zip", Verdict(second, first, True, "it misses more"))
    record_verdict(tmp_path / "second.zip", Verdict(second, shipped_version(), False, "no worse"))
    report = host.run("deploy", tmp_path / "second.zip", status=1)
    assert f"north: FAILED: {second} is worse" in report and "it misses more" in report
    assert (north.screen()["model"], south.screen()["model"]) == (first, second)
    assert "already on" in host.run("deploy", tmp_path / "second.zip", "south")

    assert "choose one with --version" in host.run("rollback", "--site", "skin", status=1)
    assert f"north: left on {first}" in host.run("rollback", "--site", "skin", "--version", second)
    assert (north.screen()["model"], south.screen()["model"]) == (first, shipped_version())


def test_bad_bundles_are_refused_by_deploy_and_by_the_kiosk_itself(host, north, tmp_path):
    bad = tmp_path / "bad.zip"
    for fault, (write, cause) in BAD_BUNDLES.items():
        write(bad)
        assert cause in host.run("deploy", bad, "--site", "skin", "--force", status=1), fault
        if fault == "oversized":  # refused on its length, before any of it is sent
            headers = {"Authorization": f"Bearer {north.token}", "Content-Length": str(bad.stat().st_size)}
            assert north.pool.request("PUT", f"{north.url}/api/v1/models/skin", headers=headers).status == 413
        else:
            reply = north.call("PUT", "/models/skin", body=bad.read_bytes())
            assert reply.status == 400 and cause in reply.json()["error"], fault
        assert north.screen()["model"] == shipped_version()
    assert list(tmp_path.rglob("escape")) == []


@contextmanager
def relay_that_kills(kiosk, after_bytes):
    """Passes connections on to the kiosk, and kills it once that much has been sent on one."""

    def relay():
        while kiosk.process.poll() is None:
            with (
                suppress(ConnectionError),  # a client may hang up abruptly, and then connect again
                listener.accept()[0] as near,
                socket.create_connection(("127.0.0.1", kiosk.port)) as far,
            ):
                other, sent = {near: far, far: near}, 0
                while sent < after_bytes and (
                    data := (source := select.select(other, [], [])[0][0]).recv(9999)
                ):
                    other[source].sendall(data)
                    sent += len(data) * (source is near)
                if sent >= after_bytes:
                    kiosk.process.kill()
                    kiosk.process.wait()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=relay, daemon=True).start()
        yield f"127.0.0.1:{listener.getsockname()[1]}"


def test_a_kiosk_killed_in_mid_upload_starts_on_its_old_model_and_holds_up_no_other(
    host, north, south, tmp_path
):
    old, new = variant(tmp_path / "old.zip", 0.01), variant(tmp_path / "new.zip", 0.02)
    host.run("deploy", tmp_path / "old.zip", "--force")
    with relay_that_kills(north, (tmp_path / "new.zip").stat().st_size // 2) as address:
        host.pair(north, address)
        report = host.run("deploy", tmp_path / "new.zip", "--force", status=1)
    assert "north: FAILED: the connection" in report and f"south: now on {new}" in report
    assert north.process.returncode == -9
    north.start()
    assert north.screen()["model"] == old
    host.pair(north)
    assert f"north: now on {new}" in host.run("deploy", tmp_path / "new.zip", "--force")
