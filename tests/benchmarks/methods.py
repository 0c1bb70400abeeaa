"""Measure each published method's shipped bundle, and the default model, on the same test photos.

    python tests/benchmarks/methods.py DATA [RECIPE...]

DATA holds the public data sets. Times are the processor time of one thread.
"""

import argparse
import io
import os
import statistics
import time
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import cv2
import numpy as np
from PIL import Image

from lesionscope import Screener
from lesionscope.imaging.photo import decode_photo
from lesionscope.models.bundle import find_bundle
from lesionscope_host.datasets.labels import read_datasets
from lesionscope_host.datasets.provenance import site_of
from lesionscope_host.datasets.splits import settle_splits
from lesionscope_host.datasets.taxonomy import NOT_MELANOMA
from lesionscope_host.evaluation import intervals
from lesionscope_host.methods.design import class_numbers, with_class
from lesionscope_host.methods.reproduction import Table

TEST_SETS = {
    "roi-glcm": "ham10000",
    "abcd": "waterloo",
    "sdp-rbm": "isic2017",
    "firefly-cnn": "oral",
    "alexnet-elm": "isic2017",
}
TIMED_AT_FULL_SIZE = 6


def screen_all(screener, files):
    """Each file's result, and the median milliseconds of those that were assessed."""
    results, times = [], []
    for file in files:
        start = time.thread_time()
        results.append(screener.screen(file if isinstance(file, Path) else decode_photo(file, "photo")))
        if results[-1].risk is not None:
            times.append(1000 * (time.thread_time() - start))
    return results, f"{statistics.median(times):.0f}" if times else "all sent back"


def at_twelve_megapixels(paths):
    for path in paths:
        file = io.BytesIO()
        Image.open(path).resize((4032, 3024), Image.Resampling.BICUBIC).save(file, "JPEG", quality=92)
        yield file.getvalue()


def chances_of(classes, result):
    """The default model has more classes, so its probabilities are reduced to the recipe's."""
    found = {NOT_MELANOMA: 1 - result.probabilities.get("melanoma", 0), **result.probabilities}
    chances = np.array([found[name] for name in classes])
    return chances / chances.sum()


def scores(samples, results, classifier):
    labels, groups = class_numbers(samples, classifier.classes), np.array([s.group for s in samples])
    chances = np.array([chances_of(classifier.classes, result) for result in results])
    refer = np.isin(classifier.classes, classifier.refer_classes)
    sick, referred = refer[labels], np.array([result.outcome == "refer" for result in results])
    return [
        intervals.share((chances.argmax(axis=1) == labels).tolist(), groups),
        float(np.bincount(labels).max() / len(labels)),
        intervals.auc(sick, chances[:, refer].sum(axis=1), groups),
        intervals.share(referred[sick].tolist(), groups[sick]),
        intervals.share((~referred[~sick]).tolist(), groups[~sick]),
    ]


def measure(recipe, data):
    """The recipe's and the default model's rows of the first table, and the recipe's of the second."""
    dataset = TEST_SETS[recipe]
    site = site_of(dataset)
    screener, default = Screener.load(site, model=recipe), Screener.load(site)
    classifier = screener.manifest.classifier
    samples = with_class(settle_splits(read_datasets([data / dataset])), classifier.classes)
    samples = [s for s in samples if s.split == "test" and s.columns.get("shows_tongue") != "0"]
    paths = [sample.image for sample in samples]
    (ours, ours_ms), (usual, usual_ms) = (screen_all(model, paths) for model in (screener, default))
    kept = [n for n, pair in enumerate(zip(ours, usual, strict=True)) if None not in (r.risk for r in pair)]
    large = sorted(data.glob(f"full_size/{site}_*.jpg")) or [paths[n] for n in kept[:TIMED_AT_FULL_SIZE]]
    large = list(at_twelve_megapixels(large)) * 3
    photos = f"{len(kept)} of {len(samples)}, `{dataset}`"
    rows = [
        [name, shown, *scores([samples[n] for n in kept], [results[n] for n in kept], classifier)]
        for name, shown, results in ((f"`{recipe}`", photos, ours), ("default", "the same", usual))
    ]
    int8, in_float = (screener.card["quantisation"][name] for name in ("int8_auc", "float_auc"))
    return rows, [
        f"`{recipe}`",
        int8["n"],
        int8["value"],
        in_float["value"],
        f"{ours_ms} ({usual_ms})",
        f"{screen_all(screener, large)[1]} ({screen_all(default, large)[1]})",
        f"{find_bundle(site, recipe).stat().st_size / 1e6:.2f}",
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("recipes", nargs="*", default=list(TEST_SETS))
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    results, costs = zip(*(measure(recipe, arguments.data) for recipe in arguments.recipes), strict=True)
    header = ["Model", "Photos assessed", "Accuracy", "Majority class", "AUC", "Sensitivity", "Specificity"]
    print(Table("", "On the test split:", header, [row for rows in results for row in rows]).markdown())
    header = [
        "Recipe",
        "Held-out photos",
        "int8 AUC",
        "Float AUC",
        "ms, test photo",
        "ms, 12 megapixels",
        "MB",
    ]
    print(Table("", "Rounding, time (the default model's in brackets) and size:", header, costs).markdown())


if __name__ == "__main__":
    main()
