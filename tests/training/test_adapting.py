"""Adapting a shipped model to real photos of one set must not cost it another."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from lesionscope import Screener
from lesionscope.models.bundle import find_bundle, read_bundle
from lesionscope.sites import NEEDS_REFERRAL
from lesionscope_host.datasets.labels import Sample, read_datasets
from lesionscope_host.evaluation.trials import evaluate_screener
from lesionscope_host.recipes import Request, trainer
from lesionscope_host.recipes.mobile import adapting
from lesionscope_host.training.cross_validation import HeldOut
from lesionscope_host.training.targets import Targets


def split(folder, name):
    return [replace(sample, mask=None) for sample in read_datasets([folder]) if sample.split == name]


@pytest.mark.parametrize("only_referred", [False, True])
def test_adapting_to_other_photos_keeps_what_the_model_knew(shared_data, tmp_path, only_referred):
    # Dermoscopy photos are as far from the phone photos as a new clinic's could be, and the locator lets
    # only those through that it is unsure of; waterloo adds another camera and a label of its own.
    new = split(shared_data / "waterloo", "train") + split(shared_data / "isic2017", "train")[:300]
    new = [sample for sample in new if sample.label in NEEDS_REFERRAL or not only_referred]
    base = read_bundle(find_bundle("skin", None))
    adapted = trainer("mobile")(Request("skin", new, NEEDS_REFERRAL, tmp_path, epochs=3, folds=2, base=base))

    old_photos = split(shared_data / "pad_ufes_20", "val")
    before, after = (
        evaluate_screener(Screener(bundle), old_photos)["pad_ufes_20"] for bundle in (base, adapted)
    )
    assert after["refer_auc"]["value"] >= before["refer_auc"]["value"] - 0.02
    assert after["sensitivity"]["value"] >= before["sensitivity"]["value"] - 0.02
    old, new = base.manifest.classifier.threshold, adapted.manifest.classifier.threshold
    assert new == old if only_referred else new <= old


@pytest.mark.parametrize(("chance", "falls"), [(0.2, False), (0.05, True)])
def test_only_melanomas_that_both_thresholds_miss_lower_the_risks(chance, falls):
    old = read_bundle(find_bundle("skin", None)).manifest.classifier
    calibration = old.calibration.model_copy(update={"risk_slope": 1.0, "risk_bias": 0.0})
    old = old.model_copy(update={"threshold": 0.3, "melanoma_threshold": 0.1, "calibration": calibration})
    samples = [
        Sample("set", Path(f"{n}.jpg"), "melanoma" if n < 50 else "nevus", str(n), "train")
        for n in range(100)
    ]
    chances = np.full((100, len(old.classes)), 1e-9)
    chances[:, [old.classes.index("melanoma"), old.classes.index("nevus")]] = chance, 1 - chance
    held_out = HeldOut(samples, np.log(chances), np.zeros(100))
    targets, means = Targets(old.classes, old.refer_classes), np.array(old.familiarity.class_means)
    new, *_ = adapting._settle(old, targets, held_out, means)
    assert new.threshold == pytest.approx(chance if falls else 0.3)
