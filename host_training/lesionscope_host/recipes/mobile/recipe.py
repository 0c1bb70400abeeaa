"""Train a `mobile` bundle."""

from lesionscope.errors import LesionscopeError
from lesionscope.models.bundle import GATE, LOCATOR, Bundle
from lesionscope_host.processes import from_first
from lesionscope_host.recipes import Request
from lesionscope_host.recipes.mobile.adapting import adapt
from lesionscope_host.recipes.mobile.fine_tuning import TRUNK_WEIGHTS, TrainedLocator, fine_tune


def train(request: Request) -> Bundle:
    base = request.base
    assert base is not None
    if not request.whole_network:
        return adapt(request, base)
    if (folder := request.earlier_run) and not from_first((folder / TRUNK_WEIGHTS).is_file):
        raise LesionscopeError(f"{folder}: not the work folder of a finished run from ImageNet")
    # A locator needs masks and photos of every site, so the shipped one is kept.
    files = {name: base.files[name] for name in (LOCATOR, GATE)}
    return fine_tune(request, TrainedLocator(files, base.manifest.card["locator_data"]))
