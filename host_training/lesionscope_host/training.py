"""Train a bundle with any recipe, measure it on the test split, and write it."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from lesionscope import Screener
from lesionscope.models.bundle import Bundle, write_bundle
from lesionscope_host import processes
from lesionscope_host.bundling import with_card_entries
from lesionscope_host.evaluation.trials import evaluate_screener
from lesionscope_host.recipes import Request


def train_bundle(train: Callable[[Request], Bundle], request: Request, out: Path) -> Bundle:
    """The test photos among the request's samples are kept from the recipe, and only reported on."""
    out.parent.mkdir(parents=True, exist_ok=True)
    bundle = train(replace(request, samples=[sample for sample in request.samples if sample.split != "test"]))
    test = [sample for sample in request.samples if sample.split == "test"]
    if processes.is_first():
        bundle = with_card_entries(
            bundle, test_results=evaluate_screener(Screener(bundle), test, request.refer)
        )
        write_bundle(bundle, out)
    return bundle
