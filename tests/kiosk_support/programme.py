"""A programme's people, and what a reviewer's browser does with a file of cases, without the browser."""

import json
import os
import re
from base64 import b64decode, b64encode
from hashlib import pbkdf2_hmac

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from kiosk_support.clients import send_photo
from kiosk_support.stand_ins import drawing, encoded
from lesionscope.records.record import new_uid

PASSPHRASE = "a long passphrase"
PHONE = "+00 5550 1234"


def screened(kiosk, api, code, risk=0.9, photo=None, **fields):
    """A record from the API of a kiosk with stand-in models."""
    kiosk.screeners[fields.get("site", "skin")].risk = risk
    reply = send_photo(api, photo or encoded(drawing()[::8, ::8]), person_code=code, **fields)
    assert reply.status_code == 200, reply.text
    return reply.json


class OpenedFile:
    def __init__(self, html):
        salt, rounds, about = re.search(
            r'data-salt="(\S+)" data-rounds="(\d+)" data-about="(\S+)"', html
        ).groups()
        self._cipher = AESGCM(pbkdf2_hmac("sha256", PASSPHRASE.encode(), b64decode(salt), int(rounds)))
        self.about = self._opened(about)
        self.cases = {one["visit"]: one for one in map(self._opened, re.findall(r'"sealed">([^<]+)<', html))}

    def opinions(self, by_visit):
        """The file that goes back."""
        given = [
            {"visit": visit, "basis": self.cases[visit]["basis"], "opinion": opinion, "uid": new_uid()}
            for visit, opinion in by_visit.items()
        ]
        nonce, cipher = os.urandom(12), AESGCM(b64decode(self.about["key"]))
        sealed = b64encode(nonce + cipher.encrypt(nonce, json.dumps(given).encode(), None)).decode()
        return json.dumps({"format": 1, "file": self.about["file"], "sealed": sealed}).encode()

    def _opened(self, text):
        sealed = b64decode(text)
        return json.loads(self._cipher.decrypt(sealed[:12], sealed[12:], None))
