"""The paper's experiment: three descriptors against six classifiers, in ten-fold cross-validation."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
from scipy.special import logit

from lesionscope.arrays import Floats
from lesionscope.methods import Subject
from lesionscope.methods.sdp_rbm import segmented_lesion
from lesionscope_host.datasets.samples import Sample
from lesionscope_host.datasets.splits import fold_numbers
from lesionscope_host.evaluation import intervals
from lesionscope_host.methods.describing import Describer
from lesionscope_host.methods.design import MELANOMA_OR_NOT, at_most_each, require_every_class, with_class
from lesionscope_host.methods.reproduction import Cell, Experiment, Plot, Table, bar_plot
from lesionscope_host.methods.two_by_two import base_rate, table_figures
from lesionscope_host.recipes.sdp_rbm.order import ALPHAS, order_aucs, patterns_by_order, shorten
from lesionscope_host.recipes.sdp_rbm.rival_classifiers import RIVALS
from lesionscope_host.recipes.sdp_rbm.rival_patterns import binary_pattern, colour_directional_pattern
from lesionscope_host.recipes.sdp_rbm.stack import Settings, stack_scores, train_stack, tune_stack

_FIGURES = ("Specificity", "Sensitivity", "PPV", "F1", "Harmonic mean")
_ISIC_2016 = {"benign": MELANOMA_OR_NOT[1], "malignant": MELANOMA_OR_NOT[0]}
_FOLDS = 10


def reproduce(experiment: Experiment) -> Iterator[Table | Plot]:
    samples = with_class(experiment.samples, MELANOMA_OR_NOT)
    require_every_class(samples, MELANOMA_OR_NOT, _FOLDS)
    if experiment.quick:
        samples = at_most_each(20, samples, MELANOMA_OR_NOT, experiment.seed)
    described = zip(*Describer("dermoscopy").map_subjects(_descriptors, samples), strict=True)
    descriptors = dict(zip(("LBP", "CLDP", "SDP"), map(np.array, described), strict=True))
    yield from _cross_validate("all", descriptors, samples, experiment)

    labels = [_ISIC_2016.get(sample.columns.get("isic2016_label", "")) for sample in samples]
    if all(labels.count(name) >= _FOLDS for name in MELANOMA_OR_NOT):
        kept = np.array([label is not None for label in labels])
        relabelled = [replace(s, label=label) for s, label in zip(samples, labels, strict=True) if label]
        subset = {name: vectors[kept] for name, vectors in descriptors.items()}
        yield from _cross_validate("isic2016", subset, relabelled, experiment)


def _descriptors(subject: Subject) -> tuple[Floats, Floats, Floats]:
    lesion = segmented_lesion(subject)
    return binary_pattern(*lesion), colour_directional_pattern(*lesion), patterns_by_order(*lesion)


def _cross_validate(
    name: str, descriptors: Mapping[str, Floats], samples: Sequence[Sample], experiment: Experiment
) -> Iterator[Table | Plot]:
    """The order, the components and the swarm's settings are all chosen anew inside each fold."""
    fold_count, swarm = (2, (2, 1)) if experiment.quick else (_FOLDS, (4, 2))
    sick = np.array([sample.label == "melanoma" for sample in samples])
    folds = np.array(fold_numbers(samples, fold_count))
    scores: dict[str, Floats] = defaultdict(lambda: np.zeros(len(samples)))
    aucs, seed = [], experiment.seed
    for inside in (folds != fold for fold in np.unique(folds)):
        known_samples = list(compress(samples, inside))
        require_every_class(known_samples, MELANOMA_OR_NOT)
        aucs.append(order_aucs(descriptors["SDP"][inside], sick[inside], known_samples))
        for descriptor, vectors in {**descriptors, "SDP": descriptors["SDP"][:, aucs[-1].argmax()]}.items():
            components = shorten(vectors, inside)
            known, truths, asked = components[inside], sick[inside], components[~inside]
            for rival, classify in RIVALS.items():
                scores[f"{descriptor}, {rival}"][~inside] = classify(known, truths, asked)
            stacks = {"RBM stack": Settings()}
            if descriptor == "SDP":
                stacks["RBM stack, swarm-tuned"] = tune_stack(known, truths, known_samples, *swarm, seed)
            for kind, settings in stacks.items():
                balanced_odds = stack_scores(train_stack(known, truths, settings, seed), asked)
                scores[f"{descriptor}, {kind}"][~inside] = balanced_odds + logit(truths.mean())

    groups = [sample.group for sample in samples]
    grid = Table(
        f"grid-{name}",
        f"{fold_count} grouped folds of {len(samples)} photos ({name}). {base_rate(sick)}",
        ("Descriptor, classifier", *_FIGURES, "Accuracy ± SD", "AUC"),
        [[method, *_figures(sick, found, folds, groups)] for method, found in scores.items()],
    )
    yield grid
    yield bar_plot(grid, "AUC")
    picks = np.bincount(np.argmax(aucs, axis=1), minlength=len(ALPHAS)).tolist()
    yield Table(
        f"order-{name}",
        f"The fractional order, by k-NN inside each fold's training photos ({name}).",
        ("Order", "Mean AUC", "Folds that picked it"),
        list(zip(map(str, ALPHAS), np.mean(aucs, axis=0).tolist(), picks, strict=True)),
    )


def _figures(sick: Floats, scores: Floats, folds: Floats, groups: Sequence[str]) -> list[Cell]:
    figures, right = table_figures(sick, scores > 0), (scores > 0) == sick
    spread = np.std([right[folds == fold].mean() for fold in np.unique(folds)], ddof=1)
    auc = intervals.auc(sick.tolist(), scores.tolist(), groups)
    return [*(figures[name] for name in _FIGURES), f"{right.mean():.3f} ± {spread:.3f}", auc]
