"""A long day's work, and many people at once."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest

from kiosk_support import wait_until
from kiosk_support.clients import Visitor, api_client, connection_to, remote_app, send_photo
from kiosk_support.field import LONG_RUN, small_photo
from lesionscope import Screener
from lesionscope.imaging.photo import decode_photo
from lesionscope.sites import SITES
from lesionscope.web import uploads
from lesionscope.web.app import create_app
from lesionscope.web.server import serving

WARM_UP, SCREENINGS = (
    (500, 10_000) if LONG_RUN else (120, 240)
)  # by then the kiosk holds all the visits it will
CLIENTS = 20


def watch(connection, cookie=""):
    """Joins, and leaves with a frame half read."""
    with closing(connection):
        connection.request("GET", "/camera/preview.mjpg", headers={"Cookie": cookie})
        with connection.getresponse() as stream:
            return stream.status == 200 and b"JFIF" in stream.read(2000)


def test_memory_threads_and_handles_stay_flat(field):
    photos = [(site, small_photo(seed, site)) for seed in range(4) for site in SITES]
    with field.serve("--lan", "--screen-port", "0") as served, ThreadPoolExecutor(3) as pool:
        certificate, process = field.data / "tls.pem", psutil.Process(served.process.pid)
        network = remote_app(served.network_url, certificate)
        apis = [api_client(network, token) for token in field.tokens]
        worker, viewer, viewers = Visitor(served.app), Visitor(network, "viewer"), []
        cookie = viewer.client.get_cookie("__Host-lesionscope")

        def screen(number):
            site, photo = photos[number % len(photos)]
            if number % 20 == 0:
                viewers.append(pool.submit(watch, connection_to(served.url)))
                secure = connection_to(served.network_url, certificate)
                viewers.append(pool.submit(watch, secure, f"{cookie.key}={cookie.value}"))
                worker.begin()
                worker.post("/visit/capture")
                assert "Saved." in worker.answer().text and viewer.get("/records").status_code == 200
                worker.post("/visit/end")
            else:
                reply = send_photo(apis[number % 4], photo, site=site, keep=str(number % 5 > 0))
                assert reply.json["saved"] == (number % 5 > 0)

        def measured_after(numbers):
            for number in numbers:
                screen(number)
            wait_until(lambda: all(one.done() for one in viewers) and len(process.net_connections()) == 2)
            return process.memory_info().rss / 1e6, process.num_threads(), process.num_fds()

        early, late = measured_after(range(WARM_UP)), measured_after(range(WARM_UP, SCREENINGS))
        joined = sum(one.result() for one in viewers)
    print(f"\nMB, threads, handles after {WARM_UP}: {early}; after {SCREENINGS}: {late}; {joined} viewers")
    assert late[0] - early[0] < 10 and late[1] <= early[1]
    assert late[2] <= early[2] + 2  # the camera may be reading a file
    assert joined > len(viewers) / 2


def test_twenty_clients_at_once_each_get_their_own_result_or_busy(field):
    photos, screener = [small_photo(seed) for seed in range(CLIENTS)], Screener.load("skin")
    risks = [screener.screen(decode_photo(photo, "photo")).risk for photo in photos]
    together = threading.Barrier(CLIENTS)
    with field.serve("--lan", "--screen-port", "0") as served, ThreadPoolExecutor(CLIENTS) as pool:
        network = remote_app(served.network_url, field.data / "tls.pem")

        def send(number):
            together.wait()
            return send_photo(api_client(network, field.tokens[0]), photos[number], person_code=f"P{number}")

        replies = list(pool.map(send, range(CLIENTS)))
        kept = served.api.get("/api/v1/records").json["records"]
    results = {number: reply.json for number, reply in enumerate(replies) if reply.status_code == 200}
    for number, reply in enumerate(replies):
        if number in results:
            assert reply.json["person_code"] == f"P{number}"
            assert reply.json["result"]["risk"] == pytest.approx(risks[number], abs=1e-6)
        else:
            assert reply.status_code == 503 and "busy" in reply.json["error"]
    assert len(set(risks)) > CLIENTS / 2 and len(results) >= 2
    assert sorted(row["uid"] for row in kept) == sorted(result["uid"] for result in results.values())
    print(f"\n{len(results)} of {CLIENTS} clients got a result, and the rest were told busy")


def test_the_screen_works_while_uploads_are_stuck_and_those_left_over_are_told_busy(kiosk, monkeypatch):
    monkeypatch.setattr(uploads, "_QUEUE_SECONDS", 0.05)
    screener, token, release = (
        kiosk.screeners["tongue"],
        kiosk.accounts.add_token("t", "operator"),
        threading.Event(),
    )
    assess, photo = screener.assess, small_photo()
    monkeypatch.setattr(screener, "assess", lambda photo: release.wait() and assess(photo))
    with (
        serving(create_app(kiosk), "127.0.0.1", 0) as own,
        serving(create_app(kiosk, network=True), "127.0.0.1", 0) as port,
        ThreadPoolExecutor(CLIENTS) as pool,
    ):
        network = remote_app(f"http://127.0.0.1:{port}")
        sent = [
            pool.submit(send_photo, api_client(network, token), photo, site="tongue") for _ in range(CLIENTS)
        ]
        try:
            wait_until(lambda: sum(one.done() for one in sent) == CLIENTS - 2)
            worker = Visitor(remote_app(f"http://127.0.0.1:{own}"))
            worker.begin()
            worker.post("/visit/capture")
            assert "Saved." in worker.answer().text
        finally:
            release.set()
        replies = [one.result() for one in sent]
    assert sorted(reply.status_code for reply in replies) == [200] * 2 + [503] * (CLIENTS - 2)
    assert all(reply.headers["Retry-After"] for reply in replies if reply.status_code == 503)
