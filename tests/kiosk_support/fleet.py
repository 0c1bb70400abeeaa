"""Real kiosk processes, and the host's commands against them."""

import shutil
from contextlib import ExitStack, closing

import urllib3
from click.testing import CliRunner

from kiosk_support.kiosks import real_serve
from kiosk_support.stand_ins import encoded
from lesionscope.camera.drawings import draw
from lesionscope.records.accounts import Accounts
from lesionscope.records.database import Database
from lesionscope.web.certificate import fingerprint
from lesionscope_host.cli import program


class FieldKiosk(ExitStack):
    """`lesionscope serve --lan`, reached on loopback."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self.name, self.port = folder, folder.name, 0
        self.start()

    def start(self):
        with closing(Database(self.folder)) as database:
            if not Accounts(database).all("tokens"):
                self.token = Accounts(database).add_token("host", "supervisor")
        options = ("--lan", "--camera", "practice", "--port", str(self.port), "--screen-port", "0")
        served = self.enter_context(real_serve(self.folder, *options))
        self.process, self.url = served.process, served.network_url
        self.port = int(self.url.rpartition(":")[2])
        self.fingerprint = fingerprint(self.folder)
        self.pool = self.enter_context(
            urllib3.PoolManager(ca_certs=self.folder / "tls.pem", maxsize=8, retries=False)
        )

    def start_on_a_blank_card(self):
        self.close()
        shutil.rmtree(self.folder)
        self.start()

    def call(self, method, path, **options):
        headers = {"Authorization": f"Bearer {self.token}"}
        return self.pool.request(method, f"{self.url}/api/v1{path}", headers=headers, **options)

    def screen(self, seed=1, diagnosis=None, keep=True, rgb=None, **fields):
        rgb = draw("skin", seed, (320, 240), suspicious=diagnosis == "melanoma").rgb if rgb is None else rgb
        fields |= {"site": "skin", "keep": str(keep), "photo": ("photo.jpg", encoded(rgb, quality=95))}
        reply = self.call("POST", "/screenings", fields=fields)
        assert reply.status == 200, reply.data
        if diagnosis:
            self.confirm(reply.json(), diagnosis)
        return reply.json()

    def confirm(self, record, diagnosis):
        assert self.call("PATCH", f"/records/{record['id']}", json={"diagnosis": diagnosis}).status == 200


class Host:
    def __init__(self, folder):
        self.fleet_file = folder / "fleet.json"

    def run(self, *words, status=0, typed=None):
        environment = {"LESIONSCOPE_FLEET": str(self.fleet_file)}
        result = CliRunner().invoke(
            program, list(map(str, words)), typed, environment, catch_exceptions=False
        )
        assert result.exit_code == status, result.output
        return result.output

    def pair(self, kiosk, url=None):
        return self.run(
            "pair", kiosk.name, url or kiosk.url, "--fingerprint", kiosk.fingerprint, "--token", kiosk.token
        )
