"""The extreme learning machine against least squares, and AlexNet against torchvision's."""

import numpy as np
import pytest
import torch
import torchvision
from scipy.special import expit

from lesionscope.errors import LesionscopeError
from lesionscope_host.datasets.samples import Sample
from lesionscope_host.recipes.alexnet_elm.elm import fit_elm, hidden_layer_problem, solve_elm
from lesionscope_host.recipes.alexnet_elm.grasshopper import grasshopper, improved_grasshopper
from lesionscope_host.recipes.alexnet_elm.starts import first_weights, set_aside_ham10000


def examples(seed):
    inputs = np.random.default_rng(seed).normal(size=(200, 5))
    return inputs, inputs[:, 0] * inputs[:, 1] + inputs[:, 2] > 0


@pytest.mark.parametrize("seed", range(3))
def test_the_output_weights_are_the_pseudo_inverse_solution(seed):
    inputs, sick = examples(seed)
    hidden = np.random.default_rng(seed).normal(size=(6, 12))
    activations = np.column_stack([expit(inputs @ hidden[:-1] + hidden[-1]), np.ones(200)])
    expected = activations @ np.linalg.pinv(activations) @ sick
    assert solve_elm(inputs, 1.0 * sick, hidden, ridge=0).scores(inputs) == pytest.approx(expected, abs=1e-8)


def test_the_training_errors_gradient_agrees_with_finite_differences():
    inputs, sick = examples(0)
    problem = hidden_layer_problem(inputs, 2.0 * sick - 1, units=3, limit=1, ridge=1e-3)
    position, nudges = problem.scatter(1, np.random.default_rng(0)), 0.01 * np.eye(18)
    expected = (problem.objective(position + nudges) - problem.objective(position - nudges)) / 0.02
    assert problem.gradient(position)[0] == pytest.approx(expected, abs=2e-4)


def test_grasshoppers_lower_the_training_error():
    inputs, sick = examples(0)
    machines = (
        fit_elm(inputs, sick, optimiser, 0) for optimiser in (None, grasshopper, improved_grasshopper)
    )
    drawn, plain, improved = (np.square(m.scores(inputs) - (2 * sick - 1)).mean() for m in machines)
    assert improved < plain < drawn


@pytest.mark.parametrize("from_file", [True, False])
def test_imagenet_weights_give_torchvisions_features(tmp_path, monkeypatch, from_file):
    with torch.device("meta"):
        features = torchvision.models.alexnet().features
    for layer in features.to_empty(device="cpu"):
        if isinstance(layer, torch.nn.Conv2d):
            layer.reset_parameters()
    state, file = features.state_dict(prefix="features."), tmp_path / "alexnet.pth"
    torch.save(state, file)
    monkeypatch.setattr(torchvision.models.WeightsEnum, "get_state_dict", lambda *_, **__: state)
    pictures = torch.rand(2, 3, 224, 224)
    normalised = torchvision.models.AlexNet_Weights.IMAGENET1K_V1.transforms(resize_size=224)(pictures)
    ours = first_weights(not from_file, file if from_file else None, 0)
    assert sum(isinstance(layer, torch.nn.BatchNorm2d) for layer in ours.modules()) == 6
    assert torch.allclose(ours(255 * pictures), features(normalised).mean((2, 3)), atol=1e-4)


@pytest.mark.parametrize("content", [b"", b"not weights", {"features.0.weight": torch.zeros(3)}, {}, [1]])
def test_another_file_is_refused_in_one_line(tmp_path, content):
    file = tmp_path / "other.pth"
    file.write_bytes(content) if isinstance(content, bytes) else torch.save(content, file)
    with pytest.raises(LesionscopeError, match="not AlexNet weights"):
        first_weights(False, file, 0)


def test_ham10000_pretrains_only_with_its_train_split_and_no_twin_of_the_tasks_photos(tmp_path):
    def sample(dataset, group, split):
        return Sample(dataset, tmp_path, "nevus", group, split)

    task = [sample("PH2", "twins", "train")]
    ham = [
        sample("HAM10000", *parts)
        for parts in (("a", "train"), ("b", "val"), ("c", "test"), ("twins", "train"))
    ]
    assert set_aside_ham10000(task + ham) == (task, ham[:1])
    assert set_aside_ham10000(ham) == (ham, [])
    assert set_aside_ham10000(task) == (task, [])
