"""The review queue as a file for a reviewer with no network, and the file of opinions that comes back.

Both use only what every browser has: PBKDF2 with SHA-256, and AES-GCM.
"""

import secrets
import unicodedata
from base64 import b64encode
from collections import Counter
from typing import Annotated, Literal

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.pbkdf2 import PBKDF2HMAC
from msgspec import Meta, Struct, json

from lesionscope.causes import N_
from lesionscope.errors import LesionscopeError
from lesionscope.records.database import Database
from lesionscope.records.record import new_uid
from lesionscope.records.reviews import Opinion, Reviews
from lesionscope.shapes import ShapeError, parse_json

MOST_CASES = 100  # in one file
MAX_OPINIONS_BYTES = 2_000_000
ROUNDS = 600_000
_NONCE_BYTES = 12


class OpinionsError(LesionscopeError):
    """A file that holds no opinions for this kiosk. Its text can be translated."""


class _Returned(Struct):
    format: Literal[1]
    file: str
    sealed: Annotated[bytes, Meta(min_length=_NONCE_BYTES)]


class CaseFile:
    """Seals the parts of one file under its passphrase.

    The file carries a key of its own for the opinions, which shows that they come from whoever opened it.
    """

    def __init__(self, database: Database, reviewer: str, passphrase: str) -> None:
        database.vault.require_unlocked()  # a stream could not say so later
        salt, uid, key = secrets.token_bytes(16), new_uid(), AESGCM.generate_key(256)
        typed = unicodedata.normalize("NFKC", passphrase).strip().encode()
        self._cipher = AESGCM(PBKDF2HMAC(hashes.SHA256(), 32, salt, ROUNDS).derive(typed))
        with database.transaction():
            row = uid, reviewer, database.vault.seal_text(key.hex())
            database.query("INSERT INTO review_files VALUES (?, ?, ?)", row)
        self.salt = b64encode(salt).decode()
        self.about = self.sealed({"file": uid, "key": key, "reviewer": reviewer})

    def sealed(self, part: object) -> str:
        """As JSON, encrypted, after its nonce, in Base64."""
        nonce = secrets.token_bytes(_NONCE_BYTES)
        return b64encode(nonce + self._cipher.encrypt(nonce, json.encode(part), None)).decode()


def import_opinions(database: Database, reviews: Reviews, data: bytes) -> tuple[str, Counter[str]]:
    """All of a file or none. Returns its reviewer, and what became of the opinions."""
    try:
        returned = parse_json(_Returned, data if len(data) <= MAX_OPINIONS_BYTES else b"")
        rows = database.query("SELECT reviewer, key FROM review_files WHERE uid = ?", (returned.file,))
        if not rows:
            raise OpinionsError(N_("These opinions are on another kiosk’s cases. Import them there."))
        [(reviewer, key)], sealed = rows, returned.sealed
        cipher = AESGCM(bytes.fromhex(database.vault.open_text(key)))
        text = cipher.decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], None)
        opinions = parse_json(list[Opinion], text)
    except (ShapeError, InvalidTag, ValueError) as error:
        raise OpinionsError(N_("That is not a file of opinions, or it is damaged.")) from error
    with database.transaction():
        return reviewer, Counter(reviews.take(opinion, reviewer) for opinion in opinions)
