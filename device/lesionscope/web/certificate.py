"""The self-signed certificate of the network view."""

import hashlib
import logging
import secrets
import ssl
import subprocess
import sys
from pathlib import Path

from lesionscope.files import move, write_private
from lesionscope.records.database import storage_errors

_FILE = "tls.pem"
_PEM_START, _PEM_END = "-----BEGIN CERTIFICATE-----", "-----END CERTIFICATE-----"

_log = logging.getLogger(__name__)


def ensure_certificate(data_folder: Path, host_names: tuple[str, ...]) -> Path:
    """Key and certificate share one file, so that a power cut cannot leave a mismatched pair."""
    path = data_folder / _FILE
    with storage_errors(path):
        if path.exists() and not _is_usable(path):
            # The kiosk must start unaided. Browsers and paired hosts notice the new certificate.
            move(path, aside := path.with_name(f"{_FILE}.{secrets.token_hex(4)}.damaged"))
            _log.error("%s cannot be used, so it was renamed %s and a new one made", path, aside.name)
        if not path.exists():
            maker = [sys.executable, "-P", "-m", "lesionscope.web.new_certificate", *host_names]
            write_private(path, subprocess.check_output(maker))
    return path


def fingerprint(data_folder: Path) -> str:
    """SHA-256 of the first certificate in the file, as browsers show it."""
    body = (data_folder / _FILE).read_text().partition(_PEM_START)[2].partition(_PEM_END)[0]
    return hashlib.sha256(ssl.PEM_cert_to_DER_cert(_PEM_START + body + _PEM_END)).digest().hex(":").upper()


def _is_usable(path: Path) -> bool:
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(path, password="")
    except ssl.SSLError:
        return False
    return True
