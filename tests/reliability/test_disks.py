"""The real server on a file system that fills up or turns read-only: a tmpfs in a private namespace."""

import resource
import shutil
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from kiosk_support import missing, wait_until
from kiosk_support.clients import Visitor, send_photo
from kiosk_support.field import LONG_RUN, exported, small_photo
from kiosk_support.kiosks import PASSWORD

PHOTO = small_photo()
STARTS = [(fault, stop) for fault in ("full", "read-only") for stop in ("kill", "terminate")]


class Card:
    def __init__(self, holder, mount_point, field):
        self.enter = ["nsenter", f"--target={holder.pid}", "--user", "--mount", "--preserve-credentials"]
        self.mount_point, self.field = mount_point, field
        self.seen_from_here = Path(f"/proc/{holder.pid}/root{mount_point}")
        shutil.copytree(field.data, self.seen_from_here / "data")

    def serve(self):
        return self.field.serve(data=self.mount_point / "data", launcher=self.enter)

    def remount(self, options):
        subprocess.run(
            [*self.enter, "mount", "-o", f"remount,{options}", "--options-mode=ignore", self.mount_point],
            check=True,
        )

    def fill(self, reserve_too=True):
        self.remount("size=4m")
        if reserve_too:
            (self.seen_from_here / "data/reserve").unlink()
        with suppress(OSError):
            (self.seen_from_here / "filler").write_bytes(bytes(5_000_000))
        assert shutil.disk_usage(self.seen_from_here).free == 0

    def mend(self):
        self.remount("rw,size=2g")

    def back_up(self, path):
        command = [sys.executable, "-m", "lesionscope", "backup", path, "--passphrase-stdin", "--data-dir"]
        return subprocess.check_output(
            [*self.enter, *command, self.mount_point / "data"], input=PASSWORD, text=True
        )


@pytest.fixture
def card(field, tmp_path):
    (mount_point := tmp_path / "card").mkdir()
    script = 'mount -t tmpfs -o size=2g card "$0" && echo mounted && read _'
    command = [shutil.which("unshare") or missing("unshare"), "-Urm", "sh", "-c", script, mount_point]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            missing("user namespaces")
        yield Card(holder, mount_point, field)


def problems(served):
    return served.api.get("/api/v1/status").json["storage"]["problems"]


def check_that_all_but_saving_works(served, kept, warning):
    worker = Visitor(served.app)
    worker.begin()
    worker.post("/visit/capture")
    result = worker.answer(grows="yes").text
    assert 'data-outcome="refer"' in result and "NOT SAVED" in result
    assert worker.get("/visit/slip").status_code == 200
    assert warning in Visitor(served.app).get("/").text
    reply = send_photo(served.api, PHOTO).json
    assert (reply["saved"], reply["id"]) == (False, None) and reply["outcome"]

    supervisor = Visitor(served.app, "supervisor")
    for path in ("/records", f"/records/{kept['id']}", "/setup/storage", "/setup/models"):
        assert warning in supervisor.get(path).text
    assert supervisor.get(f"/records/{kept['id']}/photo.jpg").data.startswith(b"\xff\xd8")
    assert "Viewed a photo" in supervisor.get("/setup/log").text
    assert [list(part) for part in exported(served.api)] == [[kept["uid"]]] * 2
    assert supervisor.post(f"/records/{kept['id']}", note="lost").status_code == 507
    assert served.api.delete(f"/api/v1/records/{kept['id']}").status_code == 507
    return worker


def check_that_it_carries_on(served, kept, worker):
    assert "Saved." in worker.get("/visit").text
    records, photos = exported(served.api)
    assert len(records) == 2 and records.keys() == photos.keys() and records[kept["uid"]]["note"] == ""
    assert "Viewed a photo" in Visitor(served.app, "supervisor").get("/setup/log").text
    wait_until(lambda: set(problems(served)) <= {"disk_low"})


