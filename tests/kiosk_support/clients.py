"""A browser without the browser: Flask's test client, sending the hidden fields of the last page."""

import http.client
import io
import re
import ssl
from contextlib import closing
from urllib.parse import urlsplit

from flask import Flask
from werkzeug import Request, Response

from kiosk_support.kiosks import PASSWORD


def connection_to(url, certificate=None):
    address = urlsplit(url).netloc
    if certificate is None:
        return http.client.HTTPConnection(address)
    return http.client.HTTPSConnection(address, context=ssl.create_default_context(cafile=certificate))


def remote_app(url, certificate=None):
    """An app that passes each request to a real server, so that the same clients serve for both."""

    @Request.application
    def forward(request):
        with closing(connection_to(url, certificate)) as connection:
            headers = dict(request.headers) | {"Referer": f"https://{request.host}/"}  # as a browser does
            connection.request(request.method, request.full_path, request.get_data(), headers)
            reply = connection.getresponse()
            return Response(reply.read(), reply.status, reply.getheaders())

    app = Flask(__name__)
    app.wsgi_app = forward
    return app


def api_client(app, token):
    client = app.test_client()
    client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {token}"
    return client


def send_photo(client, data, **fields):
    fields = {"site": "skin", "keep": "true", "photo": (io.BytesIO(data), "photo.jpg")} | fields
    return client.post("/api/v1/screenings", data=fields)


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
