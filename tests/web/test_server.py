import gc
import itertools
import socket
import struct
import sys
import threading
import time
from contextlib import closing
from functools import partial

from flask import Flask, Response, request

from kiosk_support.clients import connection_to
from lesionscope.web.certificate import ensure_certificate
from lesionscope.web.server import serving


def test_a_viewer_who_leaves_mid_stream_puts_nothing_in_the_log(monkeypatch, caplog):
    app, ended, ignored = Flask(__name__), threading.Event(), []

    @app.get("/")
    def stream():
        response = Response(itertools.repeat(bytes(10_000)))
        response.call_on_close(ended.set)
        return response

    gc.collect()
    monkeypatch.setattr(sys, "unraisablehook", ignored.append)
    with serving(app, "127.0.0.1", 0) as port:
        with socket.create_connection(("127.0.0.1", port)) as viewer:
            viewer.sendall(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")
            assert viewer.recv(12) == b"HTTP/1.1 200"
        assert ended.wait(20)
    gc.collect()
    assert ignored == [] and caplog.text == ""


def test_a_phone_that_drops_its_connection_breaks_nobody_elses_request(monkeypatch, tmp_path):
    app, reading = Flask(__name__), threading.Semaphore(0)

    @app.post("/")
    def echo():
        reading.release()
        return request.get_data()

    def start_a_request(connection):
        connection.request("POST", "/", headers={"Content-Length": "4"})
        assert reading.acquire(timeout=20)
        time.sleep(0.2)  # so that the server has to wait for the body

    def echoed(connection):
        start_a_request(connection)
        connection.send(b"body")
        return connection.getresponse().read()

    monkeypatch.setattr("lesionscope.web.server.THREADS", 1)  # so that one thread meets both
    certificate = ensure_certificate(tmp_path, ())
    with serving(app, "127.0.0.1", 0, certificate) as port:
        connect = partial(connection_to, f"https://127.0.0.1:{port}", certificate)
        with closing(connect()) as steady:
            assert echoed(steady) == b"body"
            with closing(connect()) as dropped:
                start_a_request(dropped)
                dropped.sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            assert echoed(steady) == b"body"
