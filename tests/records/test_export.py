import csv
import io
import json
import tempfile
import zipfile
from pathlib import Path

from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from kiosk_support.kiosks import a_record
from lesionscope.records.export import csv_export, zip_export
from lesionscope.records.filters import Filters
from lesionscope.records.zip_stream import zip_stream


def unzipped(chunks):
    return zipfile.ZipFile(io.BytesIO(b"".join(chunks)))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text("=+-@;\t\r\n\",' aé1", max_size=12))
@example(" =1")
@example('a;"=1')
def test_no_cell_is_a_formula_whichever_separator_the_spreadsheet_expects(store, text):
    store.add(record := a_record(person_code=text, note=text), None)
    table = b"".join(csv_export(store, Filters(changed_after=record.revision - 1))).decode("utf-8-sig")
    for separator in ",;\t":
        cells = [
            cell for row in csv.reader(io.StringIO(table, newline=""), delimiter=separator) for cell in row
        ]
        assert not [cell for cell in cells if cell.lstrip().startswith(("=", "+", "-", "@"))]
    [row] = csv.DictReader(io.StringIO(table, newline=""))
    assert row["note"].replace("'", "") == text.replace("'", "")


@given(st.dictionaries(st.from_regex(r"[a-zñ]{1,8}\.(jpg|csv)", fullmatch=True), st.lists(st.binary())))
def test_a_streamed_zip_reads_back(members):
    archive = unzipped(zip_stream(members.items(), Path(tempfile.gettempdir())))
    assert {name: archive.read(name) for name in archive.namelist()} == {
        name: b"".join(chunks) for name, chunks in members.items()
    }


def test_a_zip_holds_more_members_than_the_classic_format(tmp_path):
    archive = unzipped(zip_stream(((f"{number}.jpg", [b"x"]) for number in range(66_000)), tmp_path))
    assert len(archive.namelist()) == 66_000 and archive.read("65999.jpg") == b"x"


def test_a_zip_is_a_data_set_of_the_confirmed_real_photos(store, tmp_path):
    confirmed = a_record(diagnosis="melanoma", note="=exact")
    for record in (confirmed, a_record(), a_record(diagnosis="nevus", source="practice")):
        store.add(record, record.uid.encode())
    store.add(a_record(source="none", diagnosis="nevus", result={"risk": None}), None)
    archive = unzipped(zip_export(store, Filters(), tmp_path))

    [row] = csv.DictReader(io.StringIO(archive.read("skin/labels.csv").decode()))
    assert (archive.read("skin/" + row["image"]), row["label"]) == (confirmed.uid.encode(), "melanoma")
    lines = archive.read("records.jsonl").splitlines()
    assert len(lines) == 4 and json.loads(lines[-1]) == vars(confirmed)
    assert sum(name.endswith(".jpg") for name in archive.namelist()) == 3


def test_an_export_spans_batches(store, database):
    with database.transaction():
        for _ in range(450):
            store.add(a_record(), None)
    rows = csv.DictReader(io.StringIO(b"".join(csv_export(store, Filters())).decode("utf-8-sig")))
    assert [int(row["id"]) for row in rows] == list(range(450, 0, -1))
