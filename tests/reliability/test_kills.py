"""The real server, killed at random moments while six kinds of work go on at once."""

import io
import itertools
import random
import re
import shutil
import sqlite3
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPException
from pathlib import Path

from PIL import Image

from kiosk_support import missing, wait_until
from kiosk_support.bundles import shipped_version
from kiosk_support.clients import Visitor, api_client
from kiosk_support.field import LONG_RUN, exported
from kiosk_support.kiosks import PASSWORD
from lesionscope.records.encryption.keyring import KeyringFile
from lesionscope.records.erasures import Erasures

KILLS = 48 if LONG_RUN else 8
BUNDLES = sorted(Path(__file__).with_name("format1").glob("data/models/mobile-skin-*.zip"))


class Witness:
    """Does the work and notes what the kiosk confirmed. What it did not confirm may go either way."""

    def __init__(self, field):
        self.field, self.numbers = field, itertools.count()
        self.shown, self.erased, self.erasing = {}, set(), []
        self.names, self.models = {""}, {shipped_version()}
        self.signing_in = threading.Lock()
        self.passwords = [PASSWORD]  # the viewer's, and the one that it may have become
        self.done, self.cut_off, self.killed = Counter(), Counter(), threading.Event()

    def capture(self, api, _):
        number = next(self.numbers)
        fields = {"site": "skin", "keep": True, "person_code": f"P{number}"}
        replies = []
        try:
            for _ in range(2):
                replies.append(api.post("/api/v1/captures", json=fields).json)
                assert replies[-1]["saved"]
        finally:  # both at once, so that nobody is erased between their photos
            self.shown |= {reply["uid"]: reply for reply in replies}

    def visit(self, _, pages):
        pages.begin()
        pages.post("/visit/capture")
        result = pages.answer(grows="yes").text
        assert "Saved." in result
        self.shown[re.search(r"photos/(\w+)\.jpg", result)[1]] = {"outcome": "refer", "finished": True}

    def settings(self, _, pages):
        self.names.add(name := f"Clinic {next(self.numbers)}")
        fields = {"clinic_name": name, "referral_text": name, "language": "en", "idle_seconds": "600"}
        assert "Saved." in pages.post("/setup", **fields).text
        self.names = {name}

    def erasure(self, api, _):
        while len(self.shown) < 4:
            if self.killed.wait(0.01):
                raise ConnectionRefusedError
        uid = next(iter(self.shown.copy()))
        listed = api.get("/api/v1/records").json["records"]
        [oldest] = [row for row in listed if row["uid"] == uid]
        key = "person_code" if oldest["person_code"] else "visit"
        self.erasing = [row["uid"] for row in listed if row[key] == oldest[key]]
        assert api.delete(f"/api/v1/records/{oldest['id']}/person").json == {"erased": len(self.erasing)}
        self._note_erased()

    def swap(self, api, _):
        state = api.get("/api/v1/models/skin").json
        if state["earlier"] and next(self.numbers) % 3 == 0:
            self.models.add(state["earlier"][0])
            reply = api.post("/api/v1/models/skin/rollback")
        else:
            bundle = next(path for path in BUNDLES if path.stem != state["model"])
            self.models.add(bundle.stem)
            reply = api.put("/api/v1/models/skin", data=bundle.read_bytes())
        self.models = {reply.json["model"]}

    def password(self, _, pages):
        """Changes it, or sets it with the recovery code."""
        if next(self.changes_since_start) == 8:  # or the address would run out of tries
            self.killed.wait()
        code = re.search(r"<strong>([-0-9A-Z]{29})<", pages.get("/setup/encryption").text)[1]
        viewer, [old], number = Visitor(pages.client.application), self.passwords, next(self.numbers)
        viewer.post("/sign-in", name="viewer", password=old)
        self.passwords.append(new := f"password {number}")
        fields = {"name": "viewer", "code": code, "old_password": old, "password": new, "password_again": new}
        assert "is changed" in viewer.post("/recover" if number % 2 else "/password", **fields).text
        self.passwords = [new]

    def check_password(self, served):
        """Before anything else has unlocked the kiosk."""
        viewer, self.changes_since_start = Visitor(served.app), itertools.count()
        tries = ((one, viewer.post("/sign-in", name="viewer", password=one)) for one in self.passwords)
        self.passwords = [next(one for one, reply in tries if reply.status_code == 200)]
        if self.passwords != [PASSWORD]:
            for number in re.findall(r"/records/(\d+)", viewer.get("/records").text)[:1]:
                assert viewer.get(f"/records/{number}/photo.jpg").status_code == 200
        keyring = KeyringFile(self.field.data)
        wait_until(lambda: keyring.read().converted or not keyring.read().public)

    def work_until_killed(self, kind, served):
        try:
            with self.signing_in:  # six tries at once are more than one name is allowed
                api, pages = api_client(served.app, self.field.tokens[0]), Visitor(served.app, "supervisor")
            while True:
                getattr(self, kind)(api, pages)
                self.done[kind] += 1
        except (OSError, HTTPException) as error:
            assert self.killed.is_set(), error
            self.cut_off[kind] += not isinstance(error, ConnectionRefusedError)

    def check(self, served):
        self.check_password(served)
        records, photos = exported(served.api)
        if self.erasing:
            assert len({uid in records for uid in self.erasing}) == 1, "half a person was erased"
            if self.erasing[0] not in records:
                self._note_erased()
        for uid, shown in self.shown.items():
            assert (records[uid]["outcome"], records[uid]["finished"]) == (
                shown["outcome"],
                shown["finished"],
            )
        assert records.keys() == photos.keys() and not self.erased & records.keys()
        assert Erasures.of(self.field.data).uids == self.erased
        for jpeg in photos.values():
            Image.open(io.BytesIO(jpeg)).load()
        # What was stored but never shown is erased in its turn.
        self.shown = {uid: records[uid] for uid in reversed(records)}

        status = served.api.get("/api/v1/status").json
        assert status["clinic_name"] in self.names and status["models"]["skin"] in self.models
        assert status["model_problems"] == [] and set(status["storage"]["problems"]) <= {"disk_low"}
        self.names, self.models, self.erasing = {status["clinic_name"]}, {status["models"]["skin"]}, []
        files = [path for path in self.field.data.rglob("*") if path.is_file()]
        assert {path.stem for path in files if "photos" in path.parts} == records.keys()
        assert [
            path for path in files if re.search("(photos|models).*draft|pending|incoming", str(path))
        ] == []

    def _note_erased(self):
        self.erased.update(self.erasing)
        for uid in self.erasing:
            self.shown.pop(uid, None)
        self.erasing = []


