"""Small imitations of the publishers' layouts."""

import pytest

from lesionscope_host.datasets.labels import DataError
from lesionscope_host.datasets.loading import load
from lesionscope_host.datasets.provenance import describe


def by_stem(folder, site):
    loaded = load([folder], site)
    assert not loaded.left_out
    return {sample.image.stem: sample for sample in loaded.samples}


def labels(samples):
    return [sample.label for sample in samples.values()]


@pytest.mark.parametrize(("table", "separator"), [("HAM10000_metadata.csv", ";"), ("HAM10000_metadata", ",")])
def test_ham10000(tmp_path, photo, mask, table, separator):
    rows = ["lesion_id,image_id,dx,dx_type,age,sex,localization"]
    for number, code in enumerate(["akiec", "bcc", "bkl", "df", "mel", "nv", "vasc", "vasc"]):
        rows.append(f"HAM_{min(number, 6)},ISIC_00{number},{code},histo,45.0,male,back")
        photo(tmp_path / f"HAM10000_images_part_{number % 2 + 1}/ISIC_00{number}.jpg")
    mask(tmp_path / "HAM10000_segmentations_lesion_tschandl/ISIC_004_segmentation.png")
    (tmp_path / table).write_text("\n".join(rows).replace(",", separator))
    samples = by_stem(tmp_path, "dermoscopy")
    assert labels(samples) == [
        *("actinic_keratosis", "basal_cell_carcinoma", "benign_keratosis", "dermatofibroma"),
        *("melanoma", "nevus", "vascular_lesion", "vascular_lesion"),
    ]
    assert samples["ISIC_006"].group == samples["ISIC_007"].group != samples["ISIC_005"].group
    assert [stem for stem, sample in samples.items() if sample.mask] == ["ISIC_004"]
    assert samples["ISIC_000"].columns == {"age": "45", "sex": "male", "region": "back"}
    assert describe(list(samples.values()))[0]["terms"] == "CC BY-NC 4.0"


def test_isic_2017_keeps_its_official_split(tmp_path, photo, mask):
    for number, (part, marks) in enumerate(
        [("Training", "1.0,0.0"), ("Validation", "0,1"), ("Test_v2", "0,0")]
    ):
        (tmp_path / f"ISIC-2017_{part}_Part3_GroundTruth.csv").write_text(
            f"image_id,melanoma,seborrheic_keratosis\nISIC_{number},{marks}\n"
        )
        data = photo(tmp_path / f"ISIC-2017_{part}_Data/ISIC_{number}.jpg").parent
        photo(data / f"ISIC_{number}_superpixels.png")
        (data / f"ISIC-2017_{part}_Data_metadata.csv").write_text(
            f"image_id,age_approximate,sex\nISIC_{number},5{number},female"
        )
        mask(tmp_path / f"ISIC-2017_{part}_Part1_GroundTruth/ISIC_{number}_segmentation.png")
    found = {
        (s.dataset, s.label, s.split, s.columns["age"], bool(s.mask))
        for s in by_stem(tmp_path, "dermoscopy").values()
    }
    assert found == {
        ("isic2017", "melanoma", "train", "50", True),
        ("isic2017", "seborrheic_keratosis", "val", "51", True),
        ("isic2017", "nevus", "test", "52", True),
    }


@pytest.mark.parametrize(
    "text",
    [
        "ISIC_1,benign\nISIC_2,malignant",
        "Ground truth,,\nISIC_1,0.0,\nISIC_2,1.0E+00,",
        "\ufeffISIC_1;0,0\r\n\r\nISIC_2;1,0",
        "image_name,patient_id,diagnosis,benign_malignant,target\n"
        "ISIC_1,IP_1,unknown,benign,0\nISIC_2,IP_2,melanoma,malignant,1",
    ],
)
def test_isic_2016_and_2020(tmp_path, photo, text):
    (tmp_path / "ISBI2016_ISIC_Part3_Test_GroundTruth.csv").write_text(text, encoding="utf-8")
    photo(tmp_path / "data/ISIC_1.jpg"), photo(tmp_path / "data/ISIC_2.jpg")
    samples = by_stem(tmp_path, "dermoscopy")
    assert labels(samples) == ["other_benign", "melanoma"]
    assert {sample.split for sample in samples.values()} == {"test"}


