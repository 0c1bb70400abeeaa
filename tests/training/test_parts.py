import copy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from lesionscope_host.recipes.mobile.networks import Trunk, as_batch
from PIL import Image
from torch import nn

from drawn_data import write_drawn_set
from lesionscope.camera.drawings import draw
from lesionscope.models import scoring
from lesionscope.models.bundle import GATE, LOCATOR
from lesionscope.models.network import softmax
from lesionscope.segmentation.locator import Locator
from lesionscope_host.datasets.labels import Sample, read_datasets
from lesionscope_host.recipes.mobile import fitting, shipped
from lesionscope_host.training.bundling import groups_not_validated
from lesionscope_host.training.calibration import fit_calibration
from lesionscope_host.training.equalisation import equalise
from lesionscope_host.training.thresholds import choose_threshold, choose_two_thresholds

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
    assert choose_threshold(risks, people("melanoma", 1000) + hard, REFER) == 0.03


def test_hard_melanomas_get_their_own_threshold_and_leave_the_risks_alone():
    held_out = people("basal_cell_carcinoma", 99) + people("melanoma", 39)
    risks = np.concatenate([0.5 + np.arange(99) / 200, np.arange(1, 40) / 50])
    assert choose_two_thresholds(risks, risks / 2, held_out, REFER) == (0.52, 0.02)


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


def test_equalising_changes_the_weights_and_not_the_output():
    trunk = Trunk().eval()
    batch = as_batch(torch.from_numpy(np.stack([draw("skin", seed, (96, 96)).rgb for seed in range(4)])))
    equalised = copy.deepcopy(trunk)
    equalise(equalised, batch, taps={})
    assert not torch.allclose(trunk.embed[0].weight, equalised.embed[0].weight)
    assert torch.allclose(trunk(batch), equalised(batch), atol=1e-3)


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(fitting, "_SECONDS_BETWEEN_CHECKPOINTS", 0)

    def run(folder, stop_after=None):
        torch.manual_seed(0)
        network, batches = nn.Sequential(nn.Linear(4, 4), nn.Dropout(0.2), nn.Linear(4, 1)), []

        def loss_of(model, inputs):
            if len(batches) == stop_after:
                raise KeyboardInterrupt
            batches.append(inputs)
            return (model(inputs).float() - 1).square().mean()

        job = fitting.Job.create("test", 10, 0.01, 7, tmp_path / folder, [], [])
        fitting.fit(network, lambda random: [random.random(4, np.float32)], loss_of, job)
        return network[0].weight, len(batches)

    unbroken, all_batches = run("a")
    with pytest.raises(KeyboardInterrupt):
        run("b", stop_after=6)
    resumed, later_batches = run("b")
    assert torch.equal(resumed, unbroken) and later_batches == all_batches - 6


def test_a_changed_photo_or_label_starts_a_new_checkpoint(tmp_path):
    samples = read_datasets([write_drawn_set(tmp_path / "drawn", "skin", 2)])

    def checkpoint(samples):
        return fitting.Job.create("test", 10, 0.01, 0, tmp_path, samples, []).checkpoint

    first = checkpoint(samples)
    assert checkpoint(samples) == first != checkpoint([replace(samples[0], label="melanoma"), samples[1]])
    samples[0].image.write_bytes(samples[1].image.read_bytes())
    assert checkpoint(samples) != first


def test_a_locator_trained_briefly_and_exported_outlines_a_new_picture(tmp_path):
    samples = read_datasets([write_drawn_set(tmp_path / "drawn", "skin", 40)])
    noise = np.random.default_rng(0).integers(0, 256, (2, 160, 160, 3), np.uint8)
    Image.fromarray(noise[0]).save(tmp_path / "noise.png")
    other = [Sample("other", tmp_path / "noise.png", "other", "noise", "train")]
    files = shipped.make_locator({"skin": samples, "other": other}, tmp_path / "work", effort=0.015).files
    assert set(files) == {LOCATOR, GATE}
    locator = Locator(files, 1, "skin", look_closer_below=0)
    drawing = draw("skin", 9000, (160, 160), suspicious=True)
    sighting = locator.glance(drawing.rgb)
    expected_centre = np.argwhere(drawing.mask).mean(axis=0)[::-1] / 160
    assert sighting.outline.mean(axis=0) == pytest.approx(expected_centre, abs=0.06)
    assert sighting.subjects["other"] < 0.5 < locator.glance(noise[1]).subjects["other"]
