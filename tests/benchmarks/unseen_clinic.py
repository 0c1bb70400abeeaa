"""Results in a clinic that training never saw: python tests/benchmarks/unseen_clinic.py DATA

Both stages, the calibration and the thresholds are fitted again as `make models` does, with one source
left out, and measured on that source's test split. The trunks never saw it. The locator saw its training
photos, but no diagnosis or outline of them.
"""

import argparse
from copy import replace
from pathlib import Path

import numpy as np

from lesionscope.models.bundle import STRONG, find_bundle, read_bundle
from lesionscope.sites import NEEDS_REFERRAL, SITES
from lesionscope_host.commands.options import print_figures
from lesionscope_host.datasets.loading import load
from lesionscope_host.recipes import Request
from lesionscope_host.recipes.mobile.classifier.training import prepare, train_classifier
from lesionscope_host.recipes.mobile.shipped import DATASETS
from lesionscope_host.training.bundling import TrainedLocator
from lesionscope_host.training.run import with_test_results
from lesionscope_host.training.targets import Targets

LEFT_OUT = {"skin": "milk10k_skin", "dermoscopy": "milk10k_dermoscopy"}  # one study, both ways


def without(prepared, source):
    others = np.array([sample.dataset != source for sample in prepared.samples])
    folds = [
        replace(fold, trains=fold.trains & others, held_out=fold.held_out & others) for fold in prepared.folds
    ]
    return replace(prepared, folds=folds)


def measure(prepared, photos, locator, strong, sites):
    blind = {site: without(prepared[site], source) for site, source in LEFT_OUT.items()}
    for site in sites:
        source = LEFT_OUT[site]
        bundle = train_classifier(
            blind[site], locator, strong, [blind[other] for other in blind if other != site]
        )
        test = [sample for sample in photos[site] if sample.dataset == source]
        print_figures(with_test_results(bundle, test, NEEDS_REFERRAL).manifest.card["test_results"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--work-dir", type=Path, default=Path("runs"), help="that of `make models`")
    parser.add_argument("--site", action="append", choices=LEFT_OUT, help="by default, skin")
    options, prepared, photos = parser.parse_args(), {}, {}
    for site in LEFT_OUT:
        bundle = read_bundle(find_bundle(site, None))
        locator, strong = TrainedLocator.of(bundle), bundle.files[STRONG]
        photos[site] = load([options.data / name for name in DATASETS[site]], site).samples
        known = [sample for sample in photos[site] if sample.split != "test"]
        request = Request(site, known, NEEDS_REFERRAL, options.work_dir / site)
        targets = Targets(SITES[site].classes, SITES[site].refer_classes)
        prepared[site] = prepare(request, targets, locator, strong, keep=bundle)
    measure(prepared, photos, locator, strong, options.site or ["skin"])


if __name__ == "__main__":
    main()
