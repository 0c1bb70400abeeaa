"""The self-signed certificate of the network view."""

import hashlib
import ipaddress
import ssl
from datetime import UTC, datetime
from pathlib import Path

from lesionscope.files import write_private
from lesionscope.records.database import storage_errors
from lesionscope.web.addresses import network_addresses, own_names

# Valid at any time that a Pi without a clock may believe in. RFC 5280 reserves this end for "no expiry".
_VALID_FROM = datetime(1969, 12, 31, tzinfo=UTC)
_VALID_UNTIL = datetime(9999, 12, 31, 23, 59, 59, tzinfo=UTC)
_FILE = "tls.pem"
_PEM_START, _PEM_END = "-----BEGIN CERTIFICATE-----", "-----END CERTIFICATE-----"


def ensure_certificate(data_folder: Path, host_names: tuple[str, ...]) -> Path:
    """Key and certificate share one file, so that a power cut cannot leave a mismatched pair."""
    path = data_folder / _FILE
    with storage_errors(path):
        if not path.exists():
            write_private(path, _new_key_and_certificate(host_names))
    return path


def fingerprint(data_folder: Path) -> str:
    """SHA-256 of the first certificate in the file, as browsers show it."""
    body = (data_folder / _FILE).read_text().partition(_PEM_START)[2].partition(_PEM_END)[0]
    return hashlib.sha256(ssl.PEM_cert_to_DER_cert(_PEM_START + body + _PEM_END)).digest().hex(":").upper()


def _new_key_and_certificate(host_names: tuple[str, ...]) -> bytes:
    # Imported here because it is needed once in a kiosk's life, and would stay in memory.
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "lesionscope kiosk")])
    names: list[x509.GeneralName] = []
    for host in dict.fromkeys(("localhost", "127.0.0.1", *own_names(), *network_addresses(), *host_names)):
        try:
            names.append(x509.IPAddress(ipaddress.ip_address(host)))
        except ValueError:
            names.append(x509.DNSName(host.encode("idna").decode()))
    certificate = (
        x509.CertificateBuilder(
            subject, subject, key.public_key(), x509.random_serial_number(), _VALID_FROM, _VALID_UNTIL
        )
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([x509.oid.ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return private + certificate.public_bytes(pem)
