"""labels.csv as people and spreadsheets save it."""

import csv
import io
import re

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from lesionscope_host.datasets import tables
from lesionscope_host.datasets.labels import DataError, read_datasets
from lesionscope_host.datasets.loading import load

CLEAN = """image,label,group,split,mask,age
images/a.png,melanoma,p1,train,masks/a.png,45.5
images/é b.png,basal_cell_carcinoma,p1,train,,
images/c.png,nevus,p2,val,,7
images/d.png,nevus,p3,test,,
"""
EXPECTED = [
    ("a.png", "melanoma", "clinic/p1", "train", "masks", "45.5"),
    ("é b.png", "basal_cell_carcinoma", "clinic/p1", "train", None, None),
    ("c.png", "nevus", "clinic/p2", "val", None, "7"),
    ("d.png", "nevus", "clinic/p3", "test", None, None),
]


@pytest.fixture
def folder(tmp_path, photo, mask):
    for name in ("a", "é b", "c", "d"):
        photo(tmp_path / "clinic/images" / f"{name}.png")
    mask(tmp_path / "clinic/masks/a.png")
    return tmp_path / "clinic"


def read(folder, text, name="labels.csv"):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return [
        (s.image.name, s.label, s.group, s.split, s.mask and s.mask.parent.name, s.columns.get("age"))
        for s in load([folder], "skin").samples
    ]


SAVED = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace("45.5", "45,5"),
    "numbers spelled out": CLEAN.replace("45.5", "4.55E+01").replace(",7", ",7.00"),
    "tabs": CLEAN.replace(",", "\t"),
    "byte-order mark": "\ufeff" + CLEAN,
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "upper case": CLEAN.upper(),
    "title case": CLEAN.title(),
    "blank rows": CLEAN.replace("\n", "\n\n,,,,,\n"),
    "title row": 'Photos, with "label" and image,,,\n\n' + CLEAN,
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "backslashes": CLEAN.replace("/", "\\"),
    "another computer's paths": CLEAN.replace("images/", "C:\\Data\\Images\\").replace(
        "masks/", "C:\\Data\\masks\\"
    ),
    "a network share": CLEAN.replace("images/", "\\\\server\\clinic\\images\\"),
    "names alone": CLEAN.replace("images/", ""),
    "no extensions": CLEAN.replace("images/", "").replace(".png", ""),
    "decomposed accents": CLEAN.replace("é", "e\u0301"),
    "spaces": CLEAN.replace(",", " ,\u00a0").replace("basal_cell_", "Basal-cell "),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "pasted twice": CLEAN + CLEAN,
    "other headings": CLEAN.replace("image,label,group", "File name,Diagnosis,Patient ID"),
    "headings run together": CLEAN.replace("image,label,group", "ImagePath,dx,subject.id"),
    "a split under another heading": CLEAN.replace("split", "partition"),
    "ages in words": CLEAN.replace("45.5", "45.5 years").replace(",7", ",84 months"),
    "full stops": CLEAN.replace("melanoma", "Melanoma."),
    "short codes": CLEAN.replace("melanoma", "MEL").replace(",val,", ",Validation,"),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_saved_another_way_gives_the_same_data(folder, way):
    assert read(folder, SAVED[way]) == EXPECTED


