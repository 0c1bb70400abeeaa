"""What the recipe learns from."""

from collections.abc import Sequence

from lesionscope import sites
from lesionscope.methods.firefly_cnn import Parameters
from lesionscope.models.manifest import Method
from lesionscope.shapes import plain
from lesionscope_host.datasets.samples import Sample

SITE = "tongue"
CLASSES = sites.SITES[SITE].classes  # abnormal first
METHOD = Method(name="firefly-cnn", parameters=plain(Parameters()))


def showing_tongue(samples: Sequence[Sample]) -> list[Sample]:
    """A data set of whole mouths can mark the photos without a tongue."""
    return [sample for sample in samples if sample.shows_tongue or "shows_tongue" not in sample.columns]
