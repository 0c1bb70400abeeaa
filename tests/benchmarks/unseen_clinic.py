"""Results in a clinic that training never saw: python tests/benchmarks/unseen_clinic.py DATA

Both stages, the calibration and the thresholds are fitted again as `make models` does, with MILK10k left
out, and measured on its test splits. The trunks never saw it. The locator saw its training photos, but no
diagnosis or outline of them.
"""

import argparse
from pathlib import Path
from unittest.mock import patch

from lesionscope.models.bundle import STRONG, find_bundle, read_bundle
from lesionscope.sites import NEEDS_REFERRAL, SITES
from lesionscope_host.commands.options import print_figures
from lesionscope_host.recipes import Request
from lesionscope_host.recipes.mobile.classifier import training
from lesionscope_host.recipes.mobile.data.survey import at_most
from lesionscope_host.recipes.mobile.shipped import load_photos
from lesionscope_host.training.bundling import TrainedLocator
from lesionscope_host.training.run import with_test_results
from lesionscope_host.training.targets import Targets

LEFT_OUT = {"skin": "milk10k_skin", "dermoscopy": "milk10k_dermoscopy"}  # one study, both ways


def without_milk10k(photos, site, most):
    known = [sample for sample in photos[site] if sample.dataset != LEFT_OUT[site]]
    train, val = ([sample for sample in known if sample.split == split] for split in ("train", "val"))
    return [*at_most(most, train), *val]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--work-dir", type=Path, default=Path("runs"))
    parser.add_argument("--most", type=int, default=2500, help="a site's training photos, and augmented ones")
    options, prepared = parser.parse_args(), {}
    photos = load_photos(options.data)
    for site in LEFT_OUT:
        bundle = read_bundle(find_bundle(site, None))
        locator, strong = TrainedLocator.of(bundle), bundle.files[STRONG]
        request = Request(
            site, without_milk10k(photos, site, options.most), NEEDS_REFERRAL, options.work_dir / site
        )
        targets = Targets(SITES[site].classes, SITES[site].refer_classes)
        with patch.object(training, "_AUGMENTED_PICTURES", options.most):
            prepared[site] = training.prepare(request, targets, locator, strong, keep=bundle)
    for site, source in LEFT_OUT.items():
        others = [prepared[other] for other in prepared if other != site]
        bundle = training.train_classifier(prepared[site], locator, strong, others)
        test = [sample for sample in photos[site] if sample.dataset == source]
        print_figures(with_test_results(bundle, test, NEEDS_REFERRAL).manifest.card["test_results"])


if __name__ == "__main__":
    main()
