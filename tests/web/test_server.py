import gc
import itertools
import socket
import sys
import threading

from flask import Flask, Response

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
