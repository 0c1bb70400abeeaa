"""Training through the command line, on drawn pictures."""

import json
import subprocess
import sys
import zipfile

import numpy as np
import pytest

from drawn_data import write_drawn_set
from kiosk_support.field import LONG_RUN
from lesionscope import Screener
from lesionscope.camera.drawings import draw
from lesionscope.models.bundle import HEAD, SECOND_HEAD, STRONG, TRUNK, find_bundle, read_bundle

FOLDS = ("final", "fold-1", "fold-2") if LONG_RUN else ("final",)
HOST = [sys.executable, "-m", "lesionscope_host"]
TWO_PROCESSES = [
    *(sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2"),
    *("--rdzv-backend", "c10d", "--rdzv-endpoint", "127.0.0.1:0", "--local-addr", "127.0.0.1"),
    *("-m", "lesionscope_host"),
]


def train(data, out, *options, site="skin", launcher=HOST, status=0):
    command = [*launcher, "train", data, "--site", site, "--out", out, *options]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == status, run.stderr[-3000:]
    return run


def risks(bundle, suspicious):
    screener = Screener.load("skin", model=bundle)
    return [screener.screen(draw("skin", 9000 + seed, suspicious=suspicious).rgb).risk for seed in range(6)]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_drawn_set(tmp_path_factory.mktemp("data") / "drawn", "skin", 60)


@pytest.fixture(scope="module")
def tiny(data, tmp_path_factory):
    out = tmp_path_factory.mktemp("tiny") / "tiny.zip"
    train(data, out, "--from", "imagenet", "--epochs", "1", "--folds", "2" if LONG_RUN else "1")
    return out


def test_a_tiny_model_trains_exports_and_screens(tiny, data):
    assert min(risks(tiny, suspicious=True)) > max(risks(tiny, suspicious=False))
    command = [sys.executable, "-m", "lesionscope", "screen", "--site", "skin", "--json", "--model", tiny]
    report = json.loads(subprocess.check_output([*command, data / "images/9.jpg"]))
    assert (report["outcome"], report["label"]) == ("refer", "melanoma")
    assert report["reason"].endswith("This model looked only for: melanoma.")


def test_the_work_folder_keeps_weights_and_no_pictures(tiny):
    work = tiny.with_name("tiny.zip.work")
    runs = [f"{network}-{fold}" for network in ("neck", "trunk") for fold in FOLDS]
    assert {file.name.rsplit("-", 1)[0] for file in work.iterdir()} == {*runs, "features", "trunk.pt"}
    assert max(file.stat().st_size for file in work.glob("features/*/*")) < 5000


def test_the_threshold_comes_from_held_out_photos_and_never_from_the_test_split(tiny):
    card = read_bundle(tiny).manifest.card
    assert ("out-of-fold" in card["calibration"]["method"]) == LONG_RUN
    assert card["calibration"]["results"]["drawn"]["refer_auc"]["n"] == (48 if LONG_RUN else 12)
    assert card["data"][0]["photos"] == {"melanoma": 24, "nevus": 24}
    assert card["test_results"]["drawn"]["retake_rate"]["n"] == 12


@pytest.mark.skipif(not LONG_RUN, reason="in `make test-training`")
def test_two_processes_train_on_from_an_earlier_run(tiny, data, tmp_path):
    options = ["--from", f"{tiny}.work", "--epochs", "8", "--folds", "1"]
    run = train(data, tmp_path / "two.zip", *options, launcher=TWO_PROCESSES)
    assert run.stdout.count("Wrote mobile-skin-") == 1
    assert read_bundle(tmp_path / "two.zip").files[TRUNK] != read_bundle(tiny).files[TRUNK]
    assert min(risks(tmp_path / "two.zip", suspicious=True)) > max(
        risks(tmp_path / "two.zip", suspicious=False)
    )


def test_by_default_the_shipped_model_is_adapted_and_learns_a_class_of_the_users(tmp_path):
    data = write_drawn_set(tmp_path / "clinic", "skin", 60, seed=1)
    rows = [line.rsplit(",", 1)[0] for line in (data / "labels.csv").read_text().splitlines()]  # no masks
    (data / "labels.csv").write_text("\n".join(rows).replace("melanoma", "Odd Patch"))
    assert "odd_patch" in train(data, tmp_path / "new.zip", status=1).stderr
    run = train(data, tmp_path / "new.zip", "--refer", "odd patch", "--folds", "2")

    shipped, adapted = read_bundle(find_bundle("skin", None)), read_bundle(tmp_path / "new.zip")
    assert {name for name, data in shipped.files.items() if adapted.files[name] != data} == {
        HEAD,
        SECOND_HEAD,
    }
    assert {STRONG, TRUNK} < set(adapted.files) <= set(zipfile.ZipFile(tmp_path / "new.zip").namelist())
    assert adapted.manifest.covers_site and "odd_patch" in adapted.manifest.classifier.refer_classes
    assert adapted.manifest.classifier.threshold == shipped.manifest.classifier.threshold
    assert "The threshold stays" in run.stdout and "24 that need referral and 24 others" in run.stdout
    result = Screener(adapted).screen(draw("skin", 9001, suspicious=True).rgb)
    assert (result.outcome, result.label) == ("refer", "odd_patch")
    assert np.mean(risks(tmp_path / "new.zip", suspicious=False)) < 0.5


def test_a_bundle_of_another_site_is_no_starting_point(data, tmp_path):
    run = train(data, tmp_path / "new.zip", "--from", find_bundle("tongue", None), status=1)
    assert "for tongue, not skin" in run.stderr and "Traceback" not in run.stderr


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--backbone", "resnet18.a1_in1k"], 2, "--from imagenet"),
        (["--from", "imagenet", "--backbone", "no_such_network"], 1, "no_such_network could not be loaded"),
    ],
)
def test_a_backbone_that_cannot_be_used_is_named(data, tmp_path, options, status, message):
    assert message in train(data, tmp_path / "new.zip", *options, status=status).stderr
