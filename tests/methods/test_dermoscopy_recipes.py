"""Training and reproducing `sdp-rbm` and `alexnet-elm` through the command line, on drawn pictures."""

import csv
import shutil

import pytest
from click.testing import CliRunner
from PIL import Image

from drawn_data import write_drawn_set
from lesionscope import Screener
from lesionscope.camera.drawings import draw
from lesionscope.models.bundle import read_bundle
from lesionscope_host.cli import program


def host(*arguments, status=0):
    result = CliRunner().invoke(program, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def read_table(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    return [
        write_drawn_set(folder / name, "dermoscopy", 50, seed)
        for seed, name in enumerate(("own", "ham10000"))
    ]


@pytest.mark.parametrize(("recipe", "sets", "epochs"), [("sdp-rbm", 1, 20), ("alexnet-elm", 2, 4)])
def test_a_trained_bundle_gives_suspicious_spots_the_higher_risk(data, tmp_path, recipe, sets, epochs):
    out = tmp_path / "bundle.zip"
    host(
        "train",
        *data[:sets],
        "--site=dermoscopy",
        "--recipe",
        recipe,
        "--out",
        out,
        "--folds=1",
        "--epochs",
        epochs,
    )
    screener = Screener.load("dermoscopy", model=out)
    sick, well = (
        [
            screener.screen(draw("dermoscopy", 9000 + n, (320, 240), suspicious=side).rgb).risk
            for n in range(8)
        ]
        for side in (True, False)
    )
    assert sum(high > low for high in sick for low in well) / 64 > 0.9
    assert len(read_bundle(out).manifest.card["data"]) == sets  # the pre-training data is credited too


def test_the_sdp_grid_has_every_descriptor_and_classifier(data, tmp_path):
    folder = shutil.copytree(data[0], tmp_path / "with-2016")
    header, *rows = (folder / "labels.csv").read_text().splitlines()
    rows = [f"{row},{'malignant' if 'melanoma' in row else 'benign'}" for row in rows]
    (folder / "labels.csv").write_text("\n".join([f"{header},isic2016_label", *rows]))
    host("reproduce", "sdp-rbm", folder, "--quick", "--out", tmp_path)
    assert read_table(tmp_path / "grid-isic2016.csv") == read_table(tmp_path / "grid-all.csv")
    aucs = {row["Descriptor, classifier"]: row["AUC"] for row in read_table(tmp_path / "grid-all.csv")}
    classifiers = ("k-NN", "Bayes", "LS-SVM", "ELM", "MLP", "RBM stack")
    grid = {f"{descriptor}, {name}" for descriptor in ("LBP", "CLDP", "SDP") for name in classifiers}
    assert set(aucs) == {*grid, "SDP, RBM stack, swarm-tuned"}
    assert float(aucs["SDP, LS-SVM"].split()[0]) > 0.9
    assert sum(int(row["Folds that picked it"]) for row in read_table(tmp_path / "order-all.csv")) == 2
    assert Image.open(tmp_path / "grid-all.png").format == "PNG"


def test_alexnet_reproduces_without_pretraining_data(data, tmp_path):
    assert "each split's training photos" in host(
        "reproduce", "alexnet-elm", data[0], "--quick", "--out", tmp_path
    )
    assert len(read_table(tmp_path / "classifiers.csv")) == 4
    rows = read_table(tmp_path / "optimisers.csv")
    assert {(row["Minimum"], row["Optimiser"]) for row in rows} > {
        ("moved", "IGOA"),
        ("origin", "Multi-verse"),
    }
    assert all(0 <= float(row["Best"]) <= float(row["Mean"]) <= float(row["Worst"]) for row in rows)
    assert len(read_table(tmp_path / "optimiser-verdicts.csv")) == 8
    assert Image.open(tmp_path / "convergence.png").format == "PNG"


@pytest.mark.parametrize("recipe", ["sdp-rbm", "alexnet-elm"])
def test_too_few_photos_for_the_folds_are_refused_in_one_line(tmp_path, recipe):
    few = write_drawn_set(tmp_path / "few", "dermoscopy", 6)
    last_line = host("reproduce", recipe, few, "--out", tmp_path / "out", status=1).splitlines()[-1]
    assert last_line.startswith("Error: this recipe needs")
