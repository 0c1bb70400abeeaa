from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from torch import nn

from drawn_data import write_drawn_set
from kiosk_support.field import LONG_RUN
from lesionscope.camera.drawings import draw
from lesionscope.models import scoring
from lesionscope.models.bundle import GATE, LOCATOR
from lesionscope.models.network import softmax
from lesionscope.segmentation.locator import Locator
from lesionscope.sites import SITES
from lesionscope_host.datasets.labels import read_datasets
from lesionscope_host.datasets.samples import Sample
from lesionscope_host.recipes.mobile.classifier.trunk import Trunk
from lesionscope_host.recipes.mobile.locator.training import train_locator
from lesionscope_host.recipes.mobile.settings import BACKBONE
from lesionscope_host.training import loop
from lesionscope_host.training.backbones import as_batch
from lesionscope_host.training.bundling import groups_not_validated
from lesionscope_host.training.calibration import fit_calibration
from lesionscope_host.training.config import RunConfig, digest_of_samples
from lesionscope_host.training.cross_validation import make_folds
from lesionscope_host.training.equalisation import equalised
from lesionscope_host.training.targets import Targets
from lesionscope_host.training.thresholds import choose_threshold, choose_thresholds

REFER = ("melanoma", "basal_cell_carcinoma")


def people(label, count, **columns):
    return [
        Sample("set", Path(f"{n}.jpg"), label, f"{label}{n}", "train", columns=columns) for n in range(count)
    ]


@pytest.mark.parametrize("count", [5, 19, 60, 500])
def test_the_threshold_is_expected_to_catch_95_percent_of_new_cases(count):
    random, sick = np.random.default_rng(0), people("basal_cell_carcinoma", count)
    # Risks are uniform, so a threshold misses exactly that share of new cases.
    missed = np.mean([choose_threshold(random.random(count), sick, REFER) for _ in range(600)])
    assert 0.04 < missed < 0.056


def test_a_few_melanomas_cannot_hide_among_many_carcinomas():
    risks = np.concatenate([np.linspace(0.8, 1, 1000), np.linspace(0.1, 0.5, 20)])
    assert (
        choose_threshold(risks, people("basal_cell_carcinoma", 1000) + people("melanoma", 20), REFER) == 0.1
    )


def test_one_data_sets_easy_melanomas_cannot_hide_anothers_hard_ones():
    hard = [replace(sample, dataset="phones") for sample in people("melanoma", 29)]
    risks = np.concatenate([np.linspace(0.8, 1, 1000), np.arange(1, 30) / 100])
    assert choose_threshold(risks, people("melanoma", 1000) + hard, REFER) == 0.02


def test_hard_melanomas_get_their_own_threshold_and_leave_the_risks_alone():
    held_out = people("basal_cell_carcinoma", 99) + people("melanoma", 39)
    risks = np.concatenate([0.5 + np.arange(99) / 200, np.arange(1, 40) / 50])
    targets = Targets((*REFER, "nevus"), REFER)
    assert choose_thresholds(risks, risks[:, None] / 2, held_out, targets) == (0.5, 0.02)


def test_hard_tongues_cannot_hide_among_easy_lips():
    risks = np.concatenate([np.linspace(0.8, 1, 1000), np.linspace(0.1, 0.5, 20)])
    held_out = people("abnormal", 1000, shows_tongue="0") + people("abnormal", 20, shows_tongue="1")
    assert choose_threshold(risks, held_out, ["abnormal"]) == 0.1


def test_only_enough_sick_people_of_a_group_validate_it():
    held_out = people("melanoma", 30, fitzpatrick="6") + people("nevus", 500, age="9")
    held_out += [replace(sample, group="one") for sample in people("melanoma", 50, region="nail")]
    assert groups_not_validated(held_out, "skin", REFER) == ("nail", "child")


@given(st.integers(0, 3), st.sampled_from([0.4, 1, 3]))
def test_calibration_recovers_the_true_risk(seed, overconfidence):
    random, refer = np.random.default_rng(seed), np.array([True, True, False])
    true_logits = random.normal(0, 2, (3000, 3))
    classes = (true_logits + random.gumbel(size=(3000, 3))).argmax(axis=1)
    logits = overconfidence * true_logits + (1, 0, -1)
    risks, _ = scoring.calibrate(
        logits, fit_calibration(logits, np.eye(3, dtype=bool)[classes], refer), refer
    )
    assert np.abs(risks - softmax(true_logits)[:, refer].sum(axis=1)).mean() < 0.025


def test_within_each_source_the_sick_weigh_as_much_as_the_well():
    clinic = people("melanoma", 90) + people("nevus", 10)
    street = [
        replace(one, dataset="street") for one in people("other_malignant", 5) + people("other_benign", 395)
    ]
    weights = Targets(("melanoma", "nevus"), ("melanoma",)).weights(clinic + street)
    assert [part.sum() for part in np.split(weights, [90, 100, 105])] == pytest.approx(
        [1 / 6, 1 / 6, 1 / 3, 1 / 3]
    )


