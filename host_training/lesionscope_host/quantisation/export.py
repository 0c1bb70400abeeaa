"""Convert a PyTorch network to a TFLite file whose input, weights and outputs are all int8."""

import copy
import io
import warnings
from collections.abc import Sequence
from contextlib import redirect_stdout

import numpy as np
import torch
from torch import Tensor, nn

from lesionscope.arrays import Floats
from lesionscope.errors import LesionscopeError
from lesionscope.models.network import Network, stderr_silenced

_MAX_RELATIVE_ERROR = 0.5  # rounding alone stays well under this; a wrong conversion does not
_CHECKED_EXAMPLES = 16


def export_int8(network: nn.Module, examples: Sequence[Floats]) -> bytes:
    """`examples` set the range of each tensor. They have no batch axis, and pictures are channels-last."""
    inputs = [np.asarray(example, np.float32)[None] for example in examples]
    chatter = io.StringIO()
    with redirect_stdout(chatter), stderr_silenced(), warnings.catch_warnings(action="ignore"):
        network, tflite = _convert(network, inputs)
    _check_agreement(network, Network(tflite), inputs[:_CHECKED_EXAMPLES])
    return tflite


def _convert(network: nn.Module, inputs: Sequence[Floats]) -> tuple[nn.Module, bytes]:
    """The network as it was handed to the converter, and the int8 file."""
    # Imported here because they take seconds, and a training run needs them only at its end.
    import litert_torch
    from ai_edge_quantizer import Quantizer, calibrator, recipe, recipe_manager
    from ai_edge_quantizer.utils import qsv_utils

    first = torch.from_numpy(inputs[0])
    # The converter silently misreads weights that are stored channels-last.
    network = copy.deepcopy(network).to(memory_format=torch.contiguous_format).eval()
    if first.ndim == 4:
        maps = [index for index, out in enumerate(_run(network, first.permute(0, 3, 1, 2))) if out.ndim == 4]
        network = litert_torch.to_channel_last_io(network, args=[0], outputs=maps).eval()
    in_float = bytearray(litert_torch.convert(network, (first,)).model_content())
    plan = recipe_manager.RecipeManager()
    plan.load_quantization_recipe(recipe.static_wi8_ai8())
    # A picture's feature maps can lose their rarest peaks, but a head's logits cannot.
    widen = _lean_outwards if first.ndim == 4 else qsv_utils.min_max_update
    ranges = calibrator.Calibrator(in_float, torch.get_num_threads(), qsv_update_func=widen)
    ranges.calibrate({"serving_default": [{"args_0": values} for values in inputs]}, plan)
    quantised = Quantizer(in_float, recipe.static_wi8_ai8()).quantize(
        ranges.get_model_qsvs(), enable_progress_report=False
    )
    return network, bytes(quantised.quantized_model)


def _lean_outwards(so_far: dict[str, Floats], example: dict[str, Floats]) -> dict[str, Floats]:
    """A tensor's range, which most examples fit in: quick to widen and slow to narrow.

    The quantiser's own running mean clips half of all photos, and the overall extremes waste most levels.
    """
    if not so_far:
        return example
    updated = {}
    for end, outwards in (("min", -1), ("max", 1)):
        gap = example[end] - so_far[end]
        updated[end] = so_far[end] + gap * np.where(gap * outwards > 0, 0.4, 0.03).astype(np.float32)
    return updated


def _run(network: nn.Module, batch: Tensor) -> tuple[Tensor, ...]:
    with torch.no_grad():
        outputs = network(batch)
    return outputs if isinstance(outputs, tuple) else (outputs,)


def _check_agreement(original: nn.Module, exported: Network, inputs: Sequence[Floats]) -> None:
    found = [{out.values.shape: out.real() for out in exported.run_on_vector(values[0])} for values in inputs]
    for expected in _run(original, torch.from_numpy(np.concatenate(inputs))):
        gaps = expected.numpy() - np.stack([outputs[tuple(expected.shape[1:])] for outputs in found])
        error = np.linalg.norm(gaps) / np.linalg.norm(expected.numpy())
        if error > _MAX_RELATIVE_ERROR:
            raise LesionscopeError(
                f"the int8 network differs from the trained one by {error:.0%}; train it for longer"
            )
