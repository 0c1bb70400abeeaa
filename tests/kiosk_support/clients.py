"""A browser without the browser: Flask's test client, sending the hidden fields of the last page."""

import io
import re

from kiosk_support.kiosks import PASSWORD


class Visitor:
    def __init__(self, app, role=None, address="127.0.0.1"):
        self.client, self.hidden = app.test_client(), {}
        self.client.environ_base["REMOTE_ADDR"] = address
        self.get("/sign-in")
        if role:
            assert self.post("/sign-in", name=role, password=PASSWORD).request.path != "/sign-in"

    def get(self, path):
        return self._read(self.client.get(path, follow_redirects=True))

    def post(self, path, **fields):
        return self._read(self.client.post(path, data=self.hidden | fields, follow_redirects=True))

    def begin(self, keep="yes", code="", **site):
        self.post("/visit", keep=keep, person_code=code)
        return self.post("/visit/site", **site or {"site": "skin", "region": "arm"})

    def upload(self, data):
        return self.post("/visit/upload", photo=(io.BytesIO(data), "photo.jpg"))

    def answer(self, **answers):
        asked = re.findall(r'<input type="hidden" name="(\w+)">', self.get("/visit").text)
        return self.post("/visit/answers", **dict.fromkeys(asked, "no") | answers)

    def _read(self, response):
        if response.mimetype == "text/html":
            self.hidden |= dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', response.text))
        return response
