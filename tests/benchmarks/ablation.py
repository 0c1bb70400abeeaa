"""What each part of the shipped models adds, on the test splits: python tests/benchmarks/ablation.py DATA

It also gives the results by skin tone and for whole visits, and draws the manual's ROC curves.
"""

import argparse
import csv
from copy import replace
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np
from matplotlib.figure import Figure
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_curve
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from lesionscope import Screener
from lesionscope.imaging.crop import WHOLE, cut
from lesionscope.imaging.photo import read_photo
from lesionscope.models import classifier
from lesionscope.models.bundle import find_bundle, read_bundle
from lesionscope.screening.answers import read_answers
from lesionscope.screening.stopwatch import Stopwatch
from lesionscope.sites import SITES
from lesionscope_host.datasets.labels import read_datasets
from lesionscope_host.datasets.pixels import load_mask
from lesionscope_host.datasets.taxonomy import KNOWN_REFERRALS
from lesionscope_host.evaluation import intervals
from lesionscope_host.recipes.mobile.data.grafts import draw_lesion, transplant
from lesionscope_host.training.bundling import TrainedLocator

DATASETS = {
    "pad_ufes_20": "skin",
    "milk10k_skin": "skin",
    "slice3d": "skin",
    "ham10000": "dermoscopy",
    "milk10k_dermoscopy": "dermoscopy",
    "acral": "dermoscopy",
    "oral": "tongue",
}
WARNING_SIGNS = ("bleed", "grew", "changed")
SKIN_TONES = {"0": "0 to 2", "1": "0 to 2", "2": "0 to 2", "3": "3", "4": "4", "5": "5"}
MOST_TRAINING_PHOTOS = 1000


def is_sick(samples):
    return np.array([sample.label in KNOWN_REFERRALS for sample in samples])


def groups(samples):
    return [sample.group for sample in samples]


def shown(figure, form=".3f"):
    return f"{figure['value']:{form}} ({figure['low']:{form}} to {figure['high']:{form}})"


def print_table(title, columns):
    print(f"\n| {title} |", " | ".join(columns), "|\n|" + "---|" * (1 + len(columns)))
    for name in dict.fromkeys(name for rows in columns.values() for name in rows):
        print(f"| {name} |", " | ".join(rows.get(name, "") for rows in columns.values()), "|")


def table_of(folder):
    return {
        Path(row["image"]).name: row
        for row in csv.DictReader((folder / "labels.csv").read_text().splitlines())
    }


def score_each_way(site, samples):
    """The usable photos, and for each variant of the shipped classifier the score of their middle spots."""
    bundle = read_bundle(find_bundle(site, None))
    settings, examiner = (
        bundle.manifest.classifier,
        TrainedLocator.of(bundle).examiner(site, bundle.manifest.pipeline),
    )
    stages = {"As shipped": settings.second_stage, "Without the measurements": settings.second_stage}
    if settings.second_stage:
        always = replace(settings.second_stage, clear_below=0, refer_from=1)
        stages |= {
            "First stage alone": None,
            "Strong network alone": replace(always, weight=1),
            "Both, for every photo": always,
        }
    variants = {
        name: classifier.Classifier(bundle.files, replace(settings, second_stage=one))
        for name, one in stages.items()
    }
    usable, scores = [], {name: [] for name in variants}
    for sample in samples:
        photo = read_photo(sample.image)
        if not (crop := examiner.crops(photo, Stopwatch())[0]).problem:
            picture, measured = examiner.measure(crop, photo, Stopwatch())
            shipped = variants["As shipped"]
            features = settings.second_stage and classifier.strong_features(shipped._strong, picture)
            with patch.object(classifier, "strong_features", return_value=features):  # once for all variants
                for name, variant in variants.items():
                    scores[name].append(variant.classify(picture, {} if "Without" in name else measured))
            usable.append(sample)
    return usable, scores


