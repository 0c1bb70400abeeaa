"""Train a `mobile` bundle."""

from copy import replace

from lesionscope.errors import LesionscopeError
from lesionscope.models.bundle import STRONG, Bundle
from lesionscope_host.datasets.taxonomy import classes_to_learn, possible_classes
from lesionscope_host.recipes import Request
from lesionscope_host.recipes.mobile.classifier.adapting import adapt
from lesionscope_host.recipes.mobile.classifier.strong import export_strong
from lesionscope_host.recipes.mobile.classifier.training import prepare, train_classifier
from lesionscope_host.recipes.mobile.classifier.trunk import TRUNK_WEIGHTS
from lesionscope_host.training.bundling import TrainedLocator
from lesionscope_host.training.processes import from_first
from lesionscope_host.training.targets import Targets


def train(request: Request) -> Bundle:
    """Adapt the request's base, or train a whole classifier beside its locator."""
    base = request.base
    assert base is not None
    if not request.whole_network:
        return adapt(request, base)
    if (folder := request.earlier_run) and not from_first((folder / TRUNK_WEIGHTS).is_file):
        raise LesionscopeError(f"{folder}: not the work folder of a finished run from ImageNet")
    classes = classes_to_learn(
        [s for s in request.samples if s.split == "train"], request.site, request.refer
    )
    targets = Targets(classes, tuple(name for name in classes if name in request.refer))
    request = replace(request, samples=[s for s in request.samples if possible_classes(s.label, classes)])
    # A locator needs masks and photos of every site, so the shipped one is kept.
    locator, strong = TrainedLocator.of(base), base.files.get(STRONG) or from_first(export_strong)
    return train_classifier(prepare(request, targets, locator, strong), locator, strong)
