"""Files in the data folder that a worn card has damaged."""

import os
import random
import shutil
import sqlite3
from contextlib import closing

import pytest

from kiosk_support import wait_until
from kiosk_support.clients import Visitor
from kiosk_support.field import LONG_RUN
from kiosk_support.kiosks import a_record, add_staff, staged_kiosk, stored
from lesionscope.records.damage import look_for_damage, set_aside_copies
from lesionscope.records.database import DamagedError, Database
from lesionscope.records.opening import kiosk_database
from lesionscope.records.record import LOST_CAUSE
from lesionscope.web.app import create_app
from lesionscope.web.certificate import ensure_certificate, fingerprint

PAGE = 4096
RECORDS = 40


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sound")
    with staged_kiosk(folder) as kiosk:
        add_staff(kiosk)
        kiosk.change_settings(clinic_name="Riverside")
        for number in range(RECORDS + 1):
            kiosk.store.add(a_record(visit=f"v{number}", person_code=f"P{number}", note="n" * 900), b"jpeg")
        kiosk.erase([kiosk.store.get(RECORDS + 1)], "test", "")
        return folder, stored(kiosk)


@pytest.fixture
def folder(sound, tmp_path):
    return shutil.copytree(sound[0], tmp_path / "data")


def overwrite(path, offset, data):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(data)


