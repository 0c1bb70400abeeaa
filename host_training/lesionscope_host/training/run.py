"""Train a bundle with any recipe, measure it on the test split, and write it."""

from collections.abc import Callable, Collection, Sequence
from copy import replace
from pathlib import Path

from lesionscope import Screener
from lesionscope.models.bundle import (
    GATE,
    LOCATOR,
    SHARED,
    SHIPPED,
    STRONG,
    Bundle,
    read_bundle,
    write_bundle,
)
from lesionscope_host.datasets.samples import Sample
from lesionscope_host.evaluation.trials import evaluate_screener
from lesionscope_host.recipes import Request
from lesionscope_host.training import processes
from lesionscope_host.training.bundling import with_card_entries


def train_bundle(train: Callable[[Request], Bundle], request: Request, out: Path) -> Bundle:
    """The test photos among the request's samples are kept from the recipe, and only reported on."""
    out.parent.mkdir(parents=True, exist_ok=True)
    bundle = train(replace(request, samples=[sample for sample in request.samples if sample.split != "test"]))
    if processes.is_first():
        bundle = with_test_results(bundle, request.samples, request.refer)
        store(bundle, out)
    return bundle


def with_test_results(bundle: Bundle, samples: Sequence[Sample], refer: Collection[str]) -> Bundle:
    """The bundle, with its figures on the test split in its card."""
    test = [sample for sample in samples if sample.split == "test"]
    return with_card_entries(bundle, test_results=evaluate_screener(Screener(bundle), test, refer))


def store(bundle: Bundle, path: Path) -> None:
    """Write a whole bundle. Inside the package, the networks that its bundles share are kept once."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.parent.resolve() != SHIPPED.resolve():
        write_bundle(bundle, path)
        return
    shared = [name for name in (LOCATOR, GATE, STRONG) if name in bundle.manifest.checksums]
    (SHIPPED / SHARED).mkdir(exist_ok=True)
    for name in shared:
        (SHIPPED / SHARED / f"{bundle.manifest.checksums[name]}.tflite").write_bytes(bundle.files[name])
    write_bundle(bundle, path, without=shared)
    used = {
        digest for one in SHIPPED.glob("*.zip") for digest in read_bundle(one).manifest.checksums.values()
    }
    for network in (SHIPPED / SHARED).iterdir():
        if network.stem not in used:
            network.unlink()
