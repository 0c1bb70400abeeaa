"""Retrain a bundle's head on new photos, without the old photos and without forgetting them."""

from dataclasses import dataclass

import numpy as np
import torch
from ai_edge_litert.interpreter import Interpreter
from torch import Tensor, nn
from torch.nn import functional

from lesionscope.arrays import Floats
from lesionscope.models.manifest import Calibration
from lesionscope.models.scoring import INPUT_LIMIT
from lesionscope_host.recipes.mobile.classifier.stages import Rows, Stage
from lesionscope_host.training.heads import minimise
from lesionscope_host.training.int8 import export_head
from lesionscope_host.training.targets import label_loss

_REPLAYED = 3000
_REPLAY_WORTH = 2000  # what the old knowledge weighs, in new photos
_RIDGE_WORTH = 60
_NEW_CLASS_HANDICAP = 4.0  # logits below its neighbours, so that a new class starts out unlikely
_RANGE_EXAMPLES = 250  # of each kind, replayed and new


@dataclass(frozen=True)
class Replay:
    """The old head, widened to the new classes, and drawn inputs like those that it was trained on."""

    head: nn.Linear
    inputs: Floats
    calibration: Calibration  # for every class, old and new


def replay_of(stage: Stage, calibration: Calibration, refer: Floats, seed: int) -> Replay:
    """`refer` is for the new classes, which come after the old."""
    old = len(calibration.class_bias)
    rows = _read_rows(stage.head, old, len(stage.head_input.mean))
    biases = np.array(calibration.class_bias)
    neighbours = [refer[:old] == side for side in refer[old:]]
    rows = np.array([*rows, *(rows[same].mean(axis=0) for same in neighbours)])
    rows[old:, -1] -= _NEW_CLASS_HANDICAP * calibration.temperature
    head = nn.Linear(rows.shape[1] - 1, len(rows))
    head.load_state_dict({"weight": torch.tensor(rows[:, :-1]), "bias": torch.tensor(rows[:, -1])})
    widened = Calibration(
        calibration.temperature,
        (*calibration.class_bias, *(float(biases[same].mean()) for same in neighbours)),
        (*calibration.class_shares, *[1 / old] * len(neighbours)),
        calibration.risk_slope,
        calibration.risk_bias,
    )

    # Each class's embeddings were about Gaussian, with the statistics that the bundle keeps.
    random = np.random.default_rng(seed)
    means, whitening = np.array(stage.familiarity.class_means), np.array(stage.familiarity.whitening)
    inputs = random.standard_normal((_REPLAYED, head.in_features))
    embeddings = inputs[:, : len(whitening)]
    embeddings[:] = embeddings @ np.linalg.inv(whitening) + means[np.arange(_REPLAYED) % len(means)]
    return Replay(head, inputs.clip(-INPUT_LIMIT, INPUT_LIMIT), widened)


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


def adapt_head(replay: Replay, rows: Rows, refer: Floats) -> bytes:
    """The new int8 head. The inputs are standardised, and the weights sum to the number of photos."""
    inputs, weights, replayed = (
        torch.tensor(part, dtype=torch.float32) for part in (rows.inputs, rows.weights, replay.inputs)
    )
    wanted, sides, photos = torch.tensor(rows.allowed), torch.tensor(refer), float(rows.weights.sum())
    temperature, bias = replay.calibration.temperature, torch.tensor(replay.calibration.class_bias)
    with torch.no_grad():
        old_logits, old_replayed = (replay.head(batch) / temperature + bias for batch in (inputs, replayed))
    change = nn.Linear(inputs.shape[1], len(refer))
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
        change.weight.mul_(temperature).add_(replay.head.weight)
        change.bias.mul_(temperature).add_(replay.head.bias)
    return export_head(
        change, np.concatenate([replay.inputs[:_RANGE_EXAMPLES], rows.inputs[:_RANGE_EXAMPLES]])
    )
