import os
import shutil
import sqlite3

import pytest

from kiosk_support.kiosks import a_record
from lesionscope.records import connections
from lesionscope.records.database import Database, StorageError
from lesionscope.records.filters import Filters
from lesionscope.records.schema import MIGRATIONS
from lesionscope.records.store import Store


def files(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def add(store, **changes):
    store.add(record := a_record(**changes), b"photo of " + record.uid.encode())
    return record


def test_a_record_comes_back_whole_from_private_files(store, database):
    record = add(store, person_code="Ñ-1", answers={"grows": "unknown"}, diameter_mm=4.5, urgent=True)
    reopened = Store(Database(database.folder))
    assert reopened.get(record.id) == record
    assert reopened.photo(record) == b"photo of " + record.uid.encode()
    assert [
        path for path in (database.folder, *database.folder.rglob("*")) if path.stat().st_mode & 0o077
    ] == []


def test_a_later_release_migrates_and_an_earlier_one_refuses(store, database, monkeypatch):
    record = add(store)
    later = (*MIGRATIONS, "ALTER TABLE records ADD COLUMN extra")
    monkeypatch.setattr(connections, "MIGRATIONS", (*later, "CREATE TABLE half (x); FAIL HERE"))
    with pytest.raises(StorageError):
        Database(database.folder)
    assert database.query("PRAGMA user_version")[0][0] == len(later)
    assert database.query("SELECT * FROM sqlite_schema WHERE name = 'half'") == []
    monkeypatch.setattr(connections, "MIGRATIONS", later)
    assert Store(Database(database.folder)).get(record.id) == record
    monkeypatch.undo()
    with pytest.raises(StorageError, match="newer lesionscope"):
        Database(database.folder)


def test_a_damaged_database_is_named_and_left_as_it_is(tmp_path):
    (tmp_path / "kiosk.sqlite").write_bytes(damaged := b"not a database" * 100)
    with pytest.raises(StorageError, match=r"kiosk\.sqlite: file is not a database"):
        Database(tmp_path)
    assert (tmp_path / "kiosk.sqlite").read_bytes() == damaged


def test_erasure_leaves_no_trace_in_any_file(store, database):
    kept = add(store, person_code="KEPT", visit="other")
    erased = [add(store, person_code=code, visit=code) for code in ("ZEBRA-9", "zebra-9")]
    store.update(erased[0].id, note="a secret " * 900)
    store.erase(store.of_person(erased[0]))
    everything = b"".join(path.read_bytes() for path in files(database.folder)).lower()
    assert b"zebra" not in everything and b"a secret" not in everything
    assert everything.count(b"photo of") == 1 and store.get(kept.id) == kept
    assert sorted(store.erased_after(0)) == sorted(record.uid for record in erased)
    assert add(store).id == 4  # numbers are never used again


def test_people_without_a_code_are_not_one_person(store):
    records = [add(store, visit=visit) for visit in ("a", "a", "b")]
    assert [record.id for record in store.of_person(records[0])] == [2, 1]


def test_a_power_cut_at_any_sync_leaves_records_and_photos_in_step(store, database, tmp_path, monkeypatch):
    cuts, fsync = [], os.fsync

    def copy_the_card(descriptor):
        fsync(descriptor)
        cuts.append(shutil.copytree(database.folder, tmp_path / f"cut{len(cuts)}"))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", copy_the_card)
        store.erase([add(store)])
    counts = []
    for cut in cuts:
        survivor = Store(Database(cut))
        survivor.settle_photos()
        records = list(survivor.records(Filters()))
        assert [path.stem for path in files(cut / "photos")] == [record.uid for record in records]
        assert files(cut / "photos" / "pending") == []
        counts.append(len(records))
    assert counts[0] == 0 and 1 in counts and counts[-1] == 0


def test_a_record_that_cannot_be_written_leaves_no_photo(store, database):
    with sqlite3.connect(database.path) as other:
        other.execute(
            "CREATE TRIGGER full BEFORE INSERT ON details BEGIN SELECT RAISE(FAIL, 'disk full'); END"
        )
    with pytest.raises(StorageError, match="disk full"):
        add(store)
    assert files(database.folder / "photos") == store.summaries(Filters(), 9) == []


@pytest.mark.parametrize(
    ("filters", "ids"),
    [
        ({}, [3, 2, 1]),
        ({"q": "JOSÉ"}, [1]),
        ({"q": "%"}, [2]),
        ({"q": "' OR 1=1 --"}, []),
        ({"site": "tongue"}, [3]),
        ({"outcome": "refer", "referral_status": "waiting"}, [3, 1]),
        ({"confirmed": True}, [2]),
        ({"confirmed": False, "before": 3}, [1]),
        ({"since": "2027-01-02", "until": "2027-01-02"}, [2]),
        ({"changed_after": 4}, [3]),
    ],
)
def test_filters_and_order_by_sequence_whatever_the_clock_said(store, filters, ids):
    add(store, person_code="jose\u0301", taken_at="2027-01-03T00:00:00+01:00")
    add(store, note="50% larger", outcome="retake", diagnosis="nevus", taken_at="2027-01-02T23:59:59+01:00")
    add(store, site="tongue", taken_at="1970-01-01T00:00:00+00:00")
    assert [record.id for record in store.summaries(Filters(**filters), 10)] == ids


def test_a_referrals_status_goes_to_all_photos_of_that_spot_only(store):
    records = [add(store, visit="v", spot=spot) for spot in (1, 1, 2)]
    store.review(records[0], {"referral_status": "attended", "diagnosis": "melanoma"}, "test")
    reviewed = [(record.referral_status, record.diagnosis) for record in store.summaries(Filters(), 9)]
    assert reviewed[::-1] == [("attended", "melanoma"), ("attended", ""), ("waiting", "")]
