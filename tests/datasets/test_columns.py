"""Any table is read by its column names or by options, and two readings stop the command."""

import json

import pytest
from click.testing import CliRunner

from lesionscope_host.cli import program
from lesionscope_host.datasets.labels import DataError
from lesionscope_host.datasets.loading import load
from lesionscope_host.datasets.traits import read_trait

PHOTOS = ["a.jpg", "b.jpg", "c.jpg"]


def run(*arguments):
    return CliRunner().invoke(program, [*map(str, arguments), "--site", "skin"], catch_exceptions=False)


def read(folder, **columns):
    return [(s.image.name, s.label, s.group[5:]) for s in load([folder], "skin", columns=columns).samples]


def test_options_name_the_columns_of_any_table(data):
    table = "Studie 7\nFoto;Befund;Akte Nr.;Teil;Ort\na;MEL;7;test;x\nb;NV;7;test;x\nc;NV;8;train;y"
    folder = data({"Liste.csv": table}, [f"media/{name}" for name in PHOTOS])
    refusal = run("inspect", folder).output
    assert "(foto, befund, akte_nr., teil, ort); use --image-column and --label-column" in refusal
    assert "media" not in refusal
    options = ["--image-column", "Foto", "--label-column", "befund", "--split-column", "Teil"]
    output = run("inspect", folder, *options, "--group-column", "Akte Nr").output
    assert "photos 3, groups 2" in output and "columns not used: ort" in output
    assert "photo: foto; label: befund; group: akte_nr.; split: teil" in output
    assert (
        "no table has the column Akte; the columns are foto, "
        in run("inspect", folder, *options, "--group-column", "Akte").output
    )


@pytest.mark.parametrize("command", ["inspect", "train", "evaluate", "reproduce"])
def test_every_command_that_reads_data_has_the_options(command):
    output = CliRunner().invoke(program, [command, "--help"]).output
    assert all(f"--{role}-column" in output for role in ("image", "label", "group", "split"))


@pytest.mark.parametrize(
    ("table", "both", "choice"),
    [
        (
            "image,label,diagnosis\na,nevus,melanoma",
            "'nevus' .*label.* 'melanoma' .*diagnosis",
            {"label": "diagnosis"},
        ),
        (
            "image,diagnosis,malignant\na,melanoma,0",
            "'melanoma' .* 'other_benign' .*malignant",
            {"label": "diagnosis"},
        ),
        ("image,photo,label\nb,a,melanoma", "image and photo name different photos", {"image": "photo"}),
        (
            "image,label,patient,subject\na,mel,1,1\nb,mel,1,2",
            "patient and subject could",
            {"group": "patient"},
        ),
        (
            "image,label,group,patient\na,mel,x,1\nb,mel,y,1",
            "patient '1' is in the groups",
            {"group": "patient"},
        ),
        (
            "image,label,paciente\na,mel,1\nb,mel,1\nc,nv,2",
            "paciente may name the person",
            {"group": "paciente"},
        ),
        ("image,label,chart\na,mel,K1\nb,mel,K1\nc,nv,K2", "chart may name the person", {"group": "none"}),
        ("image,disease,malignant\na,melanoma,0", "malignant and disease could", {"label": "disease"}),
        ("image,label,old,new\na,mel,train,test", "'train' .*old.* 'test' .*new", {"split": "new"}),
    ],
)
def test_two_readings_are_both_named_and_an_option_chooses(data, table, both, choice):
    folder = data({"labels.csv": table}, PHOTOS)
    with pytest.raises(DataError, match=f"{both}.*--{next(iter(choice))}-column"):
        read(folder)
    assert read(folder, **choice)[0][:2] == ("a.jpg", "melanoma")


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("image_name,diagnosis,target\na,Basal cell carcinoma,0", "basal_cell_carcinoma"),
        ("image,diagnosis,malignant\na,bcc,yes", "basal_cell_carcinoma"),
        ("image,diagnosis,malignant\na,actinic keratosis,no", "actinic_keratosis"),
        ("image,diagnosis,malignant\na,unknown,TRUE", "other_malignant"),
        ("image,label,dx\na,benign,nevus", "nevus"),
        ("image,label,melanoma\na,nevus,1", "nevus"),
        ("image,melanoma\na,0", "not_melanoma"),
        ("image,MEL,NV,biopsied\na,,x,1", "nevus"),
    ],
)
def test_the_most_exact_diagnosis_is_the_label(data, table, expected):
    assert read(data({"truth.csv": table}, ["a.jpg"]))[0][1] == expected


@pytest.mark.parametrize(
    ("table", "unknown"),
    [
        ("image,MEL,NV,SCCKA,MAL_OTH\na,1,0,0,0\nb,0,0,1,0\nc,0,0,0,1", "'sccka' .1., 'mal_oth' .1."),
        ("image_id,melanoma,seborrheic_keratosis,merkel\na,0,0,1", "'merkel'"),
        ("image_name,diagnosis,benign_malignant\na,wart,benign", "'wart'"),
    ],
)
def test_a_class_that_is_not_known_never_becomes_a_harmless_one(data, table, unknown):
    with pytest.raises(DataError, match=f"not classes of the skin site: {unknown}"):
        read(data({"truth.csv": table}, PHOTOS))