def test_the_table_may_be_named_in_another_case(folder):
    assert read(folder, CLEAN, "Labels.CSV") == EXPECTED


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=30)
@given(
    separator=st.sampled_from(",;\t|"),
    order=st.permutations(range(7)),
    quoting=st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
    note=st.text(' ,;"\n\t|=aé', max_size=12),
)
def test_column_order_quoting_and_a_free_text_column_change_nothing(folder, separator, order, quoting, note):
    rows = [[*line.split(","), note if number else "note"] for number, line in enumerate(CLEAN.splitlines())]
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows([row[i] for i in order] for row in rows)
    assert read(folder, text.getvalue()) == EXPECTED


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)
@given(
    place=st.integers(0, len(CLEAN)),
    cut=st.integers(0, 3),
    typed=st.text(',;"\n\r\t\0/\\.~ -_0eé\ufeff', max_size=3) | st.text(max_size=3),
)
def test_a_slip_anywhere_is_named_or_gives_no_photo_anothers_label(folder, place, cut, typed):
    (folder / "labels.csv").write_bytes((CLEAN[:place] + typed + CLEAN[place + cut :]).encode())
    try:
        samples = load([folder], "skin").samples
    except DataError as error:
        assert re.search(r"labels\.csv|label", str(error))
    else:
        assert {(s.image.name, s.label) for s in samples} <= {row[:2] for row in EXPECTED}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.encode("cp1252"), "save it as 'CSV UTF-8'"),
        (CLEAN.encode("utf-16"), "save it as 'CSV UTF-8'"),
        ("", "it is empty"),
        (CLEAN.partition("\n")[2], "no image column"),
        (CLEAN.partition("\n")[0], "lists no labelled photos"),
        (CLEAN.replace("age", "Label").replace("imLabel", "image"), "two columns named label"),
        (CLEAN.replace("45.5", "45,5"), "line 2: more cells"),
        (CLEAN.replace("45.5", '"45.5'), "line 2: a quotation mark"),
        (CLEAN.replace(",val,", ",tran,"), "line 4: the split 'tran'"),
        (CLEAN + "images/a.png,nevus,p1,train\n", "'melanoma' .*line 2.* and as 'nevus' .*line 6"),
        (CLEAN.replace("images/", "elsewhere/"), "line 2: there is no file elsewhere/a.png"),
        ("image,label,risk,outcome,diagnosis\nimages/a.png,nevus,0.1,refer,melanoma", "a model's results"),
    ],
)
def test_a_table_that_cannot_be_trusted_names_the_cause(folder, text, message):
    with pytest.raises(DataError, match=message):
        read(folder, text)


def test_a_name_that_fits_two_files_is_refused(folder, photo):
    photo(folder / "later/c.png")
    with pytest.raises(DataError, match=r"c\.png could be images/c\.png or later/c\.png"):
        read(folder, "image,label\nc.png,nevus")


@pytest.mark.parametrize("typed", ["benign/c.png", "C:\\benign\\c.png", "images/c.jpg", "x" * 5000])
def test_a_missing_photo_is_never_replaced_by_its_namesake(folder, typed):
    assert [row[0] for row in read(folder, f"image,label\n{typed},nevus\nd.png,nevus")] == ["d.png"]


def test_a_missing_photo_is_never_replaced_by_its_mask(folder):
    (folder / "images/a.png").unlink()
    assert [row[0] for row in read(folder, "image,label\na.png,nevus\nd.png,nevus")] == ["d.png"]


def test_how_a_path_is_typed_does_not_change_its_group(folder):
    assert read(folder, "image,label\nimages/a.png,nevus") == read(
        folder, "image,label\nD:\\IMAGES\\A.PNG,nevus"
    )


def test_a_workbook_is_read_from_whichever_sheet_holds_the_labels(folder):
    book = openpyxl.Workbook()
    book.active.append(["Photos of the clinic"])
    sheet = book.create_sheet("Photos")
    for line in ["Diagnoses", "", *CLEAN.splitlines()]:
        sheet.append([None, *(float(cell) if cell[:1].isdigit() else cell for cell in line.split(","))])
    sheet.merge_cells("D4:D5")  # one person's two rows
    book.save(file := io.BytesIO())
    assert read(folder, file.getvalue(), "Labels.xlsx") == EXPECTED
    assert "sheet Photos: rows 4" in load([folder / "Labels.xlsx"], "skin").summary


def test_a_damaged_or_vast_workbook_is_refused(folder):
    with pytest.raises(DataError, match="not a workbook that can be read"):
        read(folder, b"PK", "labels.xlsx")
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "image"
    book.save(file := io.BytesIO())
    with pytest.raises(DataError, match="limit"):
        read(folder, file.getvalue(), "labels.xlsx")


def test_a_table_past_the_limit_is_refused(folder, monkeypatch):
    monkeypatch.setattr(tables, "MAX_TABLE_BYTES", 10)
    with pytest.raises(DataError, match="over the limit"):
        read(folder, CLEAN)


@pytest.mark.parametrize(("row", "message"), [("gone.png,nevus", "no file gone"), ("d.png,", "has no label")])
def test_the_strict_reader_allows_no_gaps(folder, row, message):
    (folder / "labels.csv").write_text(f"image,label\na.png,nevus\n{row}")
    with pytest.raises(DataError, match=message):
        read_datasets([folder])
