"""Convert PyTorch networks to int8 TFLite files, and check each against its original."""

import copy
import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout

import numpy as np
import torch
from torch import Tensor, nn

from lesionscope.arrays import Floats, Rgb
from lesionscope.errors import LesionscopeError
from lesionscope.models.network import Network, stderr_silenced
from lesionscope.models.scoring import INPUT_LIMIT
from lesionscope_host.training.backbones import as_batch
from lesionscope_host.training.equalisation import equalised

_MAX_RELATIVE_ERROR = 0.5  # rounding alone stays well under this; a wrong conversion does not
_CHECKED_EXAMPLES, _PEAK_EXAMPLES, _HEAD_EXAMPLES = 16, 32, 500


def export_int8(network: nn.Module, examples: Sequence[Floats]) -> bytes:
    """Input, weights and outputs in int8, with each tensor's range set by `examples`.

    The examples have no batch axis, and pictures are channels-last.
    """
    inputs = [np.asarray(example, np.float32)[None] for example in examples]
    with _quiet():
        # Imported here because it takes seconds, and a training run needs it only at its end.
        from ai_edge_quantizer import Quantizer, calibrator, recipe, recipe_manager

        network, in_float = _convert(network, inputs[0])
        plan = recipe_manager.RecipeManager()
        plan.load_quantization_recipe(recipe.static_wi8_ai8())
        ranges = calibrator.Calibrator(in_float, torch.get_num_threads(), qsv_update_func=_widen)
        ranges.calibrate({"serving_default": [{"args_0": values} for values in inputs]}, plan)
        quantiser = Quantizer(in_float, recipe.static_wi8_ai8())
        tflite = bytes(
            quantiser.quantize(ranges.get_model_qsvs(), enable_progress_report=False).quantized_model
        )
    _check_agreement(network, Network(tflite), inputs[:_CHECKED_EXAMPLES])
    return tflite


def export_dynamic(network: nn.Module, examples: Sequence[Floats]) -> bytes:
    """Weights in int8, and each layer's input scaled as it comes. A transformer survives no fixed ranges."""
    inputs = [np.asarray(example, np.float32)[None] for example in examples[:_CHECKED_EXAMPLES]]
    with _quiet():
        from ai_edge_quantizer import Quantizer, recipe

        network, in_float = _convert(network, inputs[0])
        quantiser = Quantizer(in_float, recipe.dynamic_wi8_afp32())
        tflite = bytes(quantiser.quantize(enable_progress_report=False).quantized_model)
    _check_agreement(network, Network(tflite, dynamic=True), inputs)
    return tflite


def export_convolutional(
    network: nn.Module, pictures: Sequence[Rgb], chain: str = "", taps: Mapping[str, str] = {}
) -> bytes:
    """Equalise the channels' ranges first. `chain` and `taps` are as for `equalised`."""
    batch = as_batch(torch.from_numpy(np.stack(pictures[:_PEAK_EXAMPLES])))
    return export_int8(equalised(network, batch, chain, taps), pictures)


def export_head(head: nn.Module, standard: Floats) -> bytes:
    """A head, from rows of the standardised inputs that it was trained on."""
    typical = standard[np.random.default_rng(0).permutation(len(standard))[:_HEAD_EXAMPLES]]
    # Stretched copies leave room in the int8 ranges for photos more extreme than any seen here.
    return export_int8(head, [*typical, *(1.3 * typical).clip(-INPUT_LIMIT, INPUT_LIMIT)])


@contextmanager
def _quiet() -> Iterator[None]:
    with redirect_stdout(io.StringIO()), stderr_silenced(), warnings.catch_warnings(action="ignore"):
        yield


def _convert(network: nn.Module, example: Floats) -> tuple[nn.Module, bytearray]:
    """The network as it was handed to the converter, and the float file."""
    import litert_torch

    first = torch.from_numpy(example)
    # The converter silently misreads weights that are stored channels-last.
    network = copy.deepcopy(network).to(memory_format=torch.contiguous_format).eval()
    if first.ndim == 4:
        maps = [index for index, out in enumerate(_run(network, first.permute(0, 3, 1, 2))) if out.ndim == 4]
        network = litert_torch.to_channel_last_io(network, args=[0], outputs=maps).eval()
    return network, bytearray(litert_torch.convert(network, (first,)).model_content())


def _widen(so_far: dict[str, Floats], example: dict[str, Floats]) -> dict[str, Floats]:
    """A tensor's range after one more example.

    A feature map's is quick to widen and slow to narrow: the quantiser's own running mean clips half of all
    photos, and the overall extremes waste most levels. Logits keep their extremes, where a rare class lies.
    """
    if not so_far:
        return example
    updated = {}
    for end, outwards in (("min", -1), ("max", 1)):
        gap = example[end] - so_far[end]
        rates = (0.4, 0.03) if gap.ndim == 4 else (1, 0)
        updated[end] = so_far[end] + gap * np.where(gap * outwards > 0, *rates).astype(np.float32)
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
