"""Past each limit of the HTTP interface there is a quick, clear refusal, and below it an ordinary answer."""

import io
import json
import re
import time
from contextlib import closing, suppress
from pathlib import Path
from types import SimpleNamespace

import pytest
from PIL import Image

from kiosk_support.clients import Visitor, api_client, connection_to, send_photo
from kiosk_support.field import small_photo
from lesionscope.camera.drawings import draw
from lesionscope.errors import PhotoError
from lesionscope.imaging import formats
from lesionscope.web import rates
from lesionscope.web.app import create_app
from lesionscope.web.entrance import MAX_UPLOADS_A_MINUTE
from lesionscope.web.uploads import MAX_FORM_BYTES, MAX_UPLOAD_BYTES

MEGABYTE = bytes(1_000_000)
CHUNKED = {"Transfer-Encoding": "chunked"}
FORM = {"Content-Type": "multipart/form-data; boundary=x"}
FILE_PART = b'--x\r\nContent-Disposition: form-data; name="photo"; filename="a"\r\n\r\n'


def chunks(*pieces):
    return (b"%x\r\n%s\r\n" % (len(piece), piece) for piece in pieces)


def test_what_is_too_large_is_refused_and_a_108_megapixel_photo_is_not(field):
    phone = io.BytesIO()
    Image.fromarray(draw("skin", 1).rgb).resize((12_000, 9000), Image.Resampling.NEAREST).save(phone, "JPEG")
    over, token = (
        {"Content-Length": str(MAX_UPLOAD_BYTES + 1)},
        {"Authorization": f"Bearer {field.tokens[0]}"},
    )
    # The refusal must come with no more of the body than this sent.
    refusals = {
        "a photo": ("POST /api/v1/screenings", token | FORM | over, b"", 413),
        "a bundle": ("PUT /api/v1/models/skin", token | over, b"", 413),
        "a page's upload": ("POST /visit/upload", FORM | over, b"", 413),
        "JSON": ("POST /api/v1/captures", token, bytes(MAX_FORM_BYTES + 1), 413),
        "JSON in chunks": ("POST /api/v1/captures", token | CHUNKED, chunks(MEGABYTE), 413),
        "nested JSON": ("POST /api/v1/captures", token, b'{"site":' + b"[" * 60_000, 400),
        "a photo in chunks": (
            "POST /api/v1/screenings",
            token | FORM | CHUNKED,
            chunks(FILE_PART, *[MEGABYTE] * 64),
            413,
        ),
        "a bundle in chunks": (
            "PUT /api/v1/models/skin",
            token | CHUNKED,
            chunks(*[MEGABYTE] * 64, b"x"),
            413,
        ),
        "one huge chunk": ("PUT /api/v1/models/skin", token | CHUNKED, b"ffffffff\r\n", 413),
        "a stranger's chunk": ("POST /sign-in", CHUNKED, b"3000000\r\n", 413),
        "many fields": (
            "POST /api/v1/screenings",
            token | FORM,
            (FILE_PART + b"\r\n") * 5000 + b"--x--",
            413,
        ),
    }
    with field.serve() as served:
        for name, (line, headers, body, status) in refusals.items():
            with closing(connection_to(served.url)) as connection:
                connection.timeout, started = 60, time.perf_counter()
                with suppress(ConnectionError):  # it need not wait for the end
                    connection.request(*line.split(), body, headers)
                assert connection.getresponse().status == status, name
                print(f"\n{name}: refused in {time.perf_counter() - started:.2f} s", end="")
        padded = phone.getvalue().ljust(MAX_UPLOAD_BYTES - 1000, b"\0")
        reply = send_photo(served.api, padded).json
        assert reply["saved"] and reply["photo_size"] == [3000, 2250]
        form = b'--x\r\nContent-Disposition: form-data; name="site"\r\n\r\nskin\r\n' + FILE_PART
        with closing(connection_to(served.url)) as connection:
            body = chunks(form, padded, b"\r\n--x--", b"")
            connection.request("POST", "/api/v1/screenings", body, token | FORM | CHUNKED)
            assert json.load(connection.getresponse())["outcome"] == reply["outcome"]
        peak = (
            int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{served.process.pid}/status").read_text())[1])
            / 1000
        )
    print(f"\npeak memory {peak:.0f} MB")
    assert peak < 400


def test_on_a_small_machine_a_photo_that_would_take_the_server_past_its_share_is_refused(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(formats, "_MEMORY_REPORT", report := tmp_path / "meminfo")
    monkeypatch.setattr(formats, "_ceiling", None)
    report.write_text("MemTotal: 4000000 kB\nMemAvailable: 480000 kB\n")
    formats.share_a_small_machine()
    formats.check_pixels((8000, 6000), "HEIF", "a")
    report.write_text("MemTotal: 500000 kB\nMemAvailable: 480000 kB\n")
    formats.share_a_small_machine()
    with pytest.raises(PhotoError, match="save it smaller"):
        formats.check_pixels((8000, 6000), "HEIF", "a")


def test_an_account_past_its_rate_waits_and_holds_up_no_other(kiosk, monkeypatch):
    app, moment = create_app(kiosk, network=True), time.monotonic()
    eager, other = (
        api_client(app, kiosk.accounts.add_token(name, "supervisor")) for name in ("eager", "other")
    )
    monkeypatch.setattr(rates, "time", SimpleNamespace(monotonic=lambda: moment))
    assert {eager.post("/api/v1/screenings").status_code for _ in range(MAX_UPLOADS_A_MINUTE)} == {400}
    refused = [
        send_photo(eager, small_photo()),
        eager.put("/api/v1/models/skin"),
        eager.post("/api/v1/captures"),
    ]
    assert all(reply.status_code == 429 and reply.headers["Retry-After"] for reply in refused)
    assert (
        eager.get("/api/v1/records").json["records"] == [] and send_photo(other, small_photo()).json["saved"]
    )
    moment += 60
    assert send_photo(eager, small_photo()).json["saved"]


@pytest.mark.parametrize("header", ["X-Forwarded-For", "Forwarded", "Via"])
def test_the_screen_which_needs_no_sign_in_refuses_a_proxy(kiosk, header):
    assert Visitor(create_app(kiosk)).client.get("/", headers={header: "x"}).status_code == 400
