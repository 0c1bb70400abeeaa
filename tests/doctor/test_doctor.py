import json
import os
import sys
from datetime import UTC, datetime

import pytest
import time_machine
from click.testing import CliRunner

from kiosk_support.clients import Visitor
from kiosk_support.kiosks import a_record, add_staff, real_serve, staged_kiosk
from kiosk_support.stand_ins import StagedCamera
from lesionscope.cli import main
from lesionscope.doctor import camera, machine, models, storage
from lesionscope.records import room
from lesionscope.web.app import create_app


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(models, "RUNS", 1)


@pytest.fixture
def doctor(tmp_path):
    def doctor(*options):
        """The worst finding of each topic."""
        run = CliRunner().invoke(main, ["doctor", "--json", "--data-dir", str(tmp_path / "data"), *options])
        findings = sorted(json.loads(run.stdout)["findings"], key=lambda one: one["state"] != "ok")
        assert all(one["advice"] for one in findings if one["state"] in ("warning", "problem"))
        assert run.exit_code == any(one["state"] == "problem" for one in findings)
        return {one["topic"]: (one["state"], one["detail"]) for one in findings}

    return doctor


def test_it_prints_every_check_and_the_time_of_each_stage(tmp_path):
    run = CliRunner().invoke(main, ["doctor", "--camera", "practice", "--data-dir", str(tmp_path)])
    for words in ("Camera", "not live pictures", "Software", "Disk", "Clock", "Temperature", "Power"):
        assert words in run.stdout
    assert run.stdout.count("passes its self-test") == 3
    rows = {line.split()[0]: line.split()[1:] for line in run.stdout.splitlines()[-8:]}
    for stage in ("segmentation", "classifier", "total"):
        assert [float(time) > 0 for time in rows[stage]] == [True] * 3


@pytest.mark.parametrize(
    ("degrees", "flags", "states"),
    [
        ("48312", "0x0", ("ok", "ok")),
        ("74000", "0x50000", ("warning", "warning")),
        ("84900", "0x50005", ("problem", "problem")),
        ("", "", ("unknown", "unknown")),
    ],
)
def test_heat_and_under_voltage(doctor, tmp_path, monkeypatch, degrees, flags, states):
    monkeypatch.setattr(machine, "THERMOMETER", tmp_path / "temp")
    (tmp_path / "temp").write_text(degrees + "\n")
    (tmp_path / "vcgencmd").write_text(f"#!/bin/sh\necho throttled={flags}\n")
    (tmp_path / "vcgencmd").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    found = doctor("--camera", "practice")
    assert (found["Temperature"][0], found["Power"][0]) == states


@pytest.mark.parametrize(("year", "state"), [(1970, "problem"), (2030, "warning"), (2032, "ok")])
def test_the_clock_is_held_against_the_last_record(doctor, tmp_path, monkeypatch, year, state):
    with time_machine.travel(datetime(2031, 6, 1, tzinfo=UTC)), staged_kiosk(tmp_path / "data") as kiosk:
        kiosk.store.add(a_record(), b"photo")
    with time_machine.travel(datetime(year, 6, 1, tzinfo=UTC)):
        assert doctor("--camera", "practice")["Clock"][0] == state


def test_damage_is_reported_and_left_as_it_is(doctor, tmp_path, monkeypatch):
    data = tmp_path / "data"
    CliRunner().invoke(main, ["models", "second-opinion", "skin", "abcd", "--data-dir", str(data)])
    [bundle] = data.glob("models/*.zip")
    bundle.write_bytes(bundle.read_bytes()[:1000])
    (data / "kiosk.sqlite").write_bytes(b"not a database" * 100)
    monkeypatch.setattr(room, "LOW_BYTES", 10**18)
    found = doctor("--camera", "practice")
    assert [found[topic][0] for topic in ("Models", "Stored records", "Disk")] == [
        "problem",
        "problem",
        "warning",
    ]
    assert (data / "kiosk.sqlite").read_bytes() == b"not a database" * 100


