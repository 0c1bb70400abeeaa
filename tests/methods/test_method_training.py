"""Training and reproducing published methods through the command line, on drawn pictures."""

import csv
import shutil

import pytest
from click.testing import CliRunner
from PIL import Image

from drawn_data import write_drawn_set
from lesionscope import LesionscopeError, Screener
from lesionscope.camera.drawings import draw
from lesionscope.models.bundle import read_bundle
from lesionscope.models.manifest import Method
from lesionscope.sites import NEEDS_REFERRAL
from lesionscope_host import recipes
from lesionscope_host.cli import program
from lesionscope_host.datasets.labels import read_datasets
from lesionscope_host.methods.describing import Describer
from lesionscope_host.methods.shipped import rebuild_method
from lesionscope_host.training.run import train_bundle

SIXTH = """
from sklearn.linear_model import LogisticRegression
import torch
from lesionscope_host.methods.design import MELANOMA_OR_NOT, Design
from lesionscope_host.methods.training import train_method

def fit_head(examples):
    fitted = LogisticRegression().fit(examples.standard, examples.labels)
    head = torch.nn.Linear(3, 2)
    sides = torch.tensor([-0.5, 0.5])
    weights = torch.outer(sides, torch.tensor(fitted.coef_[0]))
    head.load_state_dict({"weight": weights, "bias": sides * fitted.intercept_[0]})
    return head

def train(request):
    features = ("asymmetry", "border_irregularity", "colour_variation")
    return train_method(request, Design("sixth", "logistic", None, MELANOMA_OR_NOT, fit_head, features))
"""


def host(*arguments, status=0):
    result = CliRunner().invoke(program, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def separates(bundle, site):
    screener = Screener.load(site, model=bundle)
    sick, well = (
        [screener.screen(draw(site, 9000 + seed, (320, 240), suspicious=side).rgb).risk for seed in range(8)]
        for side in (True, False)
    )
    return sum(high > low for high in sick for low in well) / 64 > 0.9


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    return {site: write_drawn_set(folder / site, site, 40) for site in ("skin", "dermoscopy")}


@pytest.mark.parametrize(
    ("recipe", "site", "epochs"), [("abcd", "skin", 100), ("roi-glcm", "dermoscopy", 1000)]
)
def test_a_recipe_trains_exports_and_screens(drawn, tmp_path, recipe, site, epochs):
    out = tmp_path / "bundle.zip"
    host(
        "train",
        drawn[site],
        "--site",
        site,
        "--recipe",
        recipe,
        "--out",
        out,
        "--folds",
        2,
        "--epochs",
        epochs,
    )
    assert separates(out, site)
    card = read_bundle(out).manifest.card
    assert card["data"][0]["photos"] == {"melanoma": 16, "nevus": 16}  # none of the 8 test photos
    assert "out-of-fold" in card["calibration"]["method"] and card["quantisation"]["int8_auc"]["n"] > 24


def test_a_sixth_recipe_is_one_module(drawn, tmp_path, monkeypatch):
    (tmp_path / "sixth.py").write_text(SIXTH)
    monkeypatch.setattr(recipes, "__path__", [*recipes.__path__, str(tmp_path)])
    request = recipes.Request("skin", read_datasets([drawn["skin"]]), NEEDS_REFERRAL, tmp_path, folds=1)
    train_bundle(recipes.trainer("sixth"), request, tmp_path / "sixth.zip")
    assert separates(tmp_path / "sixth.zip", "skin")
    with pytest.raises(LesionscopeError, match="has no SITE or DATASETS"):
        rebuild_method("sixth", tmp_path, tmp_path, tmp_path, folds=1)


def test_descriptions_are_kept_and_follow_the_photo(drawn, tmp_path):
    samples = read_datasets([shutil.copytree(drawn["skin"], tmp_path / "copy")])[:2]
    describer = Describer("skin", Method(name="abcd"))

    def measured():
        return [photo.description.measurements for photo in describer.describe(samples, tmp_path)]

    first, second = measured()
    assert first == Screener.load("skin", model="abcd").screen(samples[0].image).measurements
    written = {path: path.stat().st_ino for path in tmp_path.glob("described-*/*")}
    shutil.copy(samples[1].image, samples[0].image)
    assert measured() == [second, second] and first != second
    assert written == {path: path.stat().st_ino for path in tmp_path.glob("described-*/*")}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--site", "tongue", "--recipe", "abcd"], "photos of melanoma"),
        (["--site", "skin", "--from", "abcd"], "cannot be adapted"),
        (["--site", "skin", "--recipe", "abcd", "--from", "imagenet"], "--from is only for"),
    ],
)
def test_what_cannot_be_trained_is_refused_in_one_line(tmp_path, options, message):
    data = write_drawn_set(tmp_path / "data", options[1], 10)
    last_line = host("train", data, *options, "--out", tmp_path / "b.zip", status=1).splitlines()[-1]
    assert last_line.startswith("Error: ") and message in last_line


@pytest.fixture(scope="module")
def ph2(tmp_path_factory):
    folder = tmp_path_factory.mktemp("PH2Dataset")
    rows = ["|| Name || Histological Diagnosis || Clinical Diagnosis ||"]
    for number in range(24):
        name, drawing = f"IMD{number:03}", draw("dermoscopy", number, (320, 240), suspicious=number % 3 == 2)
        rows.append(f"|| {name} || || {number % 3} ||")
        for path, pixels in (
            (f"Dermoscopic_Image/{name}", drawing.rgb),
            (f"lesion/{name}_lesion", drawing.mask),
        ):
            file = folder / name / f"{name}_{path}.bmp"
            file.parent.mkdir(parents=True)
            Image.fromarray(pixels).save(file)
    (folder / "PH2_dataset.txt").write_text("\n".join(rows))
    return folder


@pytest.mark.parametrize(("recipe", "table", "rows"), [("abcd", "6-layers", 12), ("roi-glcm", "ablation", 4)])
def test_reproducing_on_a_ph2_folder_writes_tables_and_plots(ph2, tmp_path, recipe, table, rows):
    printed = host("reproduce", recipe, ph2, "--quick", "--out", tmp_path)
    _, *found = csv.reader((tmp_path / f"{table}.csv").read_text(encoding="utf-8").splitlines())
    report = (tmp_path / "report.md").read_text(encoding="utf-8")
    assert len(found) == rows and "not a result" in report
    assert all(" | ".join(row) in text for row in found for text in (report, printed))
    assert Image.open(tmp_path / f"{table}.png").format == "PNG"
