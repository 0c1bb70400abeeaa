"""Asymmetry, border, oblongness and nine colour values, into a 12-15-2 network."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from lesionscope.arrays import Floats, Integers
from lesionscope.methods.abcd import OFFSETS, SHAPE, colour_names, texture_names
from lesionscope.models.bundle import Bundle
from lesionscope.models.manifest import Method
from lesionscope_host.datasets.splits import fold_numbers
from lesionscope_host.evaluation import intervals
from lesionscope_host.evaluation.intervals import Figure
from lesionscope_host.methods.describing import Described, Describer
from lesionscope_host.methods.design import (
    MELANOMA_OR_NOT,
    Design,
    HeadExamples,
    at_most_each,
    class_numbers,
    require_every_class,
    with_class,
)
from lesionscope_host.methods.models import run, standardised
from lesionscope_host.methods.perceptron import descend, perceptron
from lesionscope_host.methods.reproduction import Cell, Experiment, Plot, Table, bar_plot
from lesionscope_host.methods.training import train_method
from lesionscope_host.recipes import Request

SITE, DATASETS = "skin", ("waterloo",)
COLOUR = colour_names("mean", "median", "deviation")
FEATURES = (*SHAPE, *colour_names("mean", "median", "modified_deviation"))
_HIDDEN = (15,)
_LEARNING_RATE = 0.01
_MOST_EPOCHS = 1000
_TRAIN_SHARES = (0.5, 0.7, 0.9)
_FUSED_OFFSET = 24  # the paper's best
_SCORES = ("All photos, best seed", "All photos, mean", "Test photos")


def fit_network(
    standard: Floats, labels: Integers, train: Integers, val: Integers, hidden: Sequence[int], epochs: int
) -> nn.Module:
    """Whole-batch training on the rows `train`, stopped early by the rows `val`."""
    network = perceptron([standard.shape[1], *hidden, len(MELANOMA_OR_NOT)], nn.Tanh)
    inputs, targets = torch.tensor(standard), torch.tensor(labels)

    def loss(rows: Integers) -> Tensor:
        return nn.functional.cross_entropy(network(inputs[rows]), targets[rows])

    return descend(network, lambda: loss(train), epochs, _LEARNING_RATE, lambda: loss(val))


def train(request: Request) -> Bundle:
    def fit_head(examples: HeadExamples) -> nn.Module:
        # A sixth is about 15 of 70 + 15. The data's own val split must stay unseen, for the threshold.
        stops = np.array(fold_numbers(examples.samples, 6)) == 0
        rows = np.flatnonzero(~stops), np.flatnonzero(stops)
        epochs = math.ceil(request.epochs or _MOST_EPOCHS)
        return fit_network(examples.standard, examples.labels, *rows, _HIDDEN, epochs)

    method = Method(name="abcd")
    return train_method(
        request, Design("abcd", "12-15-2 tanh perceptron", method, MELANOMA_OR_NOT, fit_head, FEATURES)
    )


@dataclass(frozen=True)
class Runs:
    """One row for each seed, one column for each photo."""

    right: Integers
    tested: Integers
    groups: Integers

    def on_test(self, among: Integers | bool = True) -> Figure | str:
        counted = self.tested & among
        if not counted.any():
            return "none tested"
        return intervals.share(self.right[counted].tolist(), self.groups[counted.nonzero()[1]].tolist())

    @property
    def scores(self) -> list[Cell]:
        """The paper counts training photos too, and reports its best seed."""
        return [float(self.right.mean(axis=1).max()), float(self.right.mean()), self.on_test()]

    def best_seed(self, among: Integers) -> float:
        return float(self.right[self.right.sum(axis=1).argmax(), among].mean())


@dataclass(frozen=True)
class Protocol:
    photos: Sequence[Described]
    labels: Integers
    seeds: Sequence[int]
    epochs: int

    def run(self, features: tuple[str, ...], share: float = 0.7, hidden: Sequence[int] = _HIDDEN) -> Runs:
        """`share` of the photos train; of the rest, half stop the training and half test."""
        inputs, count = np.array([photo.inputs(features) for photo in self.photos]), len(self.photos)
        right, tested = np.zeros((2, len(self.seeds), count), bool)
        held = max(1, round(count * (1 - share) / 2))
        for row, seed in enumerate(self.seeds):
            torch.manual_seed(seed)
            test, val, fitted = np.split(np.random.default_rng(seed).permutation(count), [held, 2 * held])
            standard = standardised(inputs, fitted, features)
            network = fit_network(standard, self.labels, fitted, val, hidden, self.epochs)
            right[row], tested[row, test] = run(network, standard).argmax(axis=1) == self.labels, True
        return Runs(right, tested, np.array([photo.sample.group for photo in self.photos]))


def reproduce(experiment: Experiment) -> Iterator[Table | Plot]:
    samples = with_class(experiment.samples, MELANOMA_OR_NOT)
    require_every_class(samples, MELANOMA_OR_NOT, fewest=5)
    seeds, epochs = (1, 5) if experiment.quick else (10, _MOST_EPOCHS)
    if experiment.quick:
        samples = at_most_each(15, samples, MELANOMA_OR_NOT, experiment.seed)
    method = Method(name="abcd", parameters={"offsets": list(OFFSETS)})
    photos = Describer(SITE, method, given_masks=True).describe(samples, experiment.work_dir)
    labels = class_numbers(samples, MELANOMA_OR_NOT)
    protocol = Protocol(photos, labels, range(experiment.seed, experiment.seed + seeds), epochs)
    facts = (
        f"{len(samples)} photos, {seeds} seeds; always guessing the larger class scores "
        f"{np.bincount(labels).max() / len(labels):.3f}."
    )

    by_share = [protocol.run(texture_names(2), share) for share in _TRAIN_SHARES]
    yield Table(
        "1-seeds",
        f"Table 1. GLCM at offset 2: accuracy on all photos, by seed and training share. {facts}",
        ["Seed", *(f"{share:.0%}" for share in _TRAIN_SHARES)],
        [
            *(
                [seed, *(float(runs.right[row].mean()) for runs in by_share)]
                for row, seed in enumerate(protocol.seeds)
            ),
            ["Mean", *(float(runs.right.mean()) for runs in by_share)],
            ["Test photos", *(runs.on_test() for runs in by_share)],
        ],
    )
    fused = texture_names(_FUSED_OFFSET)
    comparisons = {
        ("2-offsets", "Table 2. GLCM, training on 50%", "Offset"): {
            str(offset): (texture_names(offset), 0.5) for offset in OFFSETS
        },
        ("3-colour", "Table 3. Nine colour values", "Training share"): {
            f"{share:.0%}": (COLOUR, share) for share in _TRAIN_SHARES
        },
        ("4-glcm-and-colour", f"Table 4. Colour, and GLCM at offset {_FUSED_OFFSET}", "Training share"): {
            f"{share:.0%}": (COLOUR + fused, share) for share in _TRAIN_SHARES
        },
        ("5-abcd", "Table 5. ABCD, training on 70%", "Inputs"): {
            "Ordinary deviation": (SHAPE + COLOUR, 0.7),
            "Modified deviation": (FEATURES, 0.7),
            "Ordinary deviation and GLCM": (SHAPE + COLOUR + fused, 0.7),
            "Modified deviation and GLCM": (FEATURES + fused, 0.7),
        },
    }
    for (name, title, varied), variants in comparisons.items():
        rows = [[variant, *protocol.run(*settings).scores] for variant, settings in variants.items()]
        table = Table(name, f"{title}: accuracy. {facts}", [varied, *_SCORES], rows)
        yield from (table, bar_plot(table, _SCORES[-1]))

    sides, rows = (labels == 0, labels == 1), []
    for layers in (1, 2, 3):
        for width in (15, 20, 25, 30):
            runs = protocol.run(FEATURES, hidden=[width] * layers)
            rows.append(
                [f"{layers} × {width}", *runs.scores, *map(runs.best_seed, sides), *map(runs.on_test, sides)]
            )
    rates = [
        f"{rate}, {where}"
        for where in ("best seed", "test photos")
        for rate in ("Sensitivity", "Specificity")
    ]
    caption = f"Table 6. ABCD with the modified deviation, training on 70%: accuracy and rates. {facts}"
    table = Table("6-layers", caption, ["Hidden layers", *_SCORES, *rates], rows)
    yield from (table, bar_plot(table, _SCORES[-1]))