@pytest.mark.parametrize("own_partition", [False, True])
def test_records_under_a_read_only_roots_overlay_are_a_problem(doctor, tmp_path, monkeypatch, own_partition):
    mounts = "overlayroot / overlay rw,lowerdir=/media/root-ro,upperdir=/media/root-rw/overlay 0 0\n"
    (tmp_path / "mounts").write_text(mounts + own_partition * f"/dev/sda1 {tmp_path}/data ext4 rw 0 0\n")
    monkeypatch.setattr(storage, "MOUNTS", tmp_path / "mounts")
    assert ("in memory only" in doctor("--camera", "practice")["Disk"][1]) != own_partition


def test_a_missing_camera_is_a_problem(doctor, monkeypatch):
    monkeypatch.setattr(camera, "_WAIT_SECONDS", 1)
    monkeypatch.setitem(sys.modules, "picamera2", None)
    state, detail = doctor("--camera", "pi")["Camera"]
    assert state == "problem" and "apt install python3-picamera2" in detail


def test_a_running_kiosk_is_asked_about_its_camera(doctor, tmp_path):
    with real_serve(tmp_path / "data", "--camera", "practice") as served:
        found = doctor("--camera", "pi", "--screen-port", served.url.rpartition(":")[2])
    assert found["Camera"] == ("warning", "practice, 1280×960")


def test_a_supervisor_sees_the_same_in_their_language(doctor, tmp_path):
    topics = doctor("--camera", "practice")
    with staged_kiosk(tmp_path / "data", StagedCamera()) as kiosk:
        add_staff(kiosk)
        app = create_app(kiosk, network=True)
        assert Visitor(app, "operator").get("/setup/doctor").status_code == 403
        supervisor = Visitor(app, "supervisor")
        page = supervisor.get("/setup/doctor").text
        assert all(f"<strong>{topic}</strong>" in page for topic in topics)
        assert topics["Software"][1] in page and "Lock the colour" in page and ">classifier<" in page
        supervisor.post("/language", language="es")
        assert "Fije el color" in supervisor.get("/setup/doctor").text


@pytest.mark.parametrize(
    ("area", "behind_zram", "state"),
    [("/dev/zram0", "none", "ok"), ("/dev/zram0", "/dev/loop0", "warning"), ("/var/swap", "none", "warning")],
)
def test_swap_that_reaches_a_disk_is_named(tmp_path, monkeypatch, area, behind_zram, state):
    for name, text in (("SWAPS", f"Filename Type\n{area} file\n"), ("ZRAM_FILE", behind_zram + "\n")):
        monkeypatch.setattr(machine, name, tmp_path / name)
        (tmp_path / name).write_text(text)
    assert machine.check_swap().state == state


@pytest.mark.parametrize("encrypted", [False, True])
def test_missing_and_changed_photos_are_found_without_a_secret(doctor, tmp_path, encrypted):
    with staged_kiosk(data := tmp_path / "data") as kiosk:
        if encrypted:
            add_staff(kiosk)
            Visitor(create_app(kiosk), "supervisor")
        for record in (records := [a_record() for _ in range(5)]):
            kiosk.store.add(record, b"a photo " * 99)
    assert doctor("--camera", "practice")["Photos"] == ("ok", "5, of which 5 were read")
    gone, flipped, swapped, cut, sound = (next(data.glob(f"photos/*/{one.uid}.jpg")) for one in records)
    gone.unlink()
    flipped.write_bytes(bytes(byte ^ (at == 300) for at, byte in enumerate(flipped.read_bytes())))
    swapped.write_bytes(sound.read_bytes())
    cut.write_bytes(cut.read_bytes()[:400])
    state, detail = doctor("--camera", "practice")["Photos"]
    assert state == "problem" and "1 missing and 3 changed, such as of records 1 2 3 4" in detail
