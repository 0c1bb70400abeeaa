"""One int8 TFLite network, safe to share between threads."""

import hashlib
import math
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from weakref import WeakValueDictionary

import cv2
import numpy as np
from ai_edge_litert.interpreter import Interpreter

from lesionscope.arrays import Floats, Integers, Rgb
from lesionscope.errors import BundleError

MAX_TENSOR_VALUES = 200_000_000  # in all; a small file can ask for any amount of memory
_first_load = threading.Lock()  # taken once and never released


@dataclass(frozen=True)
class Quantised:
    """An output without its batch axis."""

    values: Integers
    scale: float
    zero_point: int

    def real(self) -> Floats:
        return (self.values.astype(np.float32) - self.zero_point) * np.float32(self.scale or 1)


class Network:
    """Fully int8, unless `dynamic`: then the weights are int8, and each layer scales its own float input."""

    def __init__(self, tflite: bytes, threads: int = 1, dynamic: bool = False) -> None:
        try:
            self._interpreter = Interpreter(model_content=tflite, num_threads=threads)
            tensors = self._interpreter.get_tensor_details()
            if sum(math.prod(tensor["shape"].tolist()) for tensor in tensors) > MAX_TENSOR_VALUES:
                raise BundleError(
                    f"a network in the bundle is over the limit of {MAX_TENSOR_VALUES:,} values"
                )
            # Only the first load is announced, and it comes before other threads have errors to print.
            with stderr_silenced() if _first_load.acquire(blocking=False) else nullcontext():
                self._interpreter.allocate_tensors()
            (self._input,) = self._interpreter.get_input_details()
        except (ValueError, RuntimeError) as error:
            raise BundleError("a network in the bundle is not a TFLite model with one input") from error
        self._outputs = self._interpreter.get_output_details()
        if any(
            tensor["dtype"] != (np.float32 if dynamic else np.int8)
            for tensor in (self._input, *self._outputs)
        ):
            raise BundleError("a network in the bundle is not int8")
        self._lock = threading.Lock()
        self.input_shape: tuple[int, ...] = tuple(self._input["shape"].tolist())
        self._pixel_table = self._quantise(np.arange(256))

    def run_on_picture(self, rgb: Rgb) -> list[Quantised]:
        return self._run(cv2.LUT(rgb, self._pixel_table))

    def run_on_vector(self, values: Floats) -> list[Quantised]:
        return self._run(self._quantise(values))

    def _quantise(self, values: Floats) -> Integers:
        scale, zero_point = self._input["quantization"]
        if not scale:
            return values.astype(np.float32)
        quantised: Integers = np.rint(values / scale + zero_point).clip(-128, 127).astype(np.int8)
        return quantised

    def _run(self, quantised: Integers) -> list[Quantised]:
        with self._lock:
            self._interpreter.set_tensor(self._input["index"], quantised[None])
            self._interpreter.invoke()
            return [
                Quantised(self._interpreter.get_tensor(output["index"])[0], *output["quantization"])
                for output in self._outputs
            ]


_loaded: WeakValueDictionary[tuple[bytes, int, bool], Network] = WeakValueDictionary()


def shared_network(tflite: bytes, threads: int = 1, dynamic: bool = False) -> Network:
    """The one copy of this network in the process. It is freed with its last user."""
    key = (hashlib.sha256(tflite).digest(), threads, dynamic)
    return _loaded.get(key) or _loaded.setdefault(key, Network(tflite, threads, dynamic))


@contextmanager
def stderr_silenced() -> Iterator[None]:
    """LiteRT logs routine news to standard error, from C, and has no setting to stop that."""
    with open(os.devnull, "wb") as nowhere, open(os.dup(2), "wb") as original:  # noqa: PTH123
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(original.fileno(), 2)


def softmax(logits: Floats) -> Floats:
    raised = np.exp(logits.astype(np.float64) - logits.max(axis=-1, keepdims=True))
    probabilities: Floats = raised / raised.sum(axis=-1, keepdims=True)
    return probabilities