def thumbnail_scores(train, test):
    train = train[:: 1 + len(train) // MOST_TRAINING_PHOTOS]
    known, new = ([cut(read_photo(s.image), WHOLE, 8).ravel() for s in part] for part in (train, test))
    model = make_pipeline(StandardScaler(), LogisticRegression(alpha=100, max_iter=2000))
    return model.fit(known, is_sick(train)).decision_function(new)


def auc(samples, scores):
    return shown(intervals.auc(is_sick(samples), scores, groups(samples)))


def draw_roc(panel, name, samples, scores):
    """The curve of the risk, with a dot for what the kiosk refers."""
    sick, referred = is_sick(samples), np.array([one.over_threshold or one.unfamiliar for one in scores])
    (line,) = panel.plot(*roc_curve(sick, [one.risk for one in scores])[:2], label=f"{name}, n={len(sick)}")
    panel.plot(referred[~sick].mean(), referred[sick].mean(), "o", color=line.get_color())
    panel.set(title=DATASETS[name], xlabel="1 - specificity", ylabel="Sensitivity", aspect=1)
    panel.legend(loc="lower right")


def by_skin_tone(name, samples, scores, table):
    tones, columns = np.array([SKIN_TONES[table[s.image.name]["skin_tone"]] for s in samples]), {}
    for tone in np.unique(tones):
        part = [
            (sample, score) for sample, score, own in zip(samples, scores, tones, strict=True) if own == tone
        ]
        people, row = [sample for sample, _ in part], f"{name}, {tone}"
        found = shares(row, people, [score.over_threshold or score.unfamiliar for _, score in part])
        for title, cell in (
            {"Refer AUC": {row: auc(people, [score.risk for _, score in part])}} | found
        ).items():
            columns[title] = columns.get(title, {}) | cell
    return columns


def shares(name, samples, referred):
    sick, referred = is_sick(samples), np.array(referred)
    rows = {}
    for title, part, right in (("Sensitivity", sick, referred), ("Specificity", ~sick, ~referred)):
        figure = intervals.share(right[part].tolist(), np.array(groups(samples))[part].tolist())
        rows[title] = {name: f"{shown(figure, '.2f')}, n={figure['n']}"}
    return rows


def print_visits(screener, samples, rows):
    def answers(sample, names):
        return {name: rows[sample.image.name][name] for name in names}

    results = {s.image: screener.screen(s.image) for s in samples if s.split == "test"}
    test = [s for s in samples if s.image in results and results[s.image].risk is not None]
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


def print_tongue_visits(screener, sets):
    """No set has four views of one person, so these count as independent. Real views would agree more."""
    views, rows = len(SITES["tongue"].views), {}
    for name, samples in sets.items():
        outcomes = [screener.screen(s.image).outcome for s in samples if s.split == "test"]
        cleared = [outcome == "no_warning_signs" for outcome in outcomes if outcome != "retake"]
        one = intervals.share(cleared, list(map(str, range(len(cleared)))))
        visit = {end: one[end] ** views for end in ("value", "low", "high")}
        rows[f"{name}, n={len(cleared)}"] = {"One view": shown(one, ".2f"), "Four views": shown(visit, ".2f")}
    print_table("Specificity", rows)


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
    parser.add_argument("--roc", type=Path, default=Path("docs/images/roc.png"), help="the picture to write")
    options, figure = parser.parse_args(), Figure((11, 3.8), layout="constrained")
    data, panels = options.data, figure.subplot_mosaic([list(dict.fromkeys(DATASETS.values()))])
    cv2.setNumThreads(1)
    samples, parts, tones = (
        {name: read_datasets([data / name]) for name in (*DATASETS, "tongue_masks")},
        {},
        {},
    )
    for name, site in DATASETS.items():
        train, test = ([s for s in samples[name] if s.split == split] for split in ("train", "test"))
        test, scores = score_each_way(site, test)
        shipped = scores["As shipped"]
        draw_roc(panels[site], name, test, shipped)
        cells = {
            variant: auc(test, [one.risk for one in found]).split()[0] for variant, found in scores.items()
        }
        cells["An 8×8 thumbnail"] = auc(test, thumbnail_scores(train, test)).split()[0]
        cells["Share that the first stage decides"] = f"{np.mean([one.stage == 1 for one in shipped]):.2f}"
        parts[f"{name}, n={len(test)}"] = cells
        if name.startswith("milk10k"):
            for title, rows in by_skin_tone(name, test, shipped, table_of(data / name)).items():
                tones[title] = tones.get(title, {}) | rows
    figure.savefig(options.roc, dpi=90)
    print_table("Refer AUC", parts)
    print_table("Skin tone", tones)
    print_visits(Screener.load("skin"), samples["pad_ufes_20"], table_of(data / "pad_ufes_20"))
    normal = [sample for sample in samples["oral"] if sample.shows_tongue and sample.label == "normal"]
    print_tongue_visits(
        Screener.load("tongue"), {"oral, showing a tongue": normal, "tongue_masks": samples["tongue_masks"]}
    )
    print_grafts(Screener.load("tongue"), samples["tongue_masks"], samples["oral"])


if __name__ == "__main__":
    main()