@given(
    st.lists(st.tuples(st.integers(0, 9), st.sampled_from(["train", "val"])), min_size=1), st.integers(1, 5)
)
def test_no_fold_is_judged_on_a_group_that_it_trains_on(rows, count):
    samples = [
        Sample("set", Path(f"{n}"), "nevus", f"{split}{group}", split)
        for n, (group, split) in enumerate(rows)
    ]
    groups, folds = np.array([sample.group for sample in samples]), make_folds(samples, count)
    assert all(set(groups[fold.trains]).isdisjoint(groups[fold.held_out]) for fold in folds)
    assert sum(fold.held_out for fold in folds).tolist() == [count > 1 or s.split == "val" for s in samples]


@pytest.mark.parametrize(("backbone", "changes"), [(BACKBONE, True), ("resnet18.a1_in1k", False)])
def test_equalising_never_changes_the_output(backbone, changes):
    trunk = Trunk(backbone).eval()
    batch = as_batch(torch.from_numpy(np.stack([draw("skin", seed, (96, 96)).rgb for seed in range(4)])))
    even = equalised(trunk, batch)
    assert torch.allclose(trunk.embed[0].weight, even.embed[0].weight) != changes
    assert torch.allclose(trunk(batch), even(batch), atol=1e-3)


@dataclass(frozen=True)
class Squares:
    target: float = 1
    seen: list = field(default_factory=list, repr=False)
    stop_after: int | None = field(default=None, repr=False)

    def __call__(self, model, inputs):
        if len(self.seen) == self.stop_after:
            raise KeyboardInterrupt
        self.seen.append(inputs)
        return (model(inputs).float() - self.target).square().mean()


def small_network(seed=0):
    torch.manual_seed(seed)
    return nn.Sequential(nn.Linear(4, 4), nn.Dropout(0.2), nn.Linear(4, 1))


CONFIG = RunConfig(
    name="test", backbone="a", loss=Squares(), augmentation=None, data="", steps=10, learning_rate=0.01
)


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "_SECONDS_BETWEEN_CHECKPOINTS", 0)

    def run(folder, stop_after=None):
        network, config = small_network(), replace(CONFIG, loss=Squares(stop_after=stop_after))
        loop.fit(network, lambda random, _: [random.random(4, np.float32)], config, tmp_path / folder)
        return network[0].weight, len(config.loss.seen)

    unbroken, all_batches = run("a")
    with pytest.raises(KeyboardInterrupt):
        run("b", stop_after=6)
    resumed, later_batches = run("b")
    assert torch.equal(resumed, unbroken) and later_batches == all_batches - 6


def test_whatever_shapes_a_run_names_its_checkpoint(tmp_path):
    class Absolute(Squares):
        def __repr__(self):
            return repr(Squares())

        def __call__(self, model, inputs):
            return (model(inputs) - self.target).abs().mean()

    changes = [
        {},
        {"backbone": "b"},
        {"loss": Squares(2)},
        {"loss": Absolute()},
        {"augmentation": 1},
        {"data": "b"},
    ]
    changes += [{name: 7} for name in ("steps", "learning_rate", "seed", "batch_size", "weight_decay")]
    names = [loop.checkpoint_of(small_network(), replace(CONFIG, **change), tmp_path) for change in changes]
    names.append(loop.checkpoint_of(small_network(seed=1), CONFIG, tmp_path))
    assert len(set(names)) == len(names) and loop.checkpoint_of(small_network(), CONFIG, tmp_path) == names[0]


def test_a_changed_photo_or_label_is_other_data(tmp_path):
    samples = read_datasets([write_drawn_set(tmp_path / "drawn", "skin", 2)])
    first = digest_of_samples(samples)
    assert (
        digest_of_samples(samples)
        == first
        != digest_of_samples([replace(samples[0], label="melanoma"), samples[1]])
    )
    samples[0].image.write_bytes(samples[1].image.read_bytes())
    assert digest_of_samples(samples) != first


@pytest.mark.skipif(not LONG_RUN, reason="in `make test-training`")
def test_a_locator_trained_briefly_and_exported_outlines_a_new_picture(tmp_path):
    samples = read_datasets([write_drawn_set(tmp_path / "drawn", "skin", 40)])
    noise = np.random.default_rng(0).integers(0, 256, (2, 160, 160, 3), np.uint8)
    Image.fromarray(noise[0]).save(tmp_path / "noise.png")
    other = [Sample("other", tmp_path / "noise.png", "other", "noise", "train")]
    trained = train_locator({"skin": samples, "other": other}, tmp_path / "work", effort=0.02)
    assert set(trained.files) == {LOCATOR, GATE}
    locator = Locator(trained.files, trained.outputs, SITES["skin"])
    drawing = draw("skin", 9000, (160, 160), suspicious=True)
    sighting = locator.glance(drawing.rgb)
    expected_centre = np.argwhere(drawing.mask).mean(axis=0)[::-1] / 160
    assert sighting.outlines[0].mean(axis=0) == pytest.approx(expected_centre, abs=0.06)
    assert sighting.subjects["other"] < 0.5 < locator.glance(noise[1]).subjects["other"]
