"""The summary before training, and labels of the user's own."""

import pytest
from click.testing import CliRunner

from lesionscope_host.cli import program
from lesionscope_host.datasets.labels import DataError
from lesionscope_host.datasets.loading import load
from lesionscope_host.datasets.taxonomy import classes_to_learn, needs_referral


def inspect(folder, *options, status=0):
    result = CliRunner().invoke(
        program, ["inspect", str(folder), "--site", "skin", *options], catch_exceptions=False
    )
    assert result.exit_code == status, result.output
    return result.output


def section(output, title):
    return next(part for part in output.split("\n\n") if part.startswith(title))


def test_the_summary_names_every_kind_of_problem(tmp_path, photo, mask):
    for name in ("good", "blank", "unlisted", "no_mask", "odd_mask"):
        photo(tmp_path / f"{name}.png")
    mask(tmp_path / "masks/tall.png", (96, 128))
    (tmp_path / "cut.jpg").write_bytes(photo(tmp_path / "cut.jpg").read_bytes()[:2000])
    (tmp_path / "labels.csv").write_text(
        "image,label,mask\ngood.png,melanoma\ngone.png,nevus\ncut.jpg,nevus\nblank.png,\n"
        "no_mask.png,nevus,lost.png\nodd_mask.png,nevus,masks/tall.png"
    )
    output = inspect(tmp_path)
    assert "photos 3, groups 3, masks 0" in output
    assert "line 3: there is no file gone.png" in section(output, "Missing photos")
    assert "cut.jpg: the image is cut short" in section(output, "Unreadable photos")
    assert all(
        name in section(output, "Photos with no label") for name in ("blank.png", "unlisted.png", "(2)")
    )
    assert all(text in section(output, "Missing or unusable masks") for text in ("lost.png", "96×128"))
    assert "melanoma: " in section(output, "Classes that are too small")


def test_a_long_list_is_cut_unless_all_is_asked_for(tmp_path, photo):
    photo(tmp_path / "a.png")
    rows = "".join(f"gone{number}.png,nevus\n" for number in range(15))
    (tmp_path / "labels.csv").write_text(f"image,label\na.png,nevus\n{rows}")
    assert "and 5 more" in inspect(tmp_path)
    assert "gone14.png" in inspect(tmp_path, "--all")


def test_a_file_name_cannot_drive_the_terminal(tmp_path, photo):
    photo(tmp_path / "nevus/a.png"), photo(tmp_path / "\x1b[2J.png")
    assert "\\x1b[2J.png" in inspect(tmp_path)


@pytest.fixture
def own_classes(tmp_path, photo):
    for label in ("Kaposi sarcoma", "benign", "nevus", "other"):
        photo(tmp_path / label / "a.png")
    return tmp_path


def test_referral_is_never_guessed(own_classes):
    error = inspect(own_classes, status=1)
    assert "'kaposi_sarcoma' (1), 'benign' (1)" in error and "--refer NAME" in error
    assert "'benign'" in inspect(own_classes, "--refer", "kaposi sarcoma", status=1)


def test_named_classes_are_learnt_beside_the_sites_own(own_classes):
    loaded = load([own_classes], "skin", refer=["Kaposi-Sarcoma"], no_refer=["BENIGN"])
    classes = classes_to_learn(loaded.samples, "skin", loaded.refer)
    assert classes == ("nevus", "benign", "kaposi_sarcoma")
    assert [needs_referral(name, classes, loaded.refer) for name in classes] == [False, False, True]
    assert "other: if it is a diagnosis" in loaded.summary


@pytest.mark.parametrize("name", ["other", "other_diagnosis"])
def test_other_is_a_diagnosis_once_it_is_named(own_classes, name):
    loaded = load([own_classes], "skin", refer=["kaposi_sarcoma", name], no_refer=["benign"])
    assert needs_referral(loaded.samples[-1].label, (), loaded.refer) is True


@pytest.mark.parametrize("options", [("--no-refer", "MEL"), ("--refer", "benign", "--no-refer", "benign")])
def test_a_class_that_needs_referral_cannot_be_cleared(own_classes, options):
    assert "cannot be named with --no-refer" in inspect(own_classes, *options, status=1)


def test_not_melanoma_settles_referral_only_for_a_bundle_that_looks_for_nothing_else():
    assert needs_referral("not_melanoma", ("melanoma", "nevus", "basal_cell_carcinoma")) is None
    assert needs_referral("not_melanoma", ("melanoma", "not_melanoma")) is False
    assert needs_referral("basal_cell_carcinoma", ("melanoma", "not_melanoma")) is True


def test_training_needs_both_kinds(tmp_path, photo):
    photo(tmp_path / "melanoma/a.png"), photo(tmp_path / "other_malignant/a.png")
    with pytest.raises(DataError, match="must include both"):
        classes_to_learn(load([tmp_path], "skin").samples, "skin")


def test_an_empty_folder_gets_advice(tmp_path):
    assert "holds no labels.csv" in inspect(tmp_path, status=1)
