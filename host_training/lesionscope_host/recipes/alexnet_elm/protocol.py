"""The paper's experiments: melanoma or not on 80/20 splits, and its optimiser against others."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import compress

import numpy as np
from sklearn.linear_model import LogisticRegression

from lesionscope.arrays import Floats
from lesionscope_host.datasets.splits import fold_numbers
from lesionscope_host.evaluation import intervals
from lesionscope_host.methods.describing import Describer
from lesionscope_host.methods.design import MELANOMA_OR_NOT, at_most_each, require_every_class, with_class
from lesionscope_host.methods.models import run, standardised
from lesionscope_host.methods.reproduction import Cell, Experiment, Plot, Table, bar_plot
from lesionscope_host.methods.search import Optimiser
from lesionscope_host.methods.two_by_two import base_rate, table_figures
from lesionscope_host.recipes.alexnet_elm.elm import fit_elm
from lesionscope_host.recipes.alexnet_elm.grasshopper import grasshopper, improved_grasshopper
from lesionscope_host.recipes.alexnet_elm.optimiser_tables import optimiser_tables
from lesionscope_host.recipes.alexnet_elm.starts import first_weights, set_aside_ham10000, trunk_fitter

_FIGURES = ("Sensitivity", "Specificity", "PPV", "NPV", "F1", "MCC")
_MACHINES: dict[str, Optimiser | None] = {
    "ELM, random": None,
    "ELM, GOA": grasshopper,
    "ELM, IGOA": improved_grasshopper,
}
_FOLDS = 5


def reproduce(experiment: Experiment) -> Iterator[Table | Plot]:
    table = classification_table(experiment)
    yield table
    yield bar_plot(table, "AUC")
    runs, iterations = (2, 3) if experiment.quick else (30, 200)
    yield from optimiser_tables(runs, iterations, experiment.seed)


def classification_table(experiment: Experiment) -> Table:
    """Five 80/20 splits that test every photo once, since a single one would hold few melanomas."""
    task, pretraining = set_aside_ham10000(experiment.samples)
    samples, seed = with_class(task, MELANOMA_OR_NOT), experiment.seed
    require_every_class(samples, MELANOMA_OR_NOT, _FOLDS)
    fold_count, epochs = _FOLDS, None
    if experiment.quick:
        samples = at_most_each(20, samples, MELANOMA_OR_NOT, seed)
        pretraining, fold_count, epochs = pretraining[:32], 2, 1
    fit_trunk = trunk_fitter(first_weights(False, None, seed), pretraining, epochs, seed, experiment.work_dir)
    pictures = Describer("dermoscopy").map_subjects(lambda subject: subject.crop, samples)
    sick = np.array([sample.label == "melanoma" for sample in samples])
    folds = np.array(fold_numbers(samples, fold_count))
    scores: dict[str, Floats] = defaultdict(lambda: np.zeros(len(samples)))
    embedded_by = None
    for inside in (folds != fold for fold in np.unique(folds)):
        require_every_class(list(compress(samples, inside)), MELANOMA_OR_NOT)
        trunk = fit_trunk(list(compress(pictures, inside)), sick[inside])
        if trunk is not embedded_by:
            embeddings = np.vstack([run(trunk, picture.transpose(2, 0, 1)[None]) for picture in pictures])
            embedded_by = trunk
        standard = standardised(embeddings, inside)
        softmax = LogisticRegression(C=0.01, max_iter=1000).fit(standard[inside], sick[inside])
        scores["Softmax layer"][~inside] = softmax.decision_function(standard[~inside])
        for name, optimiser in _MACHINES.items():
            scores[name][~inside] = fit_elm(standard[inside], sick[inside], optimiser, seed).scores(
                standard[~inside]
            )

    groups = [sample.group for sample in samples]

    def row(name: str, found: Floats) -> list[Cell]:
        figures = table_figures(sick, found > 0)
        accuracy = intervals.share(((found > 0) == sick).tolist(), groups)
        auc = intervals.auc(sick.tolist(), found.tolist(), groups)
        return [name, accuracy, *(figures[figure] for figure in _FIGURES), auc]

    trunk_data = f"{len(pretraining)} HAM10000 photos" if pretraining else "each split's training photos"
    return Table(
        "classifiers",
        f"{fold_count} grouped splits of {len(samples)} photos; the trunk learnt from {trunk_data}. "
        + base_rate(sick),
        ("On AlexNet's embedding", "Accuracy", *_FIGURES, "AUC"),
        [row(name, found) for name, found in scores.items()],
    )
