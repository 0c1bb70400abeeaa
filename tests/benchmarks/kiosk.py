"""The kiosk's speed and memory, measured on a real `lesionscope serve --lan` from this machine.

Run: python tests/benchmarks/kiosk.py [--records N]. The exit status is 1 if a target is missed.
"""

import argparse
import http.client
import re
import ssl
import statistics
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import psutil
from PIL import Image

sys.path.insert(0, str(Path(__file__).parents[1]))

from kiosk_support.kiosks import PASSWORD, real_serve
from lesionscope.camera.drawings import draw
from lesionscope.records.accounts import Accounts
from lesionscope.records.database import Database
from lesionscope.records.visit_tables import VisitTables
from lesionscope.sites import SITES

FRAME = (2304, 1296)  # Camera Module 3's binned mode
VIEWERS, CAPTURES = 5, 30
SEARCHES = {
    "List, first page": "",
    "Search for one old person code": "?q=p-000007",
    "Search that matches nothing": "?q=nobody",
    "A filter that every visit meets": "?site=skin",
    "Urgent visits, with counts for all dates": "?urgent=yes&since=2001-01-01",
    "Four filters that match nothing": "?site=skin&since=2001-01-01&until=2999-01-01&confirmed=yes",
}
missed = []


class Browser:
    def __init__(self, url, data_dir, cookie=""):
        self.url, self.cookie, self.hidden = url, cookie, {}
        if url.startswith("https"):
            trust = ssl.create_default_context(cafile=data_dir / "tls.pem")
            self.connection = http.client.HTTPSConnection(urlsplit(url).netloc, context=trust)
        else:
            self.connection = http.client.HTTPConnection(urlsplit(url).netloc)

    def open(self, path, form=None):
        headers = {
            "Cookie": self.cookie,
            "Referer": self.url,
            "Content-Type": "application/x-www-form-urlencoded",
        }
        self.connection.request("POST" if form else "GET", path, form and urlencode(form), headers)
        reply = self.connection.getresponse()
        self.cookie = reply.headers.get("Set-Cookie", self.cookie).partition(";")[0]
        if reply.status >= 400:
            raise RuntimeError(f"{path}: {reply.status}")
        return reply

    def page(self, path, **form):
        reply = self.open(path, self.hidden | form if form else None)
        text = reply.read().decode()
        self.hidden |= dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', text))
        return self.page(reply.headers["Location"]) if reply.headers["Location"] else text

    def sign_in(self):
        self.page("/sign-in")
        self.page("/sign-in", name="supervisor", password=PASSWORD)
        return self


def report(name, value, unit, at_most=None, at_least=None):
    target = f"{at_most} or less" if at_most else f"{at_least} or more" if at_least else ""
    if (at_most and value > at_most) or (at_least and value < at_least):
        missed.append(name)
    print(f"| {name} | {value:.1f} {unit} | {target} |", flush=True)


def milliseconds(action, *arguments, **options):
    start = time.perf_counter()
    result = action(*arguments, **options)
    return 1000 * (time.perf_counter() - start), result


def frame_rate(viewer, done):
    stream, frames, start = viewer.open("/camera/preview.mjpg"), 0, time.perf_counter()
    while not done.is_set():
        frames += stream.read1(1 << 20).count(b"JFIF\0")
    viewer.connection.close()
    return frames / (time.perf_counter() - start)


def follow_hints(browser, done):
    while not done.is_set():
        browser.page("/camera/status?site=skin&presses=0")


def begin_visit(screen):
    screen.page("/")
    screen.page("/visit", keep="yes")
    screen.page("/visit/site", site="skin", region="arm")
    screen.page("/visit/capture", zoom=1)


def answer_no(screen):
    names = [question.name for question in SITES["skin"].questions] + ["child", "dark_skin"]
    return screen.page("/visit/answers", **dict.fromkeys(names, "no"))


def preview_and_capture(served, data_dir):
    """From the shutter to the whole result page, with the record on disk."""
    cookie = Browser(served.network_url, data_dir).sign_in().cookie
    screen, done, times = Browser(served.url, data_dir), threading.Event(), []
    begin_visit(screen)
    answer_no(screen)
    with ThreadPoolExecutor(VIEWERS + 1) as pool:
        viewers = [Browser(served.network_url, data_dir, cookie) for _ in range(VIEWERS)]
        rates = [pool.submit(frame_rate, viewer, done) for viewer in viewers]
        hints = pool.submit(follow_hints, Browser(served.url, data_dir), done)
        try:
            for _ in range(CAPTURES):
                screen.page("/visit/next", wish="retake")
                time.sleep(1)
                elapsed, page = milliseconds(screen.page, "/visit/capture", zoom=1)
                if 'class="measures"' not in page or "Saved." not in page:
                    raise RuntimeError("the capture was not classified and saved")
                times.append(elapsed)
        finally:
            done.set()
    hints.result()
    report(
        f"Preview, slowest of {VIEWERS} viewers",
        min(rate.result() for rate in rates),
        "frames/s",
        at_least=15,
    )
    report("Shutter to result, median", statistics.median(times), "ms", at_most=300)
    report(f"Shutter to result, slowest of {CAPTURES}", max(times), "ms", at_most=300)


