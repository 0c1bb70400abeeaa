"""The paper's protocol and tables, on photos outside the test split."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from lesionscope.arrays import Floats, Integers, Rgb
from lesionscope.imaging.photo import read_photo
from lesionscope.imaging.resize import resize
from lesionscope.methods import Subject
from lesionscope.methods.firefly_cnn.suspect_areas import at_working_size, normalise, search_region
from lesionscope_host.evaluation import intervals
from lesionscope_host.methods.describing import Described, Describer
from lesionscope_host.methods.design import class_numbers, require_every_class, with_class
from lesionscope_host.methods.models import run
from lesionscope_host.methods.reproduction import Cell, Experiment, Plot, Table, bar_plot
from lesionscope_host.recipes.firefly_cnn import clustering_tables as tables
from lesionscope_host.recipes.firefly_cnn.data import CLASSES, METHOD, SITE, showing_tongue
from lesionscope_host.recipes.firefly_cnn.network import EPOCHS, fit_cnn

_PHOTOS, _VALIDATION_SHARE, _DRAWS = 150, 0.2, 5
_RUNS, _TIMED_PHOTOS = 30, 25
_QUICK_PHOTOS_A_CLASS = 5

# From training pictures, their labels and other pictures: the log-odds that each of the others is abnormal.
Learner = Callable[[Sequence[Rgb], Integers, Sequence[Rgb]], Floats]


def reproduce(experiment: Experiment) -> Iterator[Table | Plot]:
    seed, quick = experiment.seed, experiment.quick
    samples = [s for s in with_class(showing_tongue(experiment.samples), CLASSES) if s.split != "test"]
    require_every_class(samples, CLASSES, _QUICK_PHOTOS_A_CLASS)
    samples = [samples[index] for index in np.random.default_rng(seed).permutation(len(samples))]
    abnormal, normal = (
        [sample for sample in samples if sample.label == name][: _QUICK_PHOTOS_A_CLASS if quick else None]
        for name in CLASSES
    )
    describer = Describer(SITE, METHOD)
    tongues = describer.map_subjects(_tongue, abnormal[: 2 if quick else _RUNS])
    yield tables.areas_table(tongues, seed)
    yield tables.texture_table(tongues, seed)
    yield from tables.time_table(tongues[: 1 if quick else _TIMED_PHOTOS], seed)
    yield tables.seeding_table(tongues, seed)
    yield tables.silhouette_table(tongues, seed)
    photos = describer.describe([*abnormal, *normal], experiment.work_dir)
    yield _suspect_area_table(photos)
    protocol = _protocol_table(photos, 1 if quick else _DRAWS, 1 if quick else EPOCHS, seed)
    yield protocol
    yield bar_plot(protocol, "Accuracy")


def _tongue(subject: Subject) -> tables.Tongue:
    return tables.Tongue(normalise(subject.photo), search_region(subject.outline))


def _suspect_area_table(photos: Sequence[Described]) -> Table:
    rows: list[list[Cell]] = []
    for name in CLASSES:
        own = [photo for photo in photos if photo.sample.label == name]
        marked = [photo.description.measurements["suspect_patches"] > 0 for photo in own]
        rows.append([name, len(own), intervals.share(marked, [photo.sample.group for photo in own])])
    caption = "How often the rule marks anything on a tongue."
    return Table("suspect-areas", caption, ("Label", "Photos", "With a suspect area"), rows)


def _by_cnn(
    pictures: Sequence[Rgb], labels: Integers, others: Sequence[Rgb], epochs: int, seed: int
) -> Floats:
    logits = run(fit_cnn(pictures, labels, epochs, seed), np.stack(others).transpose(0, 3, 1, 2))
    log_odds: Floats = logits[:, 0] - logits[:, 1]
    return log_odds


def _by_thumbnail(pictures: Sequence[Rgb], labels: Integers, others: Sequence[Rgb]) -> Floats:
    """No lesion shows at this size, so this scores what framing and colour cast give away."""
    known, unknown = ([resize(picture, 8, 8).ravel() for picture in part] for part in (pictures, others))
    model = make_pipeline(StandardScaler(), LogisticRegression(C=0.1, max_iter=1000)).fit(known, labels == 0)
    log_odds: Floats = model.decision_function(unknown)
    return log_odds


def _protocol_table(photos: Sequence[Described], draws: int, epochs: int, seed: int) -> Table:
    labels = class_numbers([photo.sample for photo in photos], CLASSES)
    count = min(_PHOTOS, len(photos))
    held = round(_VALIDATION_SHARE * count)
    splitter = StratifiedShuffleSplit(draws, train_size=count - held, test_size=held, random_state=seed)
    splits = list(splitter.split(labels, labels))
    validated = np.concatenate([validation for _, validation in splits])
    sick, groups = labels[validated] == 0, [photos[index].sample.group for index in validated]
    segmented = np.array([photo.description.picture for photo in photos])
    plain = np.array([at_working_size(read_photo(photo.sample.image)) for photo in photos])
    cnn = partial(_by_cnn, epochs=epochs, seed=seed)
    variants: dict[str, tuple[Learner, Rgb]] = {
        "CNN on the segmented photo": (cnn, segmented),
        "CNN on the plain photo": (cnn, plain),
        "Logistic regression on an 8×8 thumbnail": (_by_thumbnail, plain),
    }
    rows: list[list[Cell]] = []
    for name, (learn, pictures) in variants.items():
        scores = np.concatenate(
            [learn(list(pictures[fit]), labels[fit], list(pictures[rest])) for fit, rest in splits]
        )
        right = (scores > 0) == sick
        by_draw = right.reshape(draws, held).mean(axis=1)
        accuracy = intervals.share(right.tolist(), groups)
        auc = intervals.auc(sick.tolist(), scores.tolist(), groups)
        rows.append([name, accuracy, float(by_draw.min()), float(by_draw.max()), auc])
    caption = (
        f"The paper's protocol, in float: {draws} draws of {count} from {len(photos)} tongues, each split "
        f"by photo into {count - held} to train for {epochs} epochs and {held} to validate. The larger class "
        f"is {max(sick.mean(), 1 - sick.mean()):.3f} of the validation photos."
    )
    return Table("protocol", caption, ("Model", "Accuracy", "Worst draw", "Best draw", "AUC"), rows)
