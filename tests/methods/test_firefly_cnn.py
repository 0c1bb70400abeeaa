import csv

import numpy as np
import pytest
from click.testing import CliRunner
from torch import nn

from drawn_data import write_drawn_set
from lesionscope import Screener
from lesionscope.camera.drawings import draw
from lesionscope.methods.firefly_cnn.suspect_measures import NAMES
from lesionscope.sites import NEEDS_REFERRAL
from lesionscope_host.cli import program
from lesionscope_host.datasets.labels import read_datasets
from lesionscope_host.recipes import Request, trainer
from lesionscope_host.recipes.firefly_cnn.network import Trunk


@pytest.fixture(scope="module")
def tongues(tmp_path_factory):
    return write_drawn_set(tmp_path_factory.mktemp("drawn") / "tongues", "tongue", 20)


def test_the_network_has_the_papers_layers():
    layers = list(Trunk().modules())
    convolutions = [(each.kernel_size, each.padding) for each in layers if isinstance(each, nn.Conv2d)]
    assert convolutions == [((3, 3), (1, 1))] * 3
    assert [(each.kernel_size, each.stride) for each in layers if isinstance(each, nn.MaxPool2d)] == [
        (2, 2)
    ] * 3


def test_a_trained_bundle_tells_new_drawn_ulcers_from_plain_tongues(tongues, tmp_path):
    samples = [sample for sample in read_datasets([tongues]) if sample.split != "test"]
    request = Request("tongue", samples, NEEDS_REFERRAL, tmp_path, epochs=60, folds=1)
    screener = Screener(trainer("firefly-cnn")(request))
    plain, ulcers = (
        [screener.screen(draw("tongue", seed, suspicious=sick).rgb).risk for seed in range(506, 512)]
        for sick in (False, True)
    )
    assert np.greater.outer(ulcers, plain).mean() > 0.8


def test_the_shipped_bundle_measures_the_suspect_areas():
    screener = Screener.load("tongue", model="firefly-cnn")
    result = screener.screen(draw("tongue", 3, suspicious=True).rgb)
    assert screener.manifest.covers_site
    assert set(NAMES) <= set(result.measurements)
    assert result.measurements["suspect_first_area_px"] > 300


def test_reproduce_writes_each_table(tongues, tmp_path):
    done = CliRunner().invoke(
        program, ["reproduce", "firefly-cnn", str(tongues), "--quick", "--out", str(tmp_path)]
    )
    assert done.exit_code == 0, done.output
    rows = {path.stem: list(csv.DictReader(path.read_text().splitlines())) for path in tmp_path.glob("*.csv")}
    assert {name: len(table) for name, table in rows.items()} == {
        "table-2-areas": 6,
        "table-3-texture": 7,
        "table-4-time": 10,
        "seeding": 9,
        "silhouette": 3,
        "suspect-areas": 2,
        "protocol": 3,
    }
    assert all(int(row["First area"]) > 0 for row in rows["table-2-areas"])
    assert {path.stem for path in tmp_path.glob("*.png")} == {"table-4-time", "protocol"}
