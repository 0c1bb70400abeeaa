"""Class folders, a kiosk's export, and folders that hold several data sets."""

import subprocess
import sys
import zipfile
from contextlib import closing

import pytest

from kiosk_support import wait_until
from kiosk_support.kiosks import a_record
from lesionscope.records.database import Database
from lesionscope.records.export import zip_export
from lesionscope.records.filters import Filters
from lesionscope.records.store import Store
from lesionscope_host.datasets import exports
from lesionscope_host.datasets.labels import DataError
from lesionscope_host.datasets.loading import load


def test_one_folder_for_each_class(tmp_path, photo, mask):
    for name in ("Melanoma/1.JPG", "Melanoma/arm_lesion.jpg", "Basal cell carcinoma/1.png", "nv/2.png"):
        photo(tmp_path / name)
    masks = [mask(tmp_path / "masks/Melanoma/1.png"), mask(tmp_path / "nv/2_mask.png")]
    (tmp_path / "nv/._2.png").write_bytes(b"a Mac's resource fork")
    (tmp_path / "nv/Thumbs.db").touch()
    (tmp_path / "nv/loop").symlink_to(tmp_path)
    (tmp_path / "costs.csv").write_bytes("é".encode("cp1252"))
    loaded = load([tmp_path], "skin")
    assert [(s.label, s.mask) for s in loaded.samples] == [
        ("basal_cell_carcinoma", None),
        ("melanoma", masks[0]),
        ("melanoma", None),
        ("nevus", masks[1]),
    ]
    assert not loaded.left_out


@pytest.mark.parametrize(
    "pattern", ["{split}/{label}/1.png", "{label}/{split}/1.png", "x/{split}/{label}/1.png"]
)
def test_folders_named_after_splits(tmp_path, photo, pattern):
    for split in ("Training", "valid", "test"):
        for label in ("nevus", "melanoma"):
            photo(tmp_path / pattern.format(split=split, label=label))
    found = sorted((sample.split, sample.label) for sample in load([tmp_path], "skin").samples)
    assert found == [(split, label) for split in ("test", "train", "val") for label in ("melanoma", "nevus")]


def test_a_persons_folder_is_one_group_across_classes(tmp_path, photo):
    for name in ("melanoma/P1/a.png", "melanoma/P1/b.png", "nevus/p1/a.png", "nevus/p2/a.png"):
        photo(tmp_path / "set" / name)
    assert [s.group for s in load([tmp_path / "set"], "skin").samples] == ["set/p1"] * 3 + ["set/p2"]


def test_tables_in_train_and_test_folders_share_their_groups(tmp_path, photo):
    for split, people in {"train": "ab", "test": "b"}.items():
        rows = [f"{photo(tmp_path / split / f'{person}.png').name},nevus,{person}" for person in people]
        (tmp_path / split / "labels.csv").write_text("\n".join(["image,label,group", *rows]))
    assert [s.split for s in load([tmp_path], "skin").samples if s.image.name == "b.png"] == ["test"]


def test_a_folder_of_data_sets_gives_only_the_sites_own(tmp_path, photo):
    for name in ("north/skin", "south/skin", "north/dermoscopy", "ham10000"):
        photo(tmp_path / name / "images/a.png")
        (tmp_path / name / "labels.csv").write_text("image,label\nimages/a.png,nevus")
    photo(tmp_path / "loose/a.png")
    (tmp_path / "north/active-skin.zip").touch()
    loaded = load([tmp_path, tmp_path / "north/skin"], "skin")
    assert [sample.dataset for sample in loaded.samples] == ["north-skin", "south-skin"]
    assert "ham10000: for the dermoscopy site" in loaded.summary
    assert "loose: no label table" in loaded.summary
    with pytest.raises(DataError, match="no data set for the tongue site"):
        load([tmp_path], "tongue")
    with pytest.raises(DataError, match="holds dermoscopy photos, not skin"):
        load([tmp_path / "north/dermoscopy"], "skin")


