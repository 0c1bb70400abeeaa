"""Adapting a shipped model to real photos of one set must not cost it another."""

from copy import replace
from pathlib import Path

import numpy as np
import pytest

from kiosk_support.field import LONG_RUN
from lesionscope import Screener
from lesionscope.models.bundle import find_bundle, read_bundle
from lesionscope.models.manifest import Calibration
from lesionscope.sites import NEEDS_REFERRAL
from lesionscope_host.datasets.labels import Sample, read_datasets
from lesionscope_host.evaluation.trials import evaluate_screener
from lesionscope_host.recipes import Request, trainer
from lesionscope_host.recipes.mobile.classifier import adapting
from lesionscope_host.training.cross_validation import HeldOut


def split(folder, name):
    return [replace(sample, mask=None) for sample in read_datasets([folder]) if sample.split == name]


@pytest.mark.parametrize("only_referred", [False, True] if LONG_RUN else [False])
def test_adapting_to_other_photos_keeps_what_the_model_knew(shared_data, tmp_path, only_referred):
    # Dermoscopy photos are as far from the phone photos as a new clinic's could be, and the locator lets
    # only those through that it is unsure of; waterloo adds another camera and a label of its own.
    new = split(shared_data / "waterloo", "train") + split(shared_data / "isic2017", "train")[:300]
    new = [sample for sample in new if sample.label in NEEDS_REFERRAL or not only_referred]
    base = read_bundle(find_bundle("skin", None))
    adapted = trainer("mobile")(Request("skin", new, NEEDS_REFERRAL, tmp_path, epochs=2, folds=2, base=base))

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
    plain = Calibration(1, (0,) * len(old.classes), old.calibration.class_shares, 1, 0)
    second = replace(old.second_stage, clear_below=0.03, calibration=plain)
    old = replace(old, threshold=0.3, melanoma_threshold=0.1, calibration=plain, second_stage=second)
    samples = [
        Sample("set", Path(f"{n}.jpg"), "melanoma" if n < 50 else "nevus", str(n), "train")
        for n in range(100)
    ]
    chances = np.full((100, len(old.classes)), 1e-9)
    chances[:, [old.classes.index("melanoma"), old.classes.index("nevus")]] = chance, 1 - chance
    new, *_ = adapting.lower_threshold(old, HeldOut(samples, np.log(chances), np.zeros(100), np.log(chances)))
    assert new.threshold == pytest.approx(chance if falls else 0.3)
    assert new.second_stage.clear_below == pytest.approx(new.threshold / 10)
