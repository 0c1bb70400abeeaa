"""Adapt shipped models to 200 photos of one data set, and measure them on that set and on another.

python tests/benchmarks/forgetting.py [FOLDER OF DATA SETS]
"""

import random
import sys
from dataclasses import replace
from pathlib import Path

from lesionscope import Screener
from lesionscope.models.bundle import find_bundle, read_bundle
from lesionscope.sites import NEEDS_REFERRAL
from lesionscope_host.datasets.labels import read_datasets
from lesionscope_host.evaluation.trials import evaluate_screener
from lesionscope_host.recipes import Request, trainer

DATA = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parents[3] / "shared/data"
CASES = [
    ("dermoscopy", "pad_ufes_20", "ham10000"),
    ("dermoscopy", "isic2017", "ham10000"),
    ("skin", "waterloo", "pad_ufes_20"),
]


def split(name, which):
    return [replace(sample, mask=None) for sample in read_datasets([DATA / name]) if sample.split == which]


def change(bundles, name):
    figures = [evaluate_screener(Screener(bundle), split(name, "test"))[name] for bundle in bundles]
    before, after = (found.get("refer_auc") or found["melanoma_auc"] for found in figures)
    return "{old:.3f} to {value:.3f} ({low:.2f}–{high:.2f}), n={n}".format(old=before["value"], **after)


print("| Model | Adapted to | AUC on that set | Other set | AUC on it |\n|---|---|---|---|---|")
for site, new, other in CASES:
    photos = split(new, "train")
    photos = random.Random(0).sample(photos, min(200, len(photos)))
    base = read_bundle(find_bundle(site, None))
    bundles = base, trainer("mobile")(Request(site, photos, NEEDS_REFERRAL, Path(), base=base))
    print(f"| {site} | {new} | {change(bundles, new)} | {other} | {change(bundles, other)} |", flush=True)
