"""The signed cookie that names a browser's visit and sign-in."""

import logging
import secrets
from contextlib import suppress
from pathlib import Path

from flask import Flask
from flask.sessions import SecureCookieSessionInterface
from itsdangerous import TimestampSigner, URLSafeTimedSerializer

from lesionscope.files import write_private

_KEY_BYTES = 32

_log = logging.getLogger(__name__)


class _Undated(TimestampSigner):
    def get_timestamp(self) -> int:
        return 0


class UndatedSessions(SecureCookieSessionInterface):
    """Flask dates its cookies, so a jump of the clock would end every visit. Ours expire on the server."""

    def get_signing_serializer(self, app: Flask) -> URLSafeTimedSerializer:
        return URLSafeTimedSerializer(app.config["SECRET_KEY"], self.salt, self.serializer, signer=_Undated)


def cookie_key(data_folder: Path) -> bytes:
    """Kept on disk if that is possible, so that a page left open across a restart still works."""
    path = data_folder / "cookie.key"
    with suppress(OSError):
        if len(key := path.read_bytes()) == _KEY_BYTES and any(key):
            return key
    key = secrets.token_bytes(_KEY_BYTES)
    try:
        write_private(path, key)
    except OSError as error:
        _log.warning("%s: %s", path, error.strerror)
    return key