@pytest.mark.parametrize("blank", ["NA", "n/a", "", "-", "Unknown", "None", "NaN"])
def test_people_who_are_not_known_are_not_one_person(data, blank):
    folder = data({"labels.csv": f"image,label,patient_id\na,mel,P1\nb,nv,{blank}\nc,nv,{blank}"}, PHOTOS)
    assert [group for *_, group in read(folder)] == ["p1", "b.jpg", "c.jpg"]


def test_a_whole_number_is_one_id_with_or_without_its_point(data):
    folder = data({"labels.csv": "image,label,patient\n1.0,mel,7.0\n2,nv,7"}, ["1.jpg", "2.jpg"])
    assert read(folder) == [("1.jpg", "melanoma", "7"), ("2.jpg", "nevus", "7")]


def test_a_redcap_export_counts_its_rows_without_a_photo(data):
    table = "record_id,redcap_repeat_instance,photo,diagnosis\n1,,,\n1,1,a.jpg,mel\n1,2,b.jpg,nv\n2,1,,nv"
    folder = data({"labels.csv": table}, PHOTOS[:2])
    assert read(folder) == [("a.jpg", "melanoma", "1"), ("b.jpg", "nevus", "1")]
    summary = load([folder], "skin").summary
    assert "rows 4, of which 2 match" in summary and summary.count("it names no photo") == 2


def test_a_label_studio_export_needs_only_its_label_column_named(data):
    table = """annotation_id,annotator,choice,id,image
        0,1,melanoma,0,/data/upload/1/0a1b2c30-a.jpg
        1,2,nevus,1,/data/local-files/?d=media/b%201.jpg"""
    folder = data({"labels.csv": table}, ["media/a.jpg", "media/b 1.jpg"])
    with pytest.raises(
        DataError, match=r"no label column among its columns \(annotation_id, annotator, choice"
    ):
        read(folder)
    assert [row[:2] for row in read(folder, label="choice")] == [("a.jpg", "melanoma"), ("b 1.jpg", "nevus")]


@pytest.mark.parametrize(
    "table", ["image,label,patient_id\nmelanoma/a.jpg,mel,P\nb.jpg,,P", "file,patient\na,P\nb,P"]
)
def test_a_table_beside_class_folders_is_read_with_them(data, table):
    folder = data({"metadata.csv": table}, ["melanoma/a.jpg", "nevus/b.jpg", "nevus/c.jpg"])
    assert read(folder) == [
        ("a.jpg", "melanoma", "p"),
        ("b.jpg", "nevus", "p"),
        ("c.jpg", "nevus", "nevus/c.jpg"),
    ]


def test_labels_csv_gives_the_labels_and_another_table_may_still_give_the_people(data):
    tables = {"labels.csv": "image,label\na,mel\nb,nv", "old.csv": "image,label,patient\na,nv,P\nb,nv,P"}
    assert read(data(tables, PHOTOS[:2])) == [("a.jpg", "melanoma", "p"), ("b.jpg", "nevus", "p")]


@pytest.mark.parametrize("name", ["nevus", "benign"])
def test_a_table_that_contradicts_a_class_folder_stops_until_it_is_chosen(data, name):
    folder = data({"labels.csv": "image,label\na,melanoma"}, [f"{name}/a.jpg"])
    with pytest.raises(DataError, match=rf"'melanoma' .* '{name}' \(its folder"):
        read(folder)
    assert read(folder, label="label")[0][1] == "melanoma"


def test_tables_named_after_splits_find_their_own_namesakes(data):
    tables = {"train.csv": "image,label\n1.jpg,mel", "test.csv": "image,label\n1.jpg,nv"}
    folder = data(tables, ["train/1.jpg", "test/1.jpg"])
    for paths in ([folder], [folder / name for name in tables]):
        found = {(s.image.parent.name, s.label, s.split == "test") for s in load(paths, "skin").samples}
        assert found == {("train", "melanoma", False), ("test", "nevus", True)}


def test_a_lone_folder_of_photos_is_not_taken_for_a_class(data):
    with pytest.raises(DataError, match=r"holds no labels\.csv or other table"):
        read(data({"labels.json": "{}"}, ["media/a.jpg"]))


@pytest.mark.parametrize(
    ("name", "spellings", "expected"),
    [
        ("age", ["52", "52.0", "52 years", "52y", "52 Y/O", "52 yrs old", "5,2e1", "52+"], "52"),
        ("age", ["6 months", "0,5"], "0.5"),
        ("age", ["40-49", "adult", "-1", "1974", "<18", "6m"], None),
        ("fitzpatrick", ["Type V", "v", "FST V", "Fitzpatrick skin type V"], "V"),
        ("fitzpatrick", ["0", "7", "V-VI", "2.5", "56"], None),
        ("sex", ["F", "Female", "woman", "f."], "female"),
        ("sex", ["1", "mujer"], None),
    ],
)
def test_traits_as_people_write_them(name, spellings, expected):
    assert {read_trait(name, typed) for typed in spellings} == {expected}


def test_evaluate_counts_such_values_in_their_subgroups_or_names_them(data):
    table = "image,label,age,fitzpatrick\na,melanoma,52 years,II\nb,nevus,17y,Type V\nc,nevus,old,1"
    result = run("evaluate", "mobile", data({"labels.csv": table}, PHOTOS), "--split", "all", "--json")
    findings = json.loads(result.stdout)
    assert set(findings["subgroups"]["age"]) == {"40 to 59", "0 to 17", "not known"}
    assert set(findings["subgroups"]["skin_type"]) == {"I", "II", "V"}
    assert any("not understood" in warning and "'old'" in warning for warning in findings["warnings"])