def test_a_kiosk_that_is_killed_loses_nothing_that_it_showed_and_starts_again(field):
    witness, chance = Witness(field), random.Random(1)
    kinds = ("capture", "visit", "settings", "erasure", "swap", "password")
    for turn in range(KILLS):
        with ThreadPoolExecutor(len(kinds)) as pool, field.serve() as served:
            witness.check(served)
            witness.killed.clear()
            # Counting work, not seconds, gets as far on a slow machine as on a quick one.
            before = witness.done[awaited := kinds[turn % len(kinds)]]
            workers = [pool.submit(witness.work_until_killed, kind, served) for kind in kinds]
            try:
                wait_until(lambda: witness.done[awaited] > before or any(one.done() for one in workers))  # noqa: B023
                time.sleep(chance.uniform(0, 0.15))
            finally:
                witness.killed.set()
                served.process.kill()
            for worker in workers:
                worker.result()
    with field.serve() as served:
        witness.check(served)
    with closing(sqlite3.connect(field.data / "kiosk.sqlite")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        logged = database.execute("SELECT subject FROM audit WHERE action = 'erased'").fetchall()
    assert sum(len(numbers.split()) for (numbers,) in logged) == len(witness.erased) > 0
    print(f"\n{KILLS} kills. Finished: {dict(witness.done)}. Cut off in mid-request: {dict(witness.cut_off)}")


def test_the_photo_its_folders_and_the_record_are_synced_before_the_result_is_sent(field, tmp_path):
    strace, trace = shutil.which("strace") or missing("strace"), tmp_path / "trace"
    calls = "trace=fsync,fdatasync,sendto,/^rename"
    with field.serve(
        launcher=[strace, "-D", "-f", "-y", "--seccomp-bpf", "-e", calls, "-o", trace]
    ) as served:
        uid = served.api.post("/api/v1/captures", json={"site": "skin", "keep": True}).json["uid"]
        wait_until(lambda: "HTTP/1.1 200" in trace.read_text())
    steps = [
        rf"sync\(\d+<[^>]*/{uid}\.jpg\.draft>",
        rf"rename.*/pending/{uid}\.jpg\"",
        r"sync\(\d+<[^>]*/photos/pending>",
        r"sync\(\d+<[^>]*/kiosk\.sqlite-wal>",
        r"sync\(\d+<[^>]*/photos>",
        rf"rename.*/{uid[:2]}/{uid}\.jpg\"",
        rf"sync\(\d+<[^>]*/photos/{uid[:2]}>",
    ]
    assert re.search("(?s:.*?)".join(steps), trace.read_text().partition("HTTP/1.1 200")[0])
