"""What each part of the shipped models adds, on the test splits: python tests/benchmarks/ablation.py DATA"""

import argparse
import csv
from copy import replace
from functools import cache
from pathlib import Path

import numpy as np
import torch
from lesionscope_host.recipes.mobile.networks import GateNetwork, as_batch
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from lesionscope import Screener
from lesionscope.features.names import COLOUR, SHAPE, TEXTURE
from lesionscope.imaging.crop import WHOLE, cut
from lesionscope.imaging.photo import read_photo
from lesionscope.models.bundle import find_bundle, read_bundle
from lesionscope.models.classifier import Classifier
from lesionscope.screening.answers import read_answers
from lesionscope.screening.examiner import Examiner
from lesionscope.screening.stopwatch import Stopwatch
from lesionscope.sites import NEEDS_REFERRAL
from lesionscope_host.datasets.labels import read_datasets
from lesionscope_host.datasets.pixels import load_mask
from lesionscope_host.evaluation import intervals
from lesionscope_host.recipes.mobile.data.grafts import draw_lesion, transplant

DATASETS = {"skin": "pad_ufes_20", "dermoscopy": "ham10000", "tongue": "oral"}
FEATURES = {"GLCM": TEXTURE, "colour": COLOUR, "shape": SHAPE, "all three": (*TEXTURE, *COLOUR, *SHAPE)}
STEPS = ("colour_constancy", "flatten_illumination", "remove_hair")
WARNING_SIGNS = ("bleed", "grew", "changed")
SYMPTOMS = (*WARNING_SIGNS, "itch", "hurt", "elevation")
MOST_TRAINING_PHOTOS = 2000


def is_sick(samples):
    return np.array([sample.label in NEEDS_REFERRAL for sample in samples])


def groups(samples):
    return [sample.group for sample in samples]


def shown(figure, form=".3f"):
    return f"{figure['value']:{form}} ({figure['low']:{form}} to {figure['high']:{form}})"


def print_table(title, columns):
    print(f"\n| {title} |", " | ".join(columns), "|\n|" + "---|" * (1 + len(columns)))
    for name in dict.fromkeys(name for rows in columns.values() for name in rows):
        print(f"| {name} |", " | ".join(rows.get(name, "") for rows in columns.values()), "|")


def fitted_scores(train_inputs, train_sick, inputs):
    strength = 1 if np.shape(inputs)[1] < 100 else 0.01
    regression = LogisticRegression(C=strength, max_iter=2000)
    model = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler(), regression)
    return model.fit(train_inputs, train_sick).decision_function(inputs)


