"""Requests to one kiosk. Its certificate is checked against the pin before the token is sent."""

import hashlib
import ssl
from typing import Any

import urllib3
from msgspec import Struct

from lesionscope.models.installed import MAX_BUNDLE_BYTES, Version
from lesionscope.shapes import ShapeError, parse_json
from lesionscope.sites import SITES
from lesionscope_host.fleet.pairings import FleetError, Pairing

_CONNECT_SECONDS, _REPLY_SECONDS = 10, 120


class NotFoundError(FleetError):
    """The kiosk has no such thing."""


class NoReplyError(FleetError):
    """The connection broke, so the kiosk may or may not have acted."""


class _Storage(Struct, frozen=True):
    problems: list[str] = []


class Status(Struct):
    clinic_name: str
    role: str
    camera: dict[str, str | None]
    models: dict[str, Version]
    model_problems: list[str]
    today: dict[str, int]
    storage: _Storage = _Storage()


def offered_fingerprint(host: str, port: int) -> str:
    """Unverified: it is for a person to compare with what the kiosk shows."""
    try:
        certificate = ssl.get_server_certificate((host, port), timeout=_CONNECT_SECONDS)
    except ssl.SSLError as error:
        raise FleetError(
            f"{host}:{port} does not speak HTTPS; use the address that serve --lan prints"
        ) from error
    except OSError as error:
        raise FleetError(f"{host}:{port} cannot be reached: {error.strerror or error}") from error
    return hashlib.sha256(ssl.PEM_cert_to_DER_cert(certificate)).hexdigest()


class Client:
    def __init__(self, name: str, pairing: Pairing) -> None:
        self.name = name
        self._pool = urllib3.HTTPSConnectionPool(
            pairing.host,
            pairing.port,
            headers={"Authorization": f"Bearer {pairing.token}"},
            timeout=urllib3.Timeout(connect=_CONNECT_SECONDS, read=_REPLY_SECONDS),
            cert_reqs="CERT_NONE",  # the pin stands in for an authority
            assert_fingerprint=pairing.fingerprint,
            retries=False,
        )

    def close(self) -> None:
        self._pool.close()

    def status(self) -> Status:
        status = self.ask(Status, "GET", "/status")
        if set(status.models) != set(SITES):
            raise FleetError("the kiosk screens other sites than this program knows; upgrade both")
        return status

    def ask[T](self, shape: type[T], method: str, path: str, **options: Any) -> T:
        try:
            return parse_json(shape, self.request(method, path, **options))
        except ShapeError as error:
            raise FleetError(f"the reply to {path} was not understood; upgrade both sides") from error

    def request(self, method: str, path: str, **options: Any) -> bytes:
        address = f"{self._pool.host}:{self._pool.port}"
        try:
            reply = self._pool.request(
                method, "/api/v1" + path, redirect=False, preload_content=False, **options
            )
            body = b""
            while len(body) <= MAX_BUNDLE_BYTES and (chunk := reply.read(1 << 22)):
                body += chunk
        except urllib3.exceptions.ConnectTimeoutError as error:
            raise FleetError(
                f"{address} cannot be reached; is the kiosk on, and serving with --lan?"
            ) from error
        except urllib3.exceptions.HTTPError as error:
            if "Fingerprints did not match" in str(error):
                raise FleetError(
                    f"the certificate of {address} is not the pinned one, so nothing was sent; "
                    "if the kiosk was set up anew, pair it again"
                ) from error
            raise NoReplyError(f"the connection to {address} was lost") from error
        if len(body) > MAX_BUNDLE_BYTES:
            raise FleetError(f"the reply to {path} is too large")
        if reply.status == 200:
            return body
        raise (NotFoundError if reply.status == 404 else FleetError)(_refusal(reply.status, body))


def _refusal(status: int, body: bytes) -> str:
    if status == 401:
        return "the kiosk does not accept the token; make one with `lesionscope tokens add` and pair again"
    if status == 403:
        return "the token's role may not do this; pair with a supervisor's token"
    try:
        return parse_json(dict[str, str], body)["error"]
    except (ShapeError, KeyError):
        return f"the kiosk answered {status}: {' '.join(body[:200].decode(errors='replace').split())}"
