"""The five published methods as they ship, through the pipeline that the default model uses."""

import json
import subprocess
import sys
import zipfile

import cv2
import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter
from PIL import Image

from lesionscope import Screener
from lesionscope.camera.drawings import draw
from lesionscope.errors import BundleError
from lesionscope.models.bundle import GATE, LOCATOR, find_bundle, read_bundle, write_bundle

SITES = {
    "roi-glcm": "dermoscopy",
    "abcd": "skin",
    "sdp-rbm": "dermoscopy",
    "firefly-cnn": "tongue",
    "alexnet-elm": "dermoscopy",
}
each_method = pytest.mark.parametrize(("recipe", "site"), SITES.items())


def test_together_they_fit_in_15_megabytes():
    assert sum(find_bundle(site, recipe).stat().st_size for recipe, site in SITES.items()) <= 15_000_000


@each_method
def test_it_is_int8_and_within_2_points_of_float(recipe, site):
    bundle = read_bundle(find_bundle(site, recipe))
    for network in (data for name, data in bundle.files.items() if name.endswith(".tflite")):
        tensors = Interpreter(model_content=network).get_tensor_details()
        assert {tensor["dtype"] for tensor in tensors} <= {np.int8, np.int32}
    int8, in_float = (figure["value"] for figure in bundle.manifest.card["quantisation"].values())
    assert abs(int8 - in_float) <= 0.02


@each_method
def test_it_checks_outlines_and_triages_as_the_default_does(recipe, site):
    screener, default, rgb = Screener.load(site, model=recipe), Screener.load(site), draw(site, 1).rgb
    result, usual = screener.screen(rgb), default.screen(rgb)
    assert result.model.startswith(recipe) and result.outline == usual.outline
    assert usual.measurements.items() <= result.measurements.items()
    assert sum(result.probabilities.values()) == pytest.approx(1) and result.heat_map() is None
    assert ("looked only for" in result.reason) == (site != "tongue")
    assert screener.screen(rgb).risk == result.risk
    assert screener.screen(rgb, {"neck_lump": "yes"}).urgent
    for spoilt in (rgb // 12, cv2.blur(rgb, (45, 45))):
        refused = screener.screen(spoilt)
        assert (refused.outcome, refused.cause, refused.risk) == (
            "retake",
            default.screen(spoilt).cause,
            None,
        )


def test_the_command_takes_a_recipes_name(tmp_path):
    Image.fromarray(draw("skin", 1).rgb).save(tmp_path / "photo.png")
    command = [sys.executable, "-m", "lesionscope", "screen", "--site", "skin", "--json", "--model", "abcd"]
    report = json.loads(subprocess.check_output([*command, tmp_path / "photo.png"]))
    assert (
        report["reason"].endswith("looked only for: melanoma.") and "abcd_asymmetry" in report["measurements"]
    )


def test_a_copy_carries_the_shipped_locator(tmp_path):
    bundle = read_bundle(find_bundle("skin", "abcd"))
    write_bundle(bundle, tmp_path / "copy.zip")
    assert read_bundle(tmp_path / "copy.zip") == bundle
    assert bundle.files[LOCATOR] == read_bundle(find_bundle("skin", None)).files[LOCATOR]
    with zipfile.ZipFile(tmp_path / "copy.zip") as archive:
        assert {LOCATOR, GATE} <= set(archive.namelist())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda m: m["pipeline"]["method"].update(name="seventh"), "method 'seventh'"),
        (lambda m: m["pipeline"]["method"].update(name="os.path"), "pipeline.method.name"),
        (lambda m: m["pipeline"]["method"].update(parameters={"offsets": [999]}), "parameter 'offsets.0'"),
        (lambda m: m["pipeline"]["method"].update(parameters={"depth": 1}), "parameter 'depth'"),
        (lambda m: m["pipeline"].pop("method"), "feature 'abcd_"),
        (lambda m: m["classifier"]["head_input"]["features"].pop(), "do not fit its manifest"),
        (lambda m: m["self_test"].update(class_probabilities=[2, -1]), "fails its self-test"),
        (lambda m: m["checksums"].pop(GATE), "holds no gate.tflite"),
    ],
)
def test_a_faulty_one_is_refused_with_the_cause(tmp_path, change, message):
    with (
        zipfile.ZipFile(find_bundle("skin", "abcd")) as source,
        zipfile.ZipFile(tmp_path / "b.zip", "w") as copy,
    ):
        manifest = json.loads(source.read("manifest.json"))
        change(manifest)
        for name in source.namelist():
            copy.writestr(name, json.dumps(manifest) if name == "manifest.json" else source.read(name))
    with pytest.raises(BundleError, match=rf"b\.zip: .*{message}"):
        Screener.load("skin", model=tmp_path / "b.zip")