def spoil_page_with(folder, text):
    path = folder / "kiosk.sqlite"
    overwrite(path, path.read_bytes().index(text) // PAGE * PAGE, bytes(PAGE))


def looked_over(kiosk):
    """Does at once what the kiosk does within seconds of starting."""
    try:
        look_for_damage(kiosk.database)
    except DamagedError:
        kiosk.housekeeper.do_round()
    return stored(kiosk)


def photos(folder):
    return sorted(path.stem for path in folder.rglob("*.jpg"))


BEYOND_READING = {
    "overwritten": lambda path: overwrite(path, 0, b"x" * PAGE),
    "empty": lambda path: path.write_bytes(b""),
    "missing": lambda path: path.unlink(),
}


@pytest.mark.parametrize("fault", BEYOND_READING)
def test_a_database_beyond_reading_is_kept_with_its_photos_and_screening_goes_on(folder, sound, fault):
    BEYOND_READING[fault](path := folder / "kiosk.sqlite")
    damaged = path.exists() and path.read_bytes()
    with pytest.raises(DamagedError):
        Database(folder)  # as other commands open it
    with staged_kiosk(folder) as kiosk:
        worker = Visitor(create_app(kiosk))
        assert "some may be missing" in worker.get("/").text
        worker.begin()
        worker.post("/visit/capture")
        assert "Saved." in worker.answer().text
        assert len(kiosk.store.erased_after(0)) == 1
    aside = folder / "damaged/1/kiosk.sqlite"
    assert (aside.exists() and aside.read_bytes()) == damaged
    assert photos(aside.parent) == photos(sound[0]) and len(photos(folder / "photos")) == 1


def test_damaged_details_cost_no_referral_and_the_supervisor_decides_about_the_file(folder, sound):
    spoil_page_with(folder, b'"cause":"high_risk"')
    damaged = (folder / "kiosk.sqlite").read_bytes()
    with staged_kiosk(folder) as kiosk:
        wait_until(lambda: kiosk.database.damage or set_aside_copies(folder))  # found with nobody looking
        kiosk.housekeeper.do_round()
        records = stored(kiosk)
        assert [(one.uid, one.outcome) for one in records] == [(one.uid, "refer") for one in sound[1]]
        lost = [one for one in records if one not in sound[1]]
        assert 0 < len(lost) <= 4 and {one.result["cause"] for one in lost} == {LOST_CAUSE}
        assert kiosk.settings.clinic_name == "Riverside"
        kiosk.store.add(new := a_record(), None)
        assert new.id == RECORDS + 2

        supervisor = Visitor(create_app(kiosk), "supervisor")
        assert "were lost when" in supervisor.get(f"/records/{lost[0].id}").text
        for path in (f"{lost[0].id}/slip", f"{lost[0].id}/earlier", "export.zip"):
            assert supervisor.get(f"/records/{path}").status_code == 200
        assert "may still hold" in supervisor.post("/records/1/erase", what="person").text
        assert f"without their details: {len(lost)}" in supervisor.get("/setup/storage").text
        assert "some may be missing" not in supervisor.post("/setup/storage", copy="1").text
        assert (folder / "damaged/1/kiosk.sqlite").read_bytes() == damaged
        supervisor.post("/setup/storage", copy="1", delete="", sure="1")
        assert set_aside_copies(folder) == []


def test_losing_the_list_of_tables_loses_no_record(folder, sound):
    spoil_page_with(folder, b"CREATE TABLE details")
    with staged_kiosk(folder) as kiosk:
        assert looked_over(kiosk) == sound[1] and kiosk.accounts.has_supervisor()


def test_a_decision_that_is_lost_is_worked_out_again(folder, sound):
    spoil_page_with(folder, b'"kind":"flagged_photo"')
    with staged_kiosk(folder) as kiosk:
        assert looked_over(kiosk) == sound[1] and set_aside_copies(folder)


def test_whichever_page_is_damaged_what_comes_back_is_true_and_no_photo_is_deleted(sound, tmp_path):
    pages, chance = (sound[0] / "kiosk.sqlite").stat().st_size // PAGE, random.Random(1)
    true, whole = {record.uid: record for record in sound[1]}, []
    for page in range(1, pages) if LONG_RUN else chance.sample(range(1, pages), 12):
        for kind in ("zeros", "noise", "cut") if LONG_RUN else [chance.choice(["zeros", "noise", "cut"])]:
            path = shutil.copytree(sound[0], tmp_path / f"{kind}{page}") / "kiosk.sqlite"
            if kind == "cut":
                os.truncate(path, page * PAGE)
            else:
                overwrite(path, page * PAGE, bytes(PAGE) if kind == "zeros" else chance.randbytes(PAGE))
            with staged_kiosk(path.parent) as kiosk:
                records = looked_over(kiosk)
                look_for_damage(kiosk.database)
                for record in records:
                    assert record == true[record.uid] or record.result["cause"] == LOST_CAUSE
                    assert (record.id, record.outcome) == (true[record.uid].id, "refer")
                kiosk.store.add(a_record(), None)
            assert photos(path.parent) == photos(sound[0])
            assert photos(path.parent / "photos") == sorted(record.uid for record in records)
            whole.append(len(records) == RECORDS)
    assert sum(whole) > len(whole) / 3
    print(f"\n{len(whole)} damaged databases; {sum(whole)} kept every record's summary")


def test_a_visit_whose_record_was_lost_says_so_and_changes_nobody_elses(kiosk):
    worker = Visitor(create_app(kiosk))
    worker.begin()
    worker.post("/visit/capture")
    kiosk.database.scrub()
    kiosk.database.path.unlink()
    kiosk.database.found_damaged("gone")
    kiosk.housekeeper.do_round()
    kiosk.store.add(other := a_record(), None)
    assert other.id == 1 and "NOT SAVED" in worker.answer().text
    assert stored(kiosk) == [other]


def test_a_power_cut_at_any_step_of_setting_aside_loses_nothing(folder, sound, tmp_path, monkeypatch):
    with closing(sqlite3.connect(folder / "kiosk.sqlite")) as other:
        other.executescript(
            "UPDATE state SET value = 'noise' WHERE name = 'settings'; UPDATE records SET operator = 'x'"
        )
        folder = shutil.copytree(folder, tmp_path / "killed")  # with both changes still in SQLite's log
    cuts, fsync = [], os.fsync

    def copy_the_card(descriptor):
        fsync(descriptor)
        cuts.append(shutil.copytree(folder, tmp_path / f"cut{len(cuts)}"))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", copy_the_card)
        with kiosk_database(folder):
            pass
    assert len(cuts) > 5
    for cut in cuts:
        with staged_kiosk(cut) as kiosk:
            assert [(one.uid, one.operator) for one in stored(kiosk)] == [(one.uid, "x") for one in sound[1]]
        assert len(set_aside_copies(cut)) == 1 and photos(cut / "photos") == photos(sound[0])


def test_an_old_copy_of_the_database_brings_back_nobody_who_was_erased(folder, sound):
    with staged_kiosk(folder) as kiosk:
        kiosk.erase([kiosk.store.get(1)], "test", "")
    shutil.copy(sound[0] / "kiosk.sqlite", folder)
    with staged_kiosk(folder) as kiosk:
        assert stored(kiosk) == sound[1][1:]


def test_damaged_keys_and_lists_are_made_again(folder):
    ensure_certificate(folder, ())
    before = fingerprint(folder)
    for name in ("tls.pem", "cookie.key", "erased.txt"):
        (folder / name).write_bytes(bytes(32))
    with staged_kiosk(folder) as kiosk:
        assert Visitor(create_app(kiosk), "viewer").get("/records").status_code == 200
        assert kiosk.store.erased_after(0)[0].encode() in (folder / "erased.txt").read_bytes()
    ensure_certificate(folder, ())
    assert fingerprint(folder) != before and any((folder / "cookie.key").read_bytes())
    assert [path.read_bytes() for path in folder.glob("tls.pem.*.damaged")] == [bytes(32)]
