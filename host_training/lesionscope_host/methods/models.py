"""Fit a design's networks on some photos, export them, and score others in int8 and in float."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from sklearn.utils.extmath import randomized_svd
from torch import nn

from lesionscope.arrays import Floats, Integers, Rgb
from lesionscope.models import scoring
from lesionscope.models.bundle import HEAD, TRUNK
from lesionscope.models.classifier import embed
from lesionscope.models.manifest import Familiarity, HeadInput
from lesionscope.models.network import Network
from lesionscope_host.methods.describing import Described
from lesionscope_host.methods.design import Design, HeadExamples, class_numbers
from lesionscope_host.training.heads import as_rows, distances, measure_spread, run_int8
from lesionscope_host.training.int8 import export_head

_RANGE_EXAMPLES = 64
_FAMILIARITY_AXES = 12  # a full covariance of a long vector would outweigh the networks


@dataclass(frozen=True)
class Trunks:
    in_float: nn.Module
    tflite: bytes


@dataclass(frozen=True)
class Model:
    trunks: Trunks | None
    head_in_float: nn.Module
    head: bytes
    spread: HeadInput
    familiarity: Familiarity

    @property
    def files(self) -> dict[str, bytes]:
        return {**({TRUNK: self.trunks.tflite} if self.trunks else {}), HEAD: self.head}

    def score(self, photos: Sequence[Described]) -> tuple[Floats, Floats, Floats]:
        """The int8 logits, the distance from the training photos, and the float logits."""
        standard = scoring.standardise(_inputs(photos, self.trunks, self.spread.features), self.spread)
        exact = scoring.standardise(
            _inputs(photos, self.trunks, self.spread.features, in_float=True), self.spread
        )
        return (
            run_int8(self.head, standard),
            distances(standard, self.familiarity),
            run(self.head_in_float, exact),
        )


def run(network: nn.Module, batch: Floats) -> Floats:
    with torch.no_grad():
        outputs: Floats = network.eval()(torch.tensor(batch, dtype=torch.float32)).numpy()
    return outputs


def fit_model(design: Design, photos: Sequence[Described], earlier: Model | None = None) -> Model:
    samples = [photo.sample for photo in photos]
    labels = class_numbers(samples, design.classes)
    trunks = None
    if design.fit_trunk:
        pictures = [_picture(photo) for photo in photos]
        trunk = design.fit_trunk(pictures, labels).eval()
        if earlier and earlier.trunks and earlier.trunks.in_float is trunk:
            trunks = earlier.trunks
        else:
            some = np.random.default_rng(0).permutation(len(pictures))[:_RANGE_EXAMPLES]
            trunks = Trunks(trunk, design.export_trunk(trunk, [pictures[index] for index in some]))
    # The head learns from the int8 trunk, and so makes up for any bias in its rounding.
    inputs = _inputs(photos, trunks, design.features)
    spread = measure_spread(inputs, design.features)
    standard = scoring.standardise(inputs, spread).astype(np.float32)
    head = design.fit_head(
        HeadExamples(standard, labels, samples, spread, trunks.in_float if trunks else None)
    )
    return Model(trunks, head, export_head(head, standard), spread, _fit_familiarity(standard, labels))


def _picture(photo: Described) -> Rgb:
    assert photo.description.picture is not None, "a design with a trunk needs a method that gives a picture"
    return photo.description.picture


def _inputs(
    photos: Sequence[Described], trunks: Trunks | None, features: tuple[str, ...], in_float: bool = False
) -> Floats:
    rest = np.array([photo.inputs(features) for photo in photos])
    if trunks is None:
        return rest
    if in_float:
        maps = (run(trunks.in_float, _picture(photo).transpose(2, 0, 1)[None])[0] for photo in photos)
        return np.hstack([[cells.reshape(len(cells), -1).mean(axis=1) for cells in maps], rest])
    trunk = Network(trunks.tflite)
    return np.hstack([[embed(trunk, _picture(photo))[1] for photo in photos], rest])


def _fit_familiarity(standard: Floats, labels: Integers) -> Familiarity:
    """Class means, and the main axes along which photos differ from them. The caller sets `max_distance`."""
    present, positions = np.unique(labels, return_inverse=True)
    means = np.array([standard[labels == label].mean(axis=0) for label in present], np.float64)
    _, lengths, axes = randomized_svd(standard - means[positions], _FAMILIARITY_AXES, random_state=0)
    whitening = axes.T / (lengths / np.sqrt(len(standard))).clip(0.1)
    return Familiarity(class_means=as_rows(means), whitening=as_rows(whitening), max_distance=1)


def standardised(inputs: Floats, train: Integers, features: tuple[str, ...] = ()) -> Floats:
    """Every row, scaled as a bundle would if it were trained on the rows `train`."""
    return scoring.standardise(inputs, measure_spread(inputs[train], features)).astype(np.float32)
