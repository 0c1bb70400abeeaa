import zipfile
from copy import replace
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest

from lesionscope import Screener
from lesionscope.camera.drawings import draw
from lesionscope.errors import BundleError
from lesionscope.models.bundle import (
    GATE,
    HEAD,
    LOCATOR,
    SECOND_HEAD,
    SHARED,
    SHIPPED,
    STRONG,
    TRUNK,
    find_bundle,
    read_bundle,
    write_bundle,
)
from lesionscope.models.manifest import FORMAT_VERSION
from lesionscope.models.network import Interpreter
from lesionscope.sites import SITES
from oversized import rewritten

SKIN = find_bundle("skin", None)


def test_the_package_keeps_each_shared_network_once_and_fits_in_50_megabytes():
    assert sum(path.stat().st_size for path in SHIPPED.rglob("*.*")) <= 45_000_000
    bundles = [read_bundle(path) for path in SHIPPED.glob("*.zip")]
    shared = {bundle.manifest.checksums.get(name) for bundle in bundles for name in (LOCATOR, GATE, STRONG)}
    assert shared - {None} == {path.stem for path in (SHIPPED / SHARED).iterdir()} and len(shared) == 4
    assert all(bundle.manifest.format_version == FORMAT_VERSION and not bundle.borrowed for bundle in bundles)


def test_a_result_names_the_release_and_any_network_that_its_bundle_borrows():
    rgb, shipped = draw("dermoscopy", 1).rgb, Screener.load("dermoscopy")
    (old,) = (Path(__file__).parents[1] / "reliability/format1/data/models").glob("roi-glcm-*.zip")
    report, checksums = (
        Screener.load("dermoscopy", model=old).screen(rgb).to_dict(),
        shipped.manifest.checksums,
    )
    assert (report["model"], report["release"]) == (old.stem, version("lesionscope"))
    assert report["borrowed"] == {name: checksums[name][:8] for name in (LOCATOR, GATE)}
    assert shipped.screen(rgb).to_dict()["borrowed"] == {}


def test_a_dermoscopy_bundle_from_before_squamous_cell_carcinoma_is_still_a_main_model():
    manifest = read_bundle(find_bundle("dermoscopy", None)).manifest
    assert "squamous_cell_carcinoma" in manifest.classifier.refer_classes
    older = ("actinic_keratosis", "basal_cell_carcinoma", "melanoma")
    assert replace(manifest, classifier=replace(manifest.classifier, refer_classes=older)).covers_site
    assert not replace(manifest, classifier=replace(manifest.classifier, refer_classes=older[1:])).covers_site


@pytest.mark.parametrize("site", SITES)
def test_a_shipped_bundle_covers_its_site_and_has_a_model_card(site):
    manifest = read_bundle(find_bundle(site, "mobile")).manifest
    assert manifest.covers_site and manifest.classifier.classes == SITES[site].classes
    assert "non-commercial" in manifest.card["use"] and manifest.card["test_results"]
    assert all(
        entry["credit"] and entry["terms"] for entry in manifest.card["data"] + manifest.card["locator_data"]
    )
    assert set(manifest.not_validated_on) == (
        {"child"} if site == "tongue" else {"nail", "child", "dark_skin"}
    )


@pytest.mark.parametrize("site", SITES)
def test_a_shipped_network_holds_no_float_tensor(site):
    files = read_bundle(find_bundle(site, None)).files
    for network in (GATE, LOCATOR, TRUNK, HEAD, *files.keys() & {SECOND_HEAD}):
        tensors = Interpreter(model_content=files[network]).get_tensor_details()
        assert {tensor["dtype"] for tensor in tensors} <= {np.int8, np.int32}


def test_writing_and_reading_changes_nothing(tmp_path):
    bundle = read_bundle(SKIN)
    write_bundle(bundle, tmp_path / "copy.zip")
    assert read_bundle(tmp_path / "copy.zip") == bundle
    assert set(zipfile.ZipFile(tmp_path / "copy.zip").namelist()) == {"manifest.json", *bundle.files}


def test_the_version_follows_the_threshold_and_not_the_card(tmp_path):
    first = read_bundle(SKIN).version
    assert (
        read_bundle(rewritten(tmp_path / "bundle.zip", lambda m: m["card"].update(use="x"))).version == first
    )
    assert (
        read_bundle(
            rewritten(tmp_path / "bundle.zip", lambda m: m["classifier"].update(threshold=0.5))
        ).version
        != first
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda m: m.update(format_version=99, novelty=1), "format 99 is newer"),
        (lambda m: m["checksums"].update({HEAD: "0"}), "head.tflite does not match its checksum"),
        (lambda m: m["classifier"].update(threshold=7), "classifier.threshold"),
        (lambda m: m["pipeline"].update(classifier_steps=["sharpen"]), "pipeline.classifier_steps"),
        (lambda m: m["classifier"]["head_input"]["features"].pop(), "do not fit its manifest"),
        (lambda m: m["classifier"]["head_input"]["features"].__setitem__(0, "shine"), "feature 'shine'"),
        (lambda m: m["pipeline"]["framing"].update(size=128), "do not fit its manifest"),
        (lambda m: m["self_test"].update(class_probabilities=[0.5] * 6), "fails its self-test"),
        (lambda m: m["classifier"]["familiarity"]["whitening"][0].pop(), "classifier.familiarity"),
        (lambda m: m["classifier"]["familiarity"]["whitening"][0].__setitem__(0, 1e308), "whitening.0.0"),
        (lambda m: m["classifier"]["calibration"].update(temperature=1e-320), "fails its self-test"),
        (lambda m: m["checksums"].update({STRONG: "../mobile-skin"}), "holds no strong.tflite"),
        (lambda m: m.pop("locator_outputs"), "names its locator's outputs"),
        (lambda m: m["locator_outputs"].update(outlines=["nail"]), "cannot outline a lesion"),
        (lambda m: m["locator_outputs"]["subjects"].pop(), "do not fit its manifest"),
        (lambda m: m["classifier"]["second_stage"]["head_input"]["mean"].pop(), "do not fit its manifest"),
        (lambda m: m.update(site="tongue"), "for tongue, not skin"),
    ],
)
def test_a_faulty_bundle_is_refused_with_its_name_and_the_cause(tmp_path, change, message):
    with pytest.raises(BundleError, match=rf"bundle\.zip: .*{message}"):
        Screener.load("skin", model=rewritten(tmp_path / "bundle.zip", change))


@pytest.mark.parametrize("length", [0, 100, 1_000_000])
def test_a_bundle_cut_short_is_refused(tmp_path, length):
    (tmp_path / "cut.zip").write_bytes(SKIN.read_bytes()[:length])
    with pytest.raises(BundleError, match="cut short"):
        read_bundle(tmp_path / "cut.zip")
