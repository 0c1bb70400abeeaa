"""`backup` and `restore`, as they are typed."""

import os
import shutil
import threading
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest
from click.testing import CliRunner
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from kiosk_support.clients import Visitor
from kiosk_support.kiosks import PASSWORD, a_cleared_record, a_record, add_staff, staged_kiosk, stored
from lesionscope.cli import main
from lesionscope.models.installed import Installed
from lesionscope.records.backups import archive
from lesionscope.records.photos import PhotoFiles
from lesionscope.web.app import create_app
from lesionscope.web.certificate import ensure_certificate, fingerprint

PASSPHRASE = "señal de prueba"
FORMAT_1 = Path(__file__).parents[1] / "reliability/format1"


@pytest.fixture(autouse=True)
def quick_keys(request, monkeypatch):
    if "real_key" not in request.node.name:
        monkeypatch.setattr(archive, "Scrypt", lambda salt, **cost: Scrypt(salt, **cost | {"n": 2}))


@pytest.fixture
def file(tmp_path):
    return tmp_path / "kiosk.backup"


@pytest.fixture
def run(file):
    def run(command, folder, *options, status=0, passphrase=PASSPHRASE, file=file):
        words = [command, file, "--passphrase-stdin", "--data-dir", folder, *options]
        result = CliRunner().invoke(main, list(map(str, words)), passphrase + "\n", catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return run


@pytest.fixture
def old(tmp_path, run):
    """A kiosk with Ana's two records, Ben's, and one without a photo, which has just been backed up."""
    with staged_kiosk(tmp_path / "old") as kiosk:
        add_staff(kiosk)
        kiosk.accounts.add_token("laptop", "viewer")
        kiosk.change_settings(clinic_name="Riverside")
        for code in ("ANA-SECRET", "BEN-SECRET", "ana-secret"):
            add(kiosk, code)
        kiosk.store.add(a_record(visit="v", source="none"), None)
        kiosk.audit.write("viewer", "", "viewed", "1")
        assert "4 records, 3 photos" in run("backup", kiosk.database.folder)
    return tmp_path / "old"


def add(kiosk, code):
    record = a_record(person_code=code, visit=os.urandom(4).hex())
    kiosk.store.add(record, b"photo of " + record.uid.encode())
    return record


def everything(folder):
    with staged_kiosk(folder) as kiosk:
        kiosk.database.vault.unlock_with_any(PASSWORD)  # if a supervisor has signed in
        return [(replace(record, revision=0), kiosk.store.photo(record)) for record in stored(kiosk)]


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def codes(folder):
    return [(record.id, record.person_code[:3]) for record, _ in everything(folder)]


def test_a_blank_card_gets_everything_back_under_a_real_key(tmp_path, run, file):
    old, new = shutil.copytree(FORMAT_1 / "data", tmp_path / "old"), tmp_path / "new"
    ensure_certificate(old, ())
    run("backup", old)
    assert file.stat().st_mode & 0o077 == 0
    assert not any(text in file.read_bytes() for text in (b"JFIF", b"melanoma", b"PRIVATE KEY", b"photos/"))
    report = run("restore", new, "--erased", old / "erased.txt", passphrase="sen\u0303al de prueba")
    assert "Records restored: 7" in report and "is back" not in report
    assert everything(new) == everything(old) and fingerprint(new) == fingerprint(old)
    assert Installed(new).versions("skin") == Installed(old).versions("skin") != []
    assert names(new / "models") == names(old / "models")
    assert [path for path in new.rglob("*") if path.stat().st_mode & 0o077] == []
    with staged_kiosk(old) as before, staged_kiosk(new) as after:
        assert after.settings == before.settings and after.store.erased_after(0) == before.store.erased_after(
            0
        )
        assert after.audit.latest(999)[1:] == before.audit.latest(999)[1:]
        assert after.accounts.all("tokens") == before.accounts.all("tokens")
        assert after.store.revision > before.store.revision  # so that a program's cursor misses nothing
        assert Visitor(create_app(after), "supervisor").get("/records/2").status_code == 200
        assert add(after, "next").id == 9


def test_a_backup_of_format_1_opens_under_its_real_key(tmp_path, run):
    new = tmp_path / "new"
    run("restore", new, "--without-erased-list", file=FORMAT_1.with_name("format1.backup"))
    assert codes(new) == [(1, "ANA"), (2, "BEN"), (3, "ana"), (4, "")]
    assert all(photo == b"photo of " + record.uid.encode() for record, photo in everything(new)[:3])


def test_on_the_same_running_kiosk_nothing_later_is_undone(old, run):
    with staged_kiosk(old) as kiosk:
        kiosk.erase(kiosk.store.of_person(kiosk.store.get(1)), "test", "", whole_person=True)
        kiosk.store.update(2, diagnosis="melanoma")
        add(kiosk, "CARLA")
        kiosk.accounts.remove("tokens", "laptop")
        kiosk.accounts.set_password("viewer", "a new password")
        kiosk.change_settings(clinic_name="Hilltop")
        before = stored(kiosk)
        next(old.glob(f"photos/*/{before[0].uid}.jpg")).unlink()

        report = run("restore", old)
        kiosk.housekeeper.do_round()
        assert (
            stored(kiosk) == before and kiosk.store.photo(before[0]) == b"photo of " + before[0].uid.encode()
        )
        assert kiosk.settings.clinic_name == "Hilltop" and kiosk.accounts.all("tokens") == []
        assert kiosk.accounts.check_password("viewer", "a new password")
    for line in (
        "and left out: 2",
        "as they are here: 1",
        "photos put back: 1",
        "Settings: kept",
        ": laptop",
    ):
        assert line in report
    assert not any(b"ana-secret" in path.read_bytes().lower() for path in old.rglob("*") if path.is_file())


@pytest.mark.parametrize("running", [False, True])
def test_after_damage_the_erased_stay_erased_though_the_database_forgot_them(old, run, running):
    with staged_kiosk(old) as kiosk:
        kiosk.erase([kiosk.store.get(2)], "test", "")
    (old / "kiosk.sqlite").write_bytes(b"worn out" * 999)
    if running:
        with staged_kiosk(old) as kiosk:
            run("restore", old)
            kiosk.housekeeper.do_round()
            assert kiosk.settings.clinic_name == "Riverside" and add(kiosk, "new").id == 5
    else:
        run("restore", old)
    assert codes(old)[:3] == [(1, "ANA"), (3, "ana"), (4, "")]
    assert (old / "damaged/1/kiosk.sqlite").read_bytes() == b"worn out" * 999


def test_a_person_who_was_erased_while_some_of_their_records_were_lost_stays_erased(old, run):
    with staged_kiosk(old) as kiosk:
        kiosk.database.query("DELETE FROM records WHERE id IN (1, 2)")
        Visitor(create_app(kiosk), "supervisor").post("/records/3/erase", what="person")
    run("restore", old)
    assert codes(old) == [(2, "BEN"), (4, "")]


def test_details_that_damage_took_are_put_back(old, run):
    before = everything(old)
    with staged_kiosk(old) as kiosk:
        kiosk.database.query("UPDATE details SET json = 'noise' WHERE id = 2")
        assert Visitor(create_app(kiosk), "viewer").get("/records/2").status_code == 507
        kiosk.housekeeper.do_round()
        assert not kiosk.store.get(2).was_assessed
    assert "details put back: 1" in run("restore", old) and everything(old) == before


def test_a_blank_card_needs_a_list_of_the_erased_or_to_be_told_that_there_is_none(old, tmp_path, run):
    with staged_kiosk(old) as kiosk:
        kiosk.erase([kiosk.store.get(2)], "test", "")
    with staged_kiosk(other := tmp_path / "other"):
        pass
    new = tmp_path / "new"
    assert "cannot know who was erased" in run("restore", new, status=1)
    assert "not the list of the card" in run("restore", new, "--erased", other / "erased.txt", status=1)
    assert not new.exists()
    (copy := tmp_path / "copy.txt").write_text((old / "erased.txt").read_text(), "utf-8-sig", newline="\r\n")
    run("restore", new, "--erased", copy)
    assert codes(new) == [(1, "ANA"), (3, "ana"), (4, "")]
    assert "is back. Erase them again" in run("restore", other, "--without-erased-list")
    assert len(codes(other)) == 4


def test_a_newer_backup_tells_of_erasures_in_either_order(old, tmp_path, run, file):
    with staged_kiosk(old) as kiosk:
        kiosk.erase([kiosk.store.get(2)], "test", "")
    run("backup", old, file=(newer := tmp_path / "newer"))
    for name, order in {"a": (file, newer), "b": (newer, file)}.items():
        for one in order:
            run("restore", tmp_path / name, "--without-erased-list", file=one)
        assert everything(tmp_path / name) == everything(old)


def test_records_made_on_a_new_card_are_kept_and_follow_the_backups(old, tmp_path, run):
    restore = partial(run, "restore", new := tmp_path / "new", "--erased", old / "erased.txt")
    with staged_kiosk(new) as kiosk:
        made = add(kiosk, "ANA-SECRET")
        kiosk.audit.write("someone", "", "viewed", "1")
        assert "stop the kiosk" in restore(status=1) and stored(kiosk) == [made]
    assert "now have higher numbers: 1 (+4)" in restore()
    assert everything(new) == [
        *everything(old),
        (replace(made, id=5, revision=0), b"photo of " + made.uid.encode()),
    ]
    assert "Records restored: 0" in restore() and len(codes(new)) == 5
    with staged_kiosk(new) as kiosk:
        assert [entry["who"] for entry in kiosk.audit.latest(99)[::-1]][:3] == [
            "viewer",
            "someone",
            "(command line)",
        ]
        assert add(kiosk, "next").id == 6


def test_restored_records_keep_their_age_for_retention(tmp_path, run):
    with staged_kiosk(old := tmp_path / "old") as kiosk:
        for day in (100, 390):
            kiosk.database.set_state("kiosk_day", day)
            kiosk.store.add(a_cleared_record(taken_at="2001-01-01T00:00:00+00:00"), b"photo")
    run("backup", old)
    run("restore", new := tmp_path / "new", "--without-erased-list")
    with staged_kiosk(new) as kiosk:
        kiosk.change_settings(retention_days=30)
        kiosk.housekeeper.do_round()
        assert [record.id for record in stored(kiosk)] == [2]


def test_a_restore_that_is_cut_off_is_finished_by_running_it_again(old, tmp_path, run, monkeypatch):
    new, cuts, fsync, expected = tmp_path / "new", [], os.fsync, everything(old)

    def copy_the_card(descriptor):
        fsync(descriptor)
        cuts.append(shutil.copytree(new, tmp_path / f"cut{len(cuts)}"))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", copy_the_card)
        run("restore", new, "--without-erased-list")
    assert len(cuts) > 10
    for cut in cuts:
        assert all(pair in expected for pair in everything(cut))
        run("restore", cut, "--without-erased-list")
        assert everything(cut) == expected


def test_a_backup_is_consistent_while_people_are_added_and_erased(old, tmp_path, run, monkeypatch):
    read, during = PhotoFiles.read, tmp_path / "during"
    with staged_kiosk(old) as kiosk:

        def read_during_work(photos, uid):
            if kiosk.store.get(2):
                work = threading.Thread(
                    target=lambda: (kiosk.erase([kiosk.store.get(2)], "", ""), add(kiosk, "new"))
                )
                work.start()
                work.join()
            return read(photos, uid)

        with monkeypatch.context() as patch:
            patch.setattr(PhotoFiles, "read", read_during_work)
            run("backup", old, file=during)
    run("restore", new := tmp_path / "new", "--without-erased-list", file=during)
    assert everything(new) == everything(old)[:3]


def test_a_backup_that_is_wrong_in_any_way_changes_nothing(old, tmp_path, run, file):
    next(old.glob("photos/??/*.jpg")).write_bytes(bytes(100_000))  # several of the cipher's chunks
    file.unlink()
    run("backup", old)
    good, new = file.read_bytes(), tmp_path / "new"
    assert "is whole: 4 records" in run("restore", new, "--check")
    assert "wrong passphrase" in run("restore", new, status=1, passphrase="another passphrase")
    places = (0, 19, 30, 60, 200, len(good) // 2, len(good) - 1)
    for bad in (
        *(good[:place] + bytes([good[place] ^ 1]) + good[place + 1 :] for place in places),
        *(good[:place] for place in (*places, 37 + 56 + 16_400)),  # the last ends where a chunk does
        good + b"\0",
    ):
        file.write_bytes(bad)
        assert run("restore", new, "--without-erased-list", status=1).count("\n") == 1
    assert not new.exists()


def test_backup_refuses_what_would_lose_or_expose_something(old, tmp_path, run, file):
    before, other = file.read_bytes(), tmp_path / "other"
    assert "replaces nothing" in run("backup", old, status=1) and file.read_bytes() == before
    assert "at least 12" in run("backup", old, status=1, passphrase="short", file=other)
    assert "no kiosk keeps" in run("backup", tmp_path / "typo", status=1, file=other)
    assert "no such file" in run("backup", old, status=1, file=tmp_path / "no stick" / "x")
    assert names(tmp_path) == [file.name, "old"]
    next(old.glob("photos/??/*.jpg")).unlink()
    assert "lacks the photos of these records" in run("backup", old, status=1, file=other)
    assert "without a photo, which the backup lacks: 1" in run(
        "restore", tmp_path / "new", "--without-erased-list", file=other
    )


def test_a_card_with_accounts_takes_only_those_that_are_named(old, tmp_path, run):
    with staged_kiosk(new := tmp_path / "new") as kiosk:
        kiosk.accounts.add_token("own", "viewer")
        kiosk.change_settings(clinic_name="Hilltop")
    assert "no account named 'nobody'" in run(
        "restore", new, "--without-erased-list", "--account", "nobody", status=1
    )
    run("restore", new, "--without-erased-list", "--account", "Viewer", "--settings")
    with staged_kiosk(new) as kiosk:
        assert [user.name for user in kiosk.accounts.all("users")] == ["viewer"]
        assert kiosk.settings.clinic_name == "Riverside"