def test_data_sets_of_one_name_stay_apart(tmp_path, photo):
    folders = [photo(tmp_path / clinic / "data/nevus/1.png").parents[1] for clinic in "ab"]
    assert [sample.group for sample in load(folders, "skin").samples] == [
        "data/nevus/1.png",
        "data (2)/nevus/1.png",
    ]


@pytest.fixture
def export(tmp_path, photo):
    records = [
        a_record(diagnosis="other_malignant", person_code="A1", answers={"child": "yes"}),
        a_record(diagnosis="benign_keratosis", person_code="a1"),
        a_record(),
        a_record(site="tongue", diagnosis="abnormal"),
    ]
    with closing(Database(tmp_path / "kiosk")) as database:
        store = Store(database)
        for record in records:
            store.add(record, photo(tmp_path / "taken.jpg").read_bytes())
        (tmp_path / "export.zip").write_bytes(b"".join(zip_export(store, Filters(), tmp_path)))
    return tmp_path / "export.zip"


@pytest.mark.parametrize("form", ["zip", "folder", "folder/skin"])
def test_a_kiosks_export(export, tmp_path, form):
    with zipfile.ZipFile(export) as archive:
        archive.extractall(tmp_path / "folder")
    loaded = load([export if form == "zip" else tmp_path / form], "skin")
    benign, malignant = loaded.samples
    assert (benign.label, malignant.label) == ("benign_keratosis", "other_malignant")
    assert malignant.label in loaded.refer and benign.label not in loaded.refer
    assert benign.group == malignant.group
    assert malignant.columns == {"region": "arm", "child": "yes"}
    assert "Photos with no label, left out (1)" in loaded.summary


def test_an_export_without_the_site_or_from_a_newer_kiosk_is_refused(export, tmp_path):
    with pytest.raises(DataError, match=r"export\.zip: holds no data set for the dermoscopy site"):
        load([export], "dermoscopy")
    with zipfile.ZipFile(export) as archive:
        archive.extractall(tmp_path / "folder")
    (tmp_path / "folder/export.json").write_text('{"format": 99}')
    with pytest.raises(DataError, match="newer than this program"):
        load([tmp_path / "folder"], "skin")


def test_unpacked_photos_are_private_and_gone_at_exit(export, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    code = (
        "import sys, pathlib; from lesionscope_host.datasets.exports import unpack;"
        "print(oct(unpack(pathlib.Path(sys.argv[1]), 'skin').parent.stat().st_mode))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, export], text=True).strip().endswith("700")
    assert not list(scratch.iterdir())
    killed = subprocess.run([sys.executable, "-c", f"{code}; import os; os.kill(os.getpid(), 9)", export])
    assert killed.returncode == -9
    wait_until(lambda: not list(scratch.iterdir()))


def test_a_zip_of_class_folders(tmp_path, photo):
    with zipfile.ZipFile(tmp_path / "set.zip", "w") as archive:
        for label in ("wart", "ulcer"):
            archive.write(photo(tmp_path / "a.png"), f"My photos/{label}/a.png")
    samples = load([tmp_path / "set.zip"], "skin", refer=["ulcer"], no_refer=["wart"]).samples
    assert [sample.label for sample in samples] == ["ulcer", "wart"]


@pytest.mark.parametrize("name", ["../a.png", "/a.png", "x\\..\\..\\a.png", "C:\\a.png"])
def test_a_zip_with_a_path_outside_itself_is_refused(tmp_path, name):
    with zipfile.ZipFile(tmp_path / "set.zip", "w") as archive:
        archive.writestr(name, b"")
    with pytest.raises(DataError, match="outside itself"):
        load([tmp_path / "set.zip"], "skin")


def test_an_oversized_or_cut_short_zip_is_refused(export, monkeypatch):
    monkeypatch.setattr(exports, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(DataError, match="over the limit"):
        load([export], "skin")
    export.write_bytes(export.read_bytes()[:-100])
    with pytest.raises(DataError, match="cut short"):
        load([export], "skin")
