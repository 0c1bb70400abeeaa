"""Six texture features of an Otsu region of interest, into a 6-100-100-100-5 network."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np
import torch
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import StratifiedShuffleSplit
from torch import Tensor, nn

from lesionscope.arrays import Floats, Integers
from lesionscope.imaging.photo import read_photo
from lesionscope.methods.roi_glcm import MEASUREMENTS, SIZE, Parameters, enhanced_frame, measure_roi
from lesionscope.methods.roi_glcm.otsu_roi import find_roi
from lesionscope.models.bundle import Bundle
from lesionscope.models.manifest import Method
from lesionscope.models.scoring import join_inputs
from lesionscope.shapes import plain
from lesionscope.sites import NEEDS_REFERRAL
from lesionscope_host.datasets.pixels import load_mask
from lesionscope_host.datasets.samples import Sample
from lesionscope_host.datasets.taxonomy import classes_to_learn
from lesionscope_host.evaluation import intervals
from lesionscope_host.methods.design import (
    Design,
    at_most_each,
    class_number,
    class_numbers,
    require_every_class,
)
from lesionscope_host.methods.models import run, standardised
from lesionscope_host.methods.perceptron import descend, perceptron
from lesionscope_host.methods.reproduction import Cell, Experiment, Plot, Table, bar_plot
from lesionscope_host.methods.training import train_method
from lesionscope_host.recipes import Request
from lesionscope_host.training.processes import shared_map

SITE, DATASETS = "dermoscopy", ("ham10000",)
CLASSES = ("basal_cell_carcinoma", "benign_keratosis", "dermatofibroma", "melanoma", "nevus")
THREE = ("roi_contrast", "roi_energy", "roi_homogeneity")
SIX = (*THREE, "roi_mean", "roi_deviation", "roi_entropy")
_HIDDEN = (100, 100, 100)
_LEARNING_RATE = 1e-4
_BATCH = 64
_STEPS = 8000
_MOST_OF_A_CLASS = 400  # six features gain nothing from more
_CUT_OFFS, _ORDERS = (0.25, 0.5, 1.0, 2.0, 4.0, 8.0), (1, 2, 4)
_MASKS_OF_A_CLASS = 12


def classes_in(samples: Sequence[Sample], site: str, refer: frozenset[str]) -> tuple[str, ...]:
    """Those of the paper's five that the photos have or, if those cannot be triaged, the photos' own."""
    numbers = {class_number(sample, CLASSES) for sample in samples}
    present = tuple(name for number, name in enumerate(CLASSES) if number in numbers)
    return (
        present if len({name in refer for name in present}) == 2 else classes_to_learn(samples, site, refer)
    )


def filter_overlaps(
    samples: Sequence[Sample], classes: tuple[str, ...], each: int
) -> dict[Parameters, Floats]:
    """For each filter, the Jaccard index of its region with the mask of each of a few photos."""
    masked = at_most_each(each, [sample for sample in samples if sample.mask], classes, seed=0)
    frames = [(enhanced_frame(read_photo(s.image)), load_mask(s, (SIZE, SIZE))) for s in masked]
    overlaps = {}
    for cut_off, order in product(_CUT_OFFS, _ORDERS) if frames else ():
        pairs = ((find_roi(frame, cut_off, order), mask) for frame, mask in frames if mask is not None)
        overlaps[Parameters(cut_off=cut_off, order=order)] = np.array(
            [np.count_nonzero(roi & mask) / max(int(np.count_nonzero(roi | mask)), 1) for roi, mask in pairs]
        )
    return overlaps


def best_filter(overlaps: dict[Parameters, Floats]) -> Parameters:
    return max(overlaps, key=lambda parameters: overlaps[parameters].mean(), default=Parameters())


def fit_network(standard: Floats, labels: Integers, class_count: int, steps: int) -> nn.Module:
    """Log-sigmoid throughout, under mean squared error. It gives its outputs before their last sigmoid."""
    network = perceptron([standard.shape[1], *_HIDDEN, class_count], nn.Sigmoid)
    for weights in (values for values in network.parameters() if values.ndim == 2):
        # At PyTorch's usual scale, three sigmoids flatten the signal before so slow a rate can recover it.
        nn.init.xavier_uniform_(weights, gain=4)
    inputs, targets = torch.tensor(standard), torch.eye(class_count)[labels]
    evenly = torch.tensor(1 / np.bincount(labels)[labels])  # the paper's classes are of equal size
    batches = iter(torch.multinomial(evenly, steps * _BATCH, replacement=True).view(steps, _BATCH))

    def loss() -> Tensor:
        batch = next(batches)
        return nn.functional.mse_loss(network(inputs[batch]).sigmoid(), targets[batch])

    return descend(network, loss, steps, _LEARNING_RATE)


def train(request: Request) -> Bundle:
    training = [sample for sample in request.samples if sample.split == "train"]
    classes = classes_in(training, request.site, request.refer)
    parameters = best_filter(filter_overlaps(training, classes, _MASKS_OF_A_CLASS))
    chosen = at_most_each(_MOST_OF_A_CLASS, training, classes, request.seed)
    val = [sample for sample in request.samples if sample.split == "val"]
    # Calibrating on photos whose common classes were thinned out would overstate the rare ones.
    thinned = np.bincount(class_numbers(chosen, classes)).max() == _MOST_OF_A_CLASS
    steps = math.ceil(request.epochs * math.ceil(len(chosen) / _BATCH)) if request.epochs else _STEPS
    design = Design(
        recipe="roi-glcm",
        network=f"{'-'.join(map(str, (len(SIX), *_HIDDEN, len(classes))))} log-sigmoid perceptron",
        method=Method(name="roi-glcm", parameters=plain(parameters)),
        classes=classes,
        features=SIX,
        fit_head=lambda examples: fit_network(examples.standard, examples.labels, len(classes), steps),
    )
    return train_method(replace(request, samples=chosen + val, folds=1 if thinned else request.folds), design)


def reproduce(experiment: Experiment) -> Iterator[Table | Plot]:
    each, repeats, steps, masks = (10, 1, 100, 1) if experiment.quick else (100, 5, _STEPS, _MASKS_OF_A_CLASS)
    classes = classes_in(experiment.samples, SITE, NEEDS_REFERRAL)
    require_every_class(experiment.samples, classes, fewest=5)
    samples = at_most_each(each, experiment.samples, classes, experiment.seed)
    # The filter is chosen on other lesions than the protocol will test on.
    used = {sample.group for sample in samples}
    others = [sample for sample in experiment.samples if sample.split == "train" and sample.group not in used]
    overlaps = filter_overlaps(others, classes, masks)
    parameters = best_filter(overlaps)
    if overlaps:
        yield Table(
            "filter",
            f"Mean Jaccard index with the masks of {len(overlaps[parameters])} training photos.",
            ["Order", *(f"Cut-off {cut_off:g}" for cut_off in _CUT_OFFS)],
            [
                [order, *(float(overlaps[Parameters(cut_off=c, order=order)].mean()) for c in _CUT_OFFS)]
                for order in _ORDERS
            ],
        )
    readings = np.array(shared_map(lambda sample: _readings(sample, parameters), samples, "describing"))
    grey, binary = readings[:, 0], readings[:, 1]
    labels = class_numbers(samples, classes)
    yield Table(
        "features",
        f"The range of each feature in each class, over {len(samples)} photos.",
        ["Feature", *classes],
        [
            [name, *(_range(values[labels == label]) for label in range(len(classes)))]
            for name, values in zip(MEASUREMENTS, grey.T, strict=True)
        ],
    )
    splitter = StratifiedShuffleSplit(repeats, test_size=0.2, random_state=experiment.seed)
    splits = list(splitter.split(labels, labels))
    tested = np.concatenate([test for _, test in splits])
    variants = {
        "3 features": (grey, THREE),
        "6 features": (grey, SIX),
        "11 features": (grey, MEASUREMENTS),
        "6 features of the binary region": (binary, SIX),
    }
    rows: list[list[Cell]] = []
    guesses = {}
    for name, (reading, features) in variants.items():
        torch.manual_seed(experiment.seed)
        inputs, on_train, on_test = reading[:, [MEASUREMENTS.index(feature) for feature in features]], [], []
        for fitted, test in splits:
            standard = standardised(inputs, fitted, features)
            guessed = run(
                fit_network(standard[fitted], labels[fitted], len(classes), steps), standard
            ).argmax(1)
            on_train.append((guessed == labels)[fitted].mean())
            on_test.append(guessed[test])
        guesses[name] = np.concatenate(on_test)
        right = (guesses[name] == labels[tested]).tolist()
        accuracy = intervals.share(right, [samples[index].group for index in tested])
        rows.append([name, accuracy, float(np.mean(on_train))])
    table = Table(
        "ablation",
        f"{len(samples)} photos of {len(classes)} classes, split 80/20 at random {repeats} times. "
        f"Always guessing the largest class scores {np.bincount(labels).max() / len(labels):.3f}.",
        ["Inputs", "Test accuracy", "Training accuracy"],
        rows,
    )
    yield from (table, bar_plot(table, "Test accuracy"))
    counts = confusion_matrix(labels[tested], guesses["6 features"], labels=range(len(classes)))
    yield Table(
        "confusion",
        "Six features: each true class's test photos by the class guessed, summed over the splits.",
        ["True class", *classes],
        [[name, *row] for name, row in zip(classes, counts.tolist(), strict=True)],
    )


def _readings(sample: Sample, parameters: Parameters) -> list[Floats]:
    """The eleven features of the grey region, and of the region as plain white."""
    frame = enhanced_frame(read_photo(sample.image))
    roi = find_roi(frame, parameters.cut_off, parameters.order)
    return [join_inputs(np.empty(0), measure_roi(picture, roi), MEASUREMENTS) for picture in (frame, roi)]


def _range(values: Floats) -> str:
    return f"{values.min():.3f} to {values.max():.3f}"
