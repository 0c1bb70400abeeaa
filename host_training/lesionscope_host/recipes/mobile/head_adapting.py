"""Retrain a bundle's head on new photos, without the old photos and without forgetting them."""

from dataclasses import dataclass

import numpy as np
import torch
from ai_edge_litert.interpreter import Interpreter
from torch import Tensor, nn
from torch.nn import functional

from lesionscope.arrays import Floats
from lesionscope.models import manifest
from lesionscope.models.scoring import INPUT_LIMIT
from lesionscope_host.recipes.mobile.head_training import minimise
from lesionscope_host.recipes.mobile.targets import Targets, class_weights, label_loss

_REPLAYED = 3000
_REPLAY_WORTH = 2000  # what the old knowledge weighs, in new photos
_RIDGE_WORTH = 60
_NEW_CLASS_HANDICAP = 4.0  # logits below its neighbours, so that a new class starts out unlikely


@dataclass(frozen=True)
class Memory:
    """The old head, widened to the new classes, and inputs like those it was trained on."""

    head: nn.Linear
    replayed: Floats


def remember(int8_head: bytes, old: manifest.Classifier, targets: Targets, seed: int) -> Memory:
    """The head has the old temperature and class biases folded in. New classes come after the old."""
    rows = _read_rows(int8_head, len(old.classes), len(old.head_input.mean)) / old.calibration.temperature
    rows[:, -1] += old.calibration.class_bias
    old_sides = targets.refer[: len(rows)]
    added = np.array([rows[old_sides == side].mean(axis=0) for side in targets.refer[len(rows) :]])
    if len(added):
        added[:, -1] -= _NEW_CLASS_HANDICAP
        rows = np.concatenate([rows, added])
    head = nn.Linear(rows.shape[1] - 1, len(rows))
    head.load_state_dict({"weight": torch.tensor(rows[:, :-1]), "bias": torch.tensor(rows[:, -1])})

    # Each class's embeddings were about Gaussian, with the statistics that the bundle keeps.
    random = np.random.default_rng(seed)
    means, whitening = np.array(old.familiarity.class_means), np.array(old.familiarity.whitening)
    replayed = random.standard_normal((_REPLAYED, head.in_features))
    embeddings = replayed[:, : len(whitening)]
    embeddings[:] = embeddings @ np.linalg.inv(whitening) + means[np.arange(_REPLAYED) % len(means)]
    return Memory(head, replayed.clip(-INPUT_LIMIT, INPUT_LIMIT))


def _read_rows(int8_head: bytes, classes: int, inputs: int) -> Floats:
    """Each class's weights, then its bias."""
    interpreter = Interpreter(model_content=int8_head)
    interpreter.allocate_tensors()
    tensors = {tuple(tensor["shape"]): tensor for tensor in interpreter.get_tensor_details()}
    return np.column_stack(
        [
            (interpreter.get_tensor(tensor["index"]).T * tensor["quantization_parameters"]["scales"]).T
            for tensor in (tensors[classes, inputs], tensors[classes,])
        ]
    ).astype(np.float64)


def adapt_head(memory: Memory, views: Floats, allowed: Floats, refer: Floats) -> nn.Linear:
    """`views` holds several standardised inputs for each photo: (photos, views, inputs)."""
    photos, views_each, width = views.shape
    inputs = torch.tensor(views.reshape(-1, width), dtype=torch.float32)
    wanted, sides = torch.tensor(allowed.repeat(views_each, axis=0)), torch.tensor(refer)
    weights = torch.tensor(
        class_weights(allowed).repeat(views_each) * photos / views_each, dtype=torch.float32
    )
    replayed = torch.tensor(memory.replayed, dtype=torch.float32)
    with torch.no_grad():
        old_logits, old_replayed = memory.head(inputs), memory.head(replayed)
    change = nn.Linear(width, len(refer))
    nn.init.zeros_(change.weight)
    nn.init.zeros_(change.bias)
    # Confirmed records are mostly referred ones, so their share of the sick says nothing about the next
    # person. This term soaks that share up, and is then thrown away.
    selection = torch.zeros(1, requires_grad=True)

    def loss() -> Tensor:
        misfit: Tensor = label_loss(old_logits + change(inputs) + selection * sides, wanted, sides) @ weights
        forgetting = functional.cross_entropy(old_replayed + change(replayed), old_replayed.softmax(1))
        penalty: Tensor = (
            _RIDGE_WORTH * change.weight.square().sum() + change.bias.square().sum() + 0.1 * selection[0] ** 2
        )
        # However many new photos there are, they never outweigh the old.
        total: Tensor = misfit + max(_REPLAY_WORTH, 2 * photos) * forgetting + penalty
        return total.div(photos + _REPLAY_WORTH)

    minimise(loss, [*change.parameters(), selection])
    with torch.no_grad():
        change.weight.add_(memory.head.weight)
        change.bias.add_(memory.head.bias)
    return change
