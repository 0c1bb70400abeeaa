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
    with pytest.raises(DataError, match=r"if mine\.csv holds the labels"):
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
    assert samples["PAT_0_1"].columns == {"age": "55", "sex": "FEMALE", "fitzpatrick": "3", "region": "ARM"}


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
