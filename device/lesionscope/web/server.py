"""The production servers: plain HTTP on loopback for the kiosk's screen, and HTTPS for the network.

They have threads of their own, so no load from the network can hold up the screen.
"""

import logging
import os
import socket
import ssl
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

from cheroot import wsgi
from cheroot.server import HTTPConnection
from cheroot.ssl.builtin import BuiltinSSLAdapter
from flask import Flask

from lesionscope.errors import LesionscopeError
from lesionscope.web.entrance import THREADS
from lesionscope.web.heap import release_free_memory
from lesionscope.web.uploads import MAX_UPLOAD_BYTES

_log = logging.getLogger(__name__)


class _LateHandshake(BuiltinSSLAdapter):
    """Cheroot shakes hands in the thread that accepts, where one stalled phone would hold up everyone."""

    def wrap(self, sock: socket.socket) -> tuple[ssl.SSLSocket, dict[str, str]]:
        secured = self.context.wrap_socket(sock, server_side=True, do_handshake_on_connect=False)
        return secured, {"wsgi.url_scheme": "https", "HTTPS": "on"}


def _forget_tls_errors(context: ssl.SSLContext) -> None:
    """Python leaves a dropped connection's error on OpenSSL's queue, which belongs to the thread.

    The next connection for which that thread has to wait would fail with it (CPython's bug 148594).
    Making a TLS object empties the queue.
    """
    context.wrap_bio(ssl.MemoryBIO(), ssl.MemoryBIO(), server_side=True)


class _Connection(HTTPConnection):
    def communicate(self) -> bool:
        try:
            if isinstance(self.socket, ssl.SSLSocket):
                _forget_tls_errors(self.socket.context)
                self.socket.do_handshake()  # does nothing once done
            return bool(super().communicate())  # type: ignore[no-untyped-call]
        except OSError as error:  # such as a browser that has not accepted the certificate yet
            if isinstance(error, ssl.SSLError) and error.reason == "HTTP_REQUEST":
                self._redirect_to_https()
            return False

    def close(self) -> None:
        # Otherwise what a viewer left unread is flushed when it is collected, which Python 3.13 logs.
        self.wfile.raw.close()
        super().close()

    def _redirect_to_https(self) -> None:
        """A browser assumes http:// for an address that was typed without it."""
        with suppress(OSError):
            os.read(self.socket.fileno(), 1 << 16)  # closing with unread data would reset the connection
        with suppress(OSError):
            host, port = self.socket.getsockname()
            reply = f"HTTP/1.0 307 Temporary Redirect\r\nLocation: https://{host}:{port}/\r\n\r\n"
            os.write(self.socket.fileno(), reply.encode())


class _Server(wsgi.Server):
    ConnectionClass = _Connection
    max_request_header_size = 64_000
    max_request_body_size = MAX_UPLOAD_BYTES

    def error_log(self, msg: str = "", level: int = logging.INFO, traceback: bool = False) -> None:
        if not isinstance(sys.exception(), ssl.SSLEOFError):  # that is how every preview ends
            _log.log(level, "%s", msg, exc_info=traceback)


def _call_and_drain(app: Flask, environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
    """Cheroot would read what is left of a refused upload into memory in one piece."""
    response = app(environ, start)
    with suppress(OSError):  # the response must still reach the server, which closes it
        while environ.get("CONTENT_LENGTH") and environ["wsgi.input"].read(1 << 16):
            pass
    if environ["REQUEST_METHOD"] != "GET":
        release_free_memory()
    return response


@contextmanager
def serving(app: Flask, host: str, port: int, certificate: Path | None = None) -> Iterator[int]:
    """Yields the port, which the system chooses if `port` is 0."""
    server: Any = _Server(
        (host, port),
        partial(_call_and_drain, app),
        THREADS,
        server_name="lesionscope",
        request_queue_size=64,
        shutdown_timeout=1,
    )
    try:
        if certificate:
            server.ssl_adapter = _LateHandshake(str(certificate), str(certificate))
        server.prepare()
    except OSError as error:
        raise LesionscopeError(f"port {port} is in use or not allowed; choose another with --port") from error
    thread = threading.Thread(target=server.serve, name=f"server {port}", daemon=True)
    thread.start()
    try:
        yield server.bind_addr[1]
    finally:
        server.stop()
        thread.join()