def test_ones_under_someone_elses_header_are_not_taken_for_melanoma(tmp_path, photo):
    photo(tmp_path / "ISIC_1.jpg")
    (tmp_path / "mine.csv").write_text("id,is_benign\nISIC_1,1")
    with pytest.raises(DataError, match=r"mine\.csv: no image or label column .*\(id, is_benign\)"):
        load([tmp_path], "dermoscopy")


@pytest.fixture
def isic_2019(tmp_path, photo):
    def write(*marks):
        rows = [f"ISIC_{number},{row}" for number, row in enumerate(marks)]
        (tmp_path / "Training_GroundTruth").mkdir()
        (tmp_path / "Training_GroundTruth/truth.csv").write_text("\n".join(["image,MEL,NV,SCC,UNK", *rows]))
        (tmp_path / "Training_Metadata.csv").write_text("image,lesion_id\nISIC_0,BCN_1\nISIC_1,BCN_1")
        for number in range(len(marks)):
            photo(tmp_path / f"Input/ISIC_{number}.jpg")
        return load([tmp_path], "dermoscopy")

    return write


def test_isic_2019_groups_by_lesion_and_leaves_the_unknown_class_out(isic_2019):
    loaded = isic_2019("0,0,1,0", "0,0,1,0", "0,0,0,1")
    assert [(s.label, s.group) for s in loaded.samples] == [("squamous_cell_carcinoma", "isic/bcn_1")] * 2
    assert "no label, left out (1):\n  isic: Input/ISIC_2.jpg" in loaded.summary


@pytest.mark.parametrize(
    ("row", "message"), [("1,1,0,0", "both mel and nv"), ("0.7,0.3,0,0", "must be 0 or 1")]
)
def test_isic_marks_that_name_no_one_class_are_refused(isic_2019, row, message):
    with pytest.raises(DataError, match=f"line 2: .*{message}"):
        isic_2019(row)


def test_pad_ufes_20(tmp_path, photo):
    rows = ["patient_id,lesion_id,age,gender,fitspatrick,region,diagnostic,itch,img_id,biopsed"]
    for number, code in enumerate(["ACK", "BCC", "MEL", "NEV", "SCC", "SEK"]):
        rows.append(f"PAT_{number // 2},{number},55,FEMALE,3.0,ARM,{code},UNK,PAT_{number}_1.png,True")
        photo(tmp_path / f"images/imgs_part_{number % 3 + 1}/PAT_{number}_1.png")
    (tmp_path / "metadata.csv").write_text("\n".join(rows))
    samples = by_stem(tmp_path, "skin")
    assert labels(samples) == [
        *("actinic_keratosis", "basal_cell_carcinoma", "melanoma"),
        *("nevus", "squamous_cell_carcinoma", "seborrheic_keratosis"),
    ]
    assert len({sample.group for sample in samples.values()}) == 3
    assert samples["PAT_0_1"].columns == {"age": "55", "sex": "female", "fitzpatrick": "3", "region": "ARM"}


def test_waterloo(tmp_path, photo, mask):
    for name in (
        "melanoma/dermis/LMM2",
        "melanoma/dermis/LMM2_2",
        "melanoma/dermquest/1",
        "notmelanoma/dermquest/1",
    ):
        photo(tmp_path / f"download/{name}_orig.jpg")
        mask(tmp_path / f"download/{name}_contour.png")
    samples = load([tmp_path], "skin").samples
    assert [sample.label for sample in samples] == ["melanoma"] * 3 + ["not_melanoma"]
    assert all(s.mask == s.image.with_name(s.image.name.replace("orig.jpg", "contour.png")) for s in samples)
    assert samples[0].group == samples[1].group
    assert len({sample.group for sample in samples}) == 3
    assert samples[0].dataset == "waterloo"


def test_ph2(tmp_path, photo, mask):
    rows = ["||   Name || Histological Diagnosis || Clinical Diagnosis || Asymmetry | Streaks || Colors ||"]
    for number, histology in enumerate(["", "Dysplastic Nevus", "Lentigo Maligna"]):
        name = f"IMD00{number}"
        rows.append(f"|| {name} || {histology:>22} || {number:>18} ||         2 |       A ||   3  4 ||")
        home = tmp_path / "PH2Dataset/PH2 Dataset images" / name
        photo(home / f"{name}_Dermoscopic_Image/{name}.bmp")
        mask(home / f"{name}_lesion/{name}_lesion.bmp")
        mask(home / f"{name}_roi/{name}_R1_Label4.bmp")
    rows += ["", "PH² legends:", "Clinical Diagnosis:", "0 - Common Nevus"]
    (tmp_path / "PH2Dataset/PH2_dataset.txt").write_bytes("\r\n".join(rows).encode("latin-1"))
    samples = by_stem(tmp_path, "dermoscopy")
    assert labels(samples) == ["nevus", "nevus", "melanoma"]
    assert [sample.mask.name for sample in samples.values()] == [f"{stem}_lesion.bmp" for stem in samples]