def last_answer(served, data_dir):
    """The photo is assessed at the shutter, so this is the decision, its saving and the page."""
    screen, times = Browser(served.url, data_dir), []
    for _ in range(CAPTURES):
        begin_visit(screen)
        elapsed, page = milliseconds(answer_no, screen)
        if 'class="measures"' not in page or "Saved." not in page:
            raise RuntimeError("the answers gave no saved result")
        times.append(elapsed)
        screen.page("/visit/end", wish="")
    report("Last answer to result, median", statistics.median(times), "ms", at_most=100)
    report(f"Last answer to result, slowest of {CAPTURES}", max(times), "ms", at_most=100)


def multiply_records(data_dir, count):
    """Copies of a real record, 200 a day up to today, each with a 1 kB stand-in for its photo."""
    with closing(Database(data_dir)) as database, database.transaction():
        [model] = database.query("SELECT * FROM records JOIN details USING (id) ORDER BY id LIMIT 1")
        database.query("DELETE FROM records")
        changed = {
            "id": "n",
            "uid": "lower(hex(randomblob(12)))",
            "visit": "printf('%024x', n * 2654435761 % 4294967296)",
            "spot_uid": "''",
            "taken_at": f"date('now', 'localtime', ((n - {count}) / 200) || ' days') || 'T12:00:00+00:00'",
            **dict.fromkeys(("person_code", "person_key", "search_text"), "printf('p-%06d', n)"),
        }
        values = ", ".join(changed.get(name, f":{name}") for name in dict(model) if name != "json")
        numbers = (
            f"WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {count})"
        )
        database.query(f"{numbers} INSERT INTO records SELECT {values} FROM numbers", dict(model))
        database.query("INSERT INTO details SELECT id, ? FROM records", (model["json"],))
        start = time.process_time()
        VisitTables(database.query).rebuild()
        report("Working out every visit, as an upgrade does", time.process_time() - start, "s")
        for (uid,) in database.query("SELECT uid FROM records"):
            (folder := data_dir / "photos" / uid[:2]).mkdir(exist_ok=True)
            (folder / f"{uid}.jpg").write_bytes(bytes(1000))


def wait_until_idle(server):
    """After it starts, it checks the whole database and encrypts what is left."""
    while server.cpu_percent(3) > 5:
        pass


def search_and_export(served, data_dir):
    laptop, server = Browser(served.network_url, data_dir).sign_in(), psutil.Process(served.process.pid)
    wait_until_idle(server)
    for name, query in SEARCHES.items():
        before = sum(server.cpu_times()[:2])
        times = [milliseconds(laptop.page, "/records" + query)[0] for _ in range(20)]
        report(
            f"{name}, processor time", 1000 * (sum(server.cpu_times()[:2]) - before) / 20, "ms", at_most=100
        )
        report(f"{name}, slowest of 20", max(times), "ms", at_most=100)
    for kind in ("csv", "zip"):
        before = peak = server.memory_info().rss
        start, stream, size = time.perf_counter(), laptop.open(f"/records/export.{kind}"), 0
        while chunk := stream.read(1 << 18):
            size, peak = size + len(chunk), max(peak, server.memory_info().rss)
        took = f"{size / 1e6:.0f} MB in {time.perf_counter() - start:.0f} s"
        report(f"Memory growth in a {kind.upper()} export ({took})", (peak - before) / 1e6, "MB", at_most=20)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=100_000)
    count = parser.parse_args().records
    with tempfile.TemporaryDirectory() as scratch:
        data_dir, frames = Path(scratch, "data"), Path(scratch, "frames")
        frames.mkdir()
        Image.fromarray(draw("skin", 1, FRAME).rgb).save(frames / "frame.jpg", quality=95)
        with closing(Database(data_dir)) as database:
            Accounts(database).add_user("supervisor", "supervisor", PASSWORD)
        print("| Measure | Result | Target |\n|---|---|---|")
        with real_serve(data_dir, "--lan", "--camera", str(frames)) as served:
            last_answer(served, data_dir)
            preview_and_capture(served, data_dir)
        multiply_records(data_dir, count)
        with real_serve(data_dir, "--lan", "--camera", str(frames)) as served:
            search_and_export(served, data_dir)
    sys.exit(f"Missed: {'; '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
