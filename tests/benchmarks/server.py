"""How soon a real `lesionscope serve --lan` is ready, and the most memory that it ever holds.

Run: python tests/benchmarks/server.py. The exit status is 1 if a target is missed.
"""

import io
import json
import os
import re
import socket
import ssl
import statistics
import sys
import tempfile
import threading
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
import psutil
from kiosk import FRAME, Browser, follow_hints, frame_rate, missed, report  # also finds kiosk_support
from PIL import Image
from werkzeug.datastructures import FileStorage
from werkzeug.test import encode_multipart

from kiosk_support import fake_picamera2
from kiosk_support.kiosks import PASSWORD, real_serve
from lesionscope.camera.drawings import draw
from lesionscope.records.accounts import Accounts
from lesionscope.records.database import Database
from lesionscope.sites import SITES

PHONE_PHOTO = (4032, 3024)
STARTS, ROUNDS = 7, 10


def phone_photo(site, distant=False):
    """Noise gives the file a real one's size. A distant spot is decoded a second time, at full size.

    It lies low in the frame, since the rows above it must be decoded too.
    """
    drawn = draw(site, 1, (1008, 756) if distant else PHONE_PHOTO, suspicious=distant)
    picture = Image.fromarray(drawn.rgb)
    if distant:
        skin = Image.new("RGB", PHONE_PHOTO, tuple(np.median(drawn.rgb, axis=(0, 1)).astype(int)))
        around_spot = cv2.GaussianBlur(cv2.dilate(drawn.mask, np.ones((41, 41))), (0, 0), 12)
        skin.paste(picture, (1500, 2000), Image.fromarray(around_spot))
        picture = skin
    file, noise = io.BytesIO(), np.random.default_rng(0).integers(0, 14, np.shape(picture), np.uint8)
    Image.fromarray(cv2.add(np.asarray(picture), noise)).save(file, "JPEG", quality=95)
    return file.getvalue()


def plug_in_camera(folder):
    """The tests' picamera2, looking at a spot. Like the real one, it hands out a new array for each frame."""
    np.save(folder / "scene.npy", draw("skin", 1, FRAME).rgb)
    showing = f"\nPicamera2.hardware.scene = {str(folder / 'scene.npy')!r}\n"
    (folder / "picamera2.py").write_text(Path(fake_picamera2.__file__).read_text() + showing)
    os.environ["PYTHONPATH"] = str(folder)


def megabytes(served, kind):
    return (
        int(re.search(rf"{kind}:\s+(\d+)", Path(f"/proc/{served.process.pid}/status").read_text())[1])
        * 1024
        / 1e6
    )


def start_up(data_dir, options):
    """From starting the process to the last byte of the start page."""
    waits, work = [], []
    for _ in range(STARTS):
        start = time.perf_counter()
        with real_serve(data_dir, *options) as served:
            Browser(served.url, data_dir).page("/")
            waits.append(time.perf_counter() - start)
            work.append(sum(psutil.Process(served.process.pid).cpu_times()[:2]))
    report(f"Start to first page, median of {STARTS}", 1000 * statistics.median(waits), "ms", at_most=1500)
    report("Processor time in that", 1000 * statistics.median(work), "ms")


def screening(served, data_dir, token):
    trust = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=data_dir / "tls.pem"))
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), trust)

    def post(path, kind, body):
        headers = {"Authorization": f"Bearer {token}", "Content-Type": kind}
        reply = json.load(
            opener.open(urllib.request.Request(f"{served.network_url}/api/v1{path}", body, headers))
        )
        if not reply["saved"] or reply["result"]["risk"] is None:
            raise RuntimeError(f"not classified and saved: {reply['result']}")

    def upload(site, jpeg):
        boundary, body = encode_multipart(
            {"site": site, "keep": "true", "photo": FileStorage(io.BytesIO(jpeg), "a.jpg")}
        )
        post("/screenings", f"multipart/form-data; boundary={boundary}", body)

    near, distant = {site: phone_photo(site) for site in SITES}, phone_photo("skin", distant=True)
    report("Memory when ready", megabytes(served, "VmRSS"), "MB")
    Browser(served.network_url, data_dir).sign_in()
    done = threading.Event()
    with ThreadPoolExecutor() as pool:
        screen = [
            pool.submit(watch, Browser(served.url, data_dir), done) for watch in (frame_rate, follow_hints)
        ]
        try:
            for _ in range(3 * ROUNDS):
                post("/captures", "application/json", b'{"site": "skin", "keep": true}')
            report("Peak memory, screening frames", megabytes(served, "VmHWM"), "MB", at_most=280)
            for site in ROUNDS * [*SITES]:
                upload(site, near[site])
            report("Peak memory, then 12-megapixel JPEGs", megabytes(served, "VmHWM"), "MB", at_most=280)
            for _ in range(ROUNDS):
                upload("skin", distant)
            report(
                "Peak memory, then the same of a distant spot", megabytes(served, "VmHWM"), "MB", at_most=280
            )
        finally:
            done.set()
    for watcher in screen:
        watcher.result()
    report("Memory afterwards", megabytes(served, "VmRSS"), "MB")


def main():
    with (
        tempfile.TemporaryDirectory() as scratch,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd,
    ):
        systemd.bind(f"{scratch}/notify")
        os.environ.update(NOTIFY_SOCKET=systemd.getsockname(), WATCHDOG_USEC="60000000")
        data_dir = Path(scratch, "data")
        plug_in_camera(Path(scratch))
        with closing(Database(data_dir)) as database:
            Accounts(database).add_user("supervisor", "supervisor", PASSWORD)
            token = Accounts(database).add_token("benchmark", "supervisor")
        print("| Measure | Result | Target |\n|---|---|---|")
        options = ("--lan", "--camera", "pi")
        start_up(data_dir, options)
        with real_serve(data_dir, *options) as served:
            screening(served, data_dir, token)
    sys.exit(f"Missed: {'; '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