def test_a_card_that_fills_warns_early_keeps_room_to_erase_and_carries_on(card):
    with card.serve() as served:
        first = send_photo(served.api, PHOTO).json
        assert problems(served) == [] and "storage" not in Visitor(served.app).get("/").text
        card.remount("size=900m")
        assert "nearly full" in Visitor(served.app).get("/").text
        kept = send_photo(served.api, PHOTO).json
        assert kept["saved"]

        card.remount("size=19m")
        assert (
            problems(served) == ["disk_full"]
            and (bare := send_photo(served.api, PHOTO).json)["photo_missing"]
        )
        assert bare["saved"] and served.api.delete(f"/api/v1/records/{bare['id']}").status_code == 200
        assert served.api.put("/api/v1/models/skin", data=b"bundle").status_code == 507
        assert served.api.delete(f"/api/v1/records/{first['id']}").json == {"erased": 1}


@pytest.mark.parametrize("restart", [False, True])
def test_a_card_that_fills_during_a_visit_keeps_its_decision_without_the_photo(card, restart):
    with ExitStack() as stack:
        worker = Visitor((served := stack.enter_context(card.serve())).app)
        worker.begin()
        worker.post("/visit/capture")
        worker.answer()
        if restart:
            stack.close()
        card.fill(reserve_too=False)
        if restart:
            worker = Visitor((served := stack.enter_context(card.serve())).app)
            worker.get("/")
        worker.post("/visit/next", wish="another")
        worker.post("/visit/site", site="skin", region="leg")
        worker.post("/visit/capture")
        assert "Saved without its photo." in worker.answer(bleeding_does_not_stop="yes").text
        assert all(send_photo(served.api, PHOTO).json["saved"] for _ in range(100 if LONG_RUN else 30))
        records, photos = exported(served.api)
        *_, second, first = records.values()
        assert (first["visit_outcome"], second["urgent"], list(photos)) == ("refer", True, [first["uid"]])
        assert "the photo was not kept" in Visitor(served.app, "supervisor").get("/records/2").text


@pytest.mark.parametrize(("fault", "stop"), STARTS if LONG_RUN else STARTS[1:3])
def test_a_kiosk_starts_and_can_be_backed_up_on_a_card_that_takes_no_writes(card, tmp_path, fault, stop):
    with card.serve() as served:
        kept = send_photo(served.api, PHOTO).json
        getattr(served.process, stop)()  # after a kill, the record is only in SQLite's log
    card.fill() if fault == "full" else card.remount("ro")
    with card.serve() as served:
        worker = check_that_all_but_saving_works(served, kept, f"storage is {fault}")
        assert "1 records, 1 photos" in card.back_up(tmp_path / "backup")
        card.mend()
        check_that_it_carries_on(served, kept, worker)


def test_an_old_folder_on_a_full_card_screens_and_is_upgraded_once_there_is_room(card):
    shutil.rmtree(data := card.seen_from_here / "data")
    shutil.copytree(Path(__file__).with_name("release-0.2.0") / "data", data)
    card.fill(reserve_too=False)
    with card.serve() as served:
        worker = Visitor(served.app)
        worker.begin()
        worker.post("/visit/capture")
        assert "NOT SAVED" in worker.answer().text
        card.mend()
        assert "Saved." in worker.get("/visit").text
        assert "Visits: 8" in Visitor(served.app, "viewer").get("/records").text


def test_a_card_that_starts_to_refuse_writes_in_use(field):
    """As when the kernel gives up on a worn card: files that are open cannot be written either."""
    with field.serve(stderr=subprocess.DEVNULL) as served:
        kept = send_photo(served.api, PHOTO).json
        limit = resource.prlimit(served.process.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
        worker = check_that_all_but_saving_works(served, kept, "storage is failing")
        resource.prlimit(served.process.pid, resource.RLIMIT_FSIZE, limit)
        check_that_it_carries_on(served, kept, worker)


def test_a_card_that_is_both_damaged_and_read_only_still_screens_and_is_mended_later(card):
    (card.seen_from_here / "data/kiosk.sqlite").write_bytes(damaged := b"worn out" * 1000)
    (card.seen_from_here / "data/cookie.key").unlink(missing_ok=True)
    card.remount("ro")
    with card.serve() as served:
        worker = Visitor(served.app)
        assert "records are damaged" in worker.get("/").text
        worker.begin()
        worker.post("/visit/capture")
        assert "NOT SAVED" in worker.answer().text
        card.mend()
        wait_until(lambda: "Saved." in worker.get("/visit").text)
    assert (card.seen_from_here / "data/damaged/1/kiosk.sqlite").read_bytes() == damaged