class Site:
    """One data set's usable photos, as the site's bundle crops them."""

    def __init__(self, bundle, samples):
        self.bundle, self.manifest = bundle, bundle.manifest
        self.steps = (*self.manifest.pipeline.classifier_steps, *self.manifest.pipeline.measurement_steps)
        train = [sample for sample in samples if sample.split == "train"]
        samples = train[:: 1 + len(train) // MOST_TRAINING_PHOTOS] + [s for s in samples if s.split == "test"]
        examiner = self.examiner(without=None)
        views = {sample.image: examiner.view(read_photo(sample.image), Stopwatch()) for sample in samples}
        self.views = {image: view for image, view in views.items() if view.problem is None}
        self.train, self.test = (
            [s for s in samples if s.split == split and s.image in self.views] for split in ("train", "test")
        )
        self.measured = cache(self._measured)

    def examiner(self, without):
        pipeline = self.manifest.pipeline
        kept = {
            name: tuple(step for step in getattr(pipeline, name) if step != without)
            for name in ("classifier_steps", "measurement_steps")
        }
        return Examiner(self.manifest.site, replace(pipeline, **kept), self.bundle.files)

    def _measured(self, without):
        examiner = self.examiner(without)
        return {image: examiner.measure(v, read_photo(image), Stopwatch()) for image, v in self.views.items()}

    def risks(self, step=None, features=(), **settings):
        """The shipped classifier's, with a step left out, features held at their means, or other settings."""
        classifier = Classifier.load(self.bundle.files, replace(self.manifest.classifier, **settings))
        found = (self.measured(step)[sample.image] for sample in self.test)
        return [
            classifier.classify(picture, {n: v for n, v in values.items() if n not in features}).risk
            for picture, values in found
        ]

    def auc(self, scores):
        return shown(intervals.auc(is_sick(self.test), scores, groups(self.test)), ".2f")

    def taken_out(self):
        whole, sick = self.risks(), is_sick(self.test)

        def change(risks):
            less, more = (intervals.weighted_auc(sick, scores) for scores in (risks, whole))
            gap = intervals.bootstrap(lambda weights: less(weights) - more(weights), groups(self.test))
            return shown(gap, "+.3f")

        return (
            {f"Features: {name}": change(self.risks(features=names)) for name, names in FEATURES.items()}
            | {f"`{step}`": change(self.risks(step)) for step in self.steps}
            | {"Flips near the threshold": change(self.risks(close_calls=None))}
        )

    def refitted(self, describe):
        train, test = ([describe(sample.image) for sample in part] for part in (self.train, self.test))
        return self.auc(fitted_scores(train, is_sick(self.train), test))

    def alone(self, imagenet):
        def by_features(names, step=None):
            return self.refitted(lambda image: [self.measured(step)[image][1].get(n, np.nan) for n in names])

        def by_imagenet(step):
            @torch.no_grad()
            def describe(image):
                return imagenet.describe(as_batch(torch.tensor(self.measured(step)[image][0][None])))[
                    0
                ].numpy()

            return self.refitted(describe)

        return {
            "An 8×8 thumbnail": self.refitted(lambda image: cut(read_photo(image), WHOLE, 8).ravel()),
            **{f"Features: {name}": by_features(names) for name, names in FEATURES.items()},
            **{f"All three, without `{s}`": by_features(FEATURES["all three"], s) for s in self.steps},
            "ImageNet's embedding": by_imagenet(None),
            "The same, without `colour_constancy`": by_imagenet("colour_constancy"),
            "The shipped model, for comparison": self.auc(self.risks()),
        }


def shares(name, samples, referred):
    sick, referred = is_sick(samples), np.array(referred)
    rows = {}
    for title, part, right in (("Sensitivity", sick, referred), ("Specificity", ~sick, ~referred)):
        figure = intervals.share(right[part].tolist(), np.array(groups(samples))[part].tolist())
        rows[title] = {name: f"{shown(figure, '.2f')}, n={figure['n']}"}
    return rows


def print_visits(screener, samples, table):
    rows = {Path(row["image"]).name: row for row in csv.DictReader(table.read_text().splitlines())}

    def answers(sample, names):
        return {name: rows[sample.image.name][name] for name in names}

    def symptoms(part):
        return [[value == "True" for value in answers(sample, SYMPTOMS).values()] for sample in part]

    results = {s.image: screener.screen(s.image) for s in samples if s.split != "train"}
    val, test = (
        [s for s in samples if s.split == split and results[s.image].risk is not None]
        for split in ("val", "test")
    )
    warned = [read_answers(answers(sample, WARNING_SIGNS)).warning_sign for sample in samples]
    columns = shares("Warning signs alone, on every split", samples, warned)
    for name, asked in {
        "Photo alone": (),
        "Photo and warning signs": WARNING_SIGNS,
        "Those, age and skin type": (*WARNING_SIGNS, "age", "fitzpatrick"),
    }.items():
        referred = [screener.decide(results[s.image], answers(s, asked)).outcome == "refer" for s in test]
        for title, row in shares(name, test, referred).items():
            columns[title] |= row
    print_table("Referred on", columns)

    def odds(part):
        risks = np.array([results[sample.image].risk for sample in part])
        return np.log(risks / (1 - risks))[:, None]

    for name, inputs in {
        "photo": odds,
        "six symptoms": symptoms,
        "both": lambda part: np.hstack([odds(part), symptoms(part)]),
    }.items():
        scores = fitted_scores(inputs(val), is_sick(val), inputs(test))
        print(f"Refer AUC, fitted on val, {name}:", shown(intervals.auc(is_sick(test), scores, groups(test))))


def print_grafts(screener, tongues, mouths):
    random, rows = np.random.default_rng(0), {}
    donors = [sample for sample in mouths if (sample.split, sample.label) == ("test", "abnormal")]
    changes = {
        "As they are": lambda rgb, mask: rgb,
        "With the middle of an abnormal test photo blended in": lambda rgb, mask: transplant(
            random, rgb, mask, read_photo(donors[random.integers(len(donors))].image).pixels()
        ),
        "With a drawn lesion": lambda rgb, mask: draw_lesion(random, rgb, mask),
    }
    tongues = [sample for sample in tongues if sample.split == "test"]
    for name, change in changes.items():
        photos = ((read_photo(sample.image), sample) for sample in tongues)
        outcomes = [screener.screen(change(p.pixels(), load_mask(s, p.size))).outcome for p, s in photos]
        rows[name] = shown(intervals.share([o == "refer" for o in outcomes], groups(tongues)), ".2f")
    print_table(f"tongue_masks, n={len(tongues)}", {"Referred": rows})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    samples = {site: read_datasets([data / name]) for site, name in DATASETS.items()}
    imagenet, taken_out, alone = GateNetwork().eval(), {}, {}
    for name in DATASETS:
        site = Site(read_bundle(find_bundle(name, None)), samples[name])
        title = f"{DATASETS[name]}, n={len(site.test)}"
        taken_out[title], alone[title] = site.taken_out(), site.alone(imagenet)
    print_table("Taken out", taken_out)
    print_table("Logistic regression on", alone)
    print_visits(Screener.load("skin"), samples["skin"], data / "pad_ufes_20/labels.csv")
    print_grafts(Screener.load("tongue"), read_datasets([data / "tongue_masks"]), samples["tongue"])


if __name__ == "__main__":
    main()