def test_the_isic_archives_export_gives_each_site_its_own_photos(data):
    folder = data(
        {
            "metadata.csv": """
            isic_id,attribution,age_approx,diagnosis_1,diagnosis_2,diagnosis_3,image_type,lesion_id,patient_id
            ISIC_0,A,45,Malignant,,"Melanoma, NOS",dermoscopic,L0,P0
            ISIC_1,A,45,Benign,Benign melanocytic proliferations,Nevus,dermoscopic,L1,P0
            ISIC_2,A,45,Benign,Benign epidermal proliferations,Epidermal nevus,dermoscopic,L2,
            ISIC_3,A,45,Malignant,Merkel cell proliferation,Merkel cell carcinoma,dermoscopic,,
            ISIC_4,A,45,Indeterminate,,Solar or actinic keratosis,dermoscopic,,
            ISIC_5,A,45,Indeterminate,,Atypical melanocytic neoplasm,dermoscopic,,
            ISIC_6,A,45,Malignant,Malignant melanocytic proliferations (Melanoma),,clinical: close-up,,
            ISIC_7,A,45,Benign,,Nevus,clinical: overview,,"""
        },
        [f"ISIC_{number}.jpg" for number in range(8)],
    )
    loaded = load([folder], "dermoscopy")
    assert [(s.label, s.group) for s in loaded.samples] == [
        *(("melanoma", "isic/p0"), ("nevus", "isic/p0"), ("other_benign", "isic/l2")),
        *(("other_malignant", "isic/isic_3"), ("actinic_keratosis", "isic/isic_4")),
    ]
    assert "ISIC_5.jpg (indeterminate)" in loaded.summary and "another site, left out (2)" in loaded.summary
    assert load([folder], "dermoscopy", refer=["indeterminate"]).samples[-1].label == "indeterminate"
    (folder / "metadata.csv").rename(folder / "labels.csv")
    assert [(s.image.stem, s.label) for s in load([folder], "skin").samples] == [("ISIC_6", "melanoma")]


@pytest.mark.parametrize("supplement", [False, True])
def test_isic_2024_calls_no_carcinoma_a_melanoma(data, supplement):
    tables = {
        "ISIC_2024_Training_GroundTruth.csv": "isic_id,malignant\nISIC_0,1.0\nISIC_1,0.0\nISIC_2,0.0",
        "Input/metadata.csv": "isic_id,patient_id,sex\nISIC_0,IP_0,male\nISIC_1,IP_1,male\nISIC_2,IP_0,male",
    }
    if supplement:
        tables["ISIC_2024_Training_Supplement.csv"] = """
            isic_id,attribution,copyright_license,lesion_id,iddx_full,iddx_1,iddx_2,iddx_3,iddx_4,iddx_5
            ISIC_0,A,CC-BY,IL_0,,Malignant,,Basal cell carcinoma,,
            ISIC_1,A,CC-BY,,Benign,Benign,,,,
            ISIC_2,A,CC-BY,,Benign,Benign,,,,"""
    samples = by_stem(data(tables, [f"Input/ISIC_{number}.jpg" for number in range(3)]), "skin")
    assert labels(samples) == [
        "basal_cell_carcinoma" if supplement else "other_malignant",
        *["other_benign"] * 2,
    ]
    assert [sample.group for sample in samples.values()] == [
        "isic2024/ip_0",
        "isic2024/ip_1",
        "isic2024/ip_0",
    ]


