"""A data folder with staff and a token, for the reliability tests to start real kiosks on."""

import io
import json
import os
import zipfile
from contextlib import contextmanager

from kiosk_support.clients import api_client, remote_app
from kiosk_support.kiosks import add_staff, real_serve, staged_kiosk
from kiosk_support.stand_ins import encoded
from lesionscope.camera.drawings import draw

LONG_RUN = bool(os.environ.get("LONG_RUN"))


def small_photo(seed=1, site="skin"):
    return encoded(draw(site, seed, (320, 240), suspicious=bool(seed % 2)).rgb, quality=90)


def exported(api):
    """Every record by its uid, and every photo."""
    with zipfile.ZipFile(io.BytesIO(api.get("/api/v1/export.zip").data)) as export:
        records = map(json.loads, export.read("records.jsonl").splitlines())
        photos = {name[-28:-4]: export.read(name) for name in export.namelist() if name.endswith(".jpg")}
    return {record["uid"]: record for record in records}, photos


class Field:
    def __init__(self, folder):
        self.data, self.camera = folder / "data", folder / "camera"
        self.camera.mkdir()
        for seed in (1, 2):
            (self.camera / f"{seed}.jpg").write_bytes(small_photo(seed))
        with staged_kiosk(self.data) as kiosk:
            add_staff(kiosk)
            self.tokens = [kiosk.accounts.add_token(f"test {number}", "supervisor") for number in range(4)]

    @contextmanager
    def serve(self, *options, data=None, **how):
        with real_serve(data or self.data, "--camera", self.camera, *options, **how) as served:
            served.app = remote_app(served.url)
            served.api = api_client(served.app, self.tokens[0])
            yield served
