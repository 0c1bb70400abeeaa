"""Replaying the teacher's features."""

import numpy as np
import pytest
import torch
from torch.nn import functional

from drawn_data import write_drawn_set
from lesionscope.imaging.crop import WHOLE
from lesionscope_host.datasets.labels import read_datasets
from lesionscope_host.recipes.mobile.classifier import distillation
from lesionscope_host.recipes.mobile.classifier.distillation import GRID, TEACHER_WIDTH
from lesionscope_host.recipes.mobile.data.examples import CropExamples
from lesionscope_host.recipes.mobile.data.survey import Surveyed
from lesionscope_host.recipes.mobile.settings import settings_for
from lesionscope_host.training.targets import Targets

TARGETS = Targets(("melanoma", "nevus"), ("melanoma",))


class Brightness(torch.nn.Module):
    """A teacher whose descriptions can be checked by eye."""

    def forward(self, rgb):
        cells = functional.adaptive_avg_pool2d(rgb.mean(1), GRID).flatten(1)
        return torch.cat([cells.mean(1, keepdim=True), cells], 1)[..., None].expand(-1, -1, TEACHER_WIDTH)


@pytest.fixture
def replay_of(tmp_path, monkeypatch):
    monkeypatch.setattr(distillation, "Teacher", Brightness)
    samples = read_datasets([write_drawn_set(tmp_path / "drawn", "skin", 6)])

    def examples(chosen):
        photos = [Surveyed(sample, True, WHOLE, None, np.empty(0)) for sample in chosen]
        return CropExamples(photos, TARGETS, settings_for("skin").pipeline)

    shared = distillation.TeacherFeatures(examples(samples), shown=128, seed=0, work_dir=tmp_path / "work")

    def replay_of(*labels, size=224):
        chosen = [sample for sample in samples if sample.label in labels]
        return distillation.DistilledExamples(shared, chosen, examples(chosen).at_size(size))

    return replay_of


def test_a_fold_replays_no_picture_made_from_a_photo_that_it_holds_out(replay_of):
    random = np.random.default_rng(0)
    everything, fold = replay_of("melanoma", "nevus"), replay_of("nevus")
    assert {tuple(everything(random)[1]) for _ in range(60)} == {(True, False), (False, True)}
    assert {tuple(fold(random)[1]) for _ in range(60)} == {(False, True)}


@pytest.mark.parametrize("size", [224, 160])
def test_a_description_turns_with_its_picture(replay_of, size):
    random, replay = np.random.default_rng(0), replay_of("melanoma", "nevus", size=size)
    for _ in range(30):
        picture, _, description = replay(random)
        seen = Brightness()(torch.tensor(picture).permute(2, 0, 1)[None].float())[0]
        assert picture.shape == (size, size, 3)
        assert np.corrcoef(seen[1:, 0], description[1:, 0])[0, 1] > 0.99