@pytest.mark.parametrize(
    ("site", "photos"), [("skin", ["ISIC_0", "ISIC_2"]), ("dermoscopy", ["ISIC_1", "ISIC_3"])]
)
def test_milk10k_labels_lesions_and_has_a_photo_of_each_for_each_site(data, site, photos):
    tables = {
        "MILK10k_Training_GroundTruth.csv": """
            lesion_id,AKIEC,BCC,BEN_OTH,BKL,DF,INF,MAL_OTH,MEL,NV,SCCKA,VASC
            IL_0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,1.0,0.0
            IL_1,0.0,0.0,0.0,0.0,0.0,1.0,0.0,0.0,0.0,0.0,0.0""",
        "MILK10k_Training_Metadata.csv": """
            lesion_id,image_type,isic_id,attribution,age_approx,sex,skin_tone_class,site
            IL_0,clinical: close-up,ISIC_0,MILK study team,70.0,male,1,hand
            IL_0,dermoscopic,ISIC_1,MILK study team,70.0,male,1,hand
            IL_1,clinical: close-up,ISIC_2,MILK study team,45.0,female,5,trunk
            IL_1,dermoscopic,ISIC_3,MILK study team,45.0,female,5,trunk""",
        "MILK10k_Training_Supplement.csv": "isic_id,diagnosis_full\nISIC_0,Keratoacanthoma",
    }
    samples = by_stem(data(tables, [f"Input/IL_{n // 2}/ISIC_{n}.jpg" for n in range(4)]), site)
    assert list(samples) == photos and labels(samples) == ["squamous_cell_carcinoma", "other_benign"]
    first = samples[photos[0]]
    assert (first.group, first.columns) == ("milk10k/il_0", {"age": "70", "sex": "male", "region": "hand"})


@pytest.mark.parametrize("answers", ["sample_submission.csv", "mine.csv"])
def test_kaggles_2020_takes_no_label_from_the_sample_submission(data, answers):
    tables = {
        "train.csv": """
            image_name,patient_id,sex,age_approx,anatom_site_general_challenge,diagnosis,benign_malignant,target
            ISIC_0,IP_0,male,45,torso,melanoma,malignant,1
            ISIC_1,IP_1,male,45,torso,lichenoid keratosis,benign,0""",
        "test.csv": "image_name,patient_id,sex\nISIC_2,IP_2,male",
        answers: "image_name,target\nISIC_2,0",
    }
    photos = ["jpeg/train/ISIC_0.jpg", "jpeg/train/ISIC_1.jpg", "jpeg/test/ISIC_2.jpg", "train/ISIC_0.dcm"]
    loaded = load([data(tables, photos)], "dermoscopy")
    assert [(s.image.name, s.label) for s in loaded.samples] == [
        ("ISIC_0.jpg", "melanoma"),
        ("ISIC_1.jpg", "benign_keratosis"),
    ]
    assert "no label, left out (1):\n  isic: jpeg/test/ISIC_2.jpg" in loaded.summary
    assert answers in loaded.summary.partition("Tables not read")[2] and loaded.without_splits == {"isic"}


def test_kaggles_ham10000_holds_each_photo_twice_and_tables_of_pixels(data):
    tables = {
        "HAM10000_metadata.csv": "lesion_id,image_id,dx\nHAM_0,ISIC_0,mel",
        "hmnist_8_8_L.csv": "pixel0000,pixel0001,label\n172,182,2",
    }
    loaded = load([data(tables, ["HAM10000_images/ISIC_0.jpg", "ham10000_images/ISIC_0.jpg"])], "dermoscopy")
    assert [sample.label for sample in loaded.samples] == ["melanoma"]
    assert "Second files of one photo, left out (1)" in loaded.summary and "no image column" in loaded.summary


def test_roboflow_gives_splits_and_keeps_augmented_copies_together(data):
    marks = {"train/a_jpg.rf.01": "1, 0, 0", "train/a_jpg.rf.02": "1, 0, 0", "train/b_jpg.rf.03": "0, 0, 1"}
    marks |= {"valid/c_jpg.rf.04": "0, 1, 0", "test/d_jpg.rf.05": "1, 0, 0"}
    tables = {
        f"{split}/_classes.csv": "filename, Melanoma, wart, Unlabeled" for split in ("train", "valid", "test")
    }
    for path, row in marks.items():
        split, name = path.split("/")
        tables[f"{split}/_classes.csv"] += f"\n{name}.jpg, {row}"
    samples = load([data(tables, [f"{path}.jpg" for path in marks])], "skin", no_refer=["wart"]).samples
    assert sorted((s.group, s.label, s.split) for s in samples) == [
        *[("data/a_jpg", "melanoma", "train")] * 2,
        *(("data/c_jpg", "wart", "val"), ("data/d_jpg", "melanoma", "test")),
    ]
