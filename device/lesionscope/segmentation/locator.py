"""Run the int8 networks that outline what is in a photo and say what it shows."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from lesionscope.arrays import Floats, Rgb
from lesionscope.errors import BundleError
from lesionscope.imaging.crop import WHOLE, Box
from lesionscope.models.bundle import GATE, LOCATOR
from lesionscope.models.manifest import LocatorOutputs
from lesionscope.models.network import shared_network, softmax
from lesionscope.segmentation.outline import trace_outlines
from lesionscope.sites import OTHER, Site


@dataclass(frozen=True)
class Sighting:
    """What the locator sees in one picture."""

    subjects: dict[str, float]  # the probability of each subject that the bundle names
    outlines: list[Floats]  # the largest first


class Locator:
    """The locator and the gate, for one site."""

    def __init__(
        self, files: Mapping[str, bytes], outputs: LocatorOutputs, site: Site, threads: int = 1
    ) -> None:
        if site.outline not in outputs.outlines:
            raise BundleError(f"its locator cannot outline a {site.outline}")
        self._network, self._gate = (shared_network(files[name], threads) for name in (LOCATOR, GATE))
        self._subjects, self._channel = outputs.subjects, outputs.outlines.index(site.outline)
        self.input_size = self._network.input_shape[1]

    def glance(self, overview: Rgb) -> Sighting:
        """`overview` is the whole photo at `input_size`. Either network may call it something other."""
        sighting = self.look(overview, WHOLE)
        (log_odds,) = self._gate.run_on_picture(overview)[0].real().tolist()
        other = max(sighting.subjects.get(OTHER, 0), 1 / (1 + math.exp(-log_odds)))
        return Sighting({**sighting.subjects, OTHER: other}, sighting.outlines)

    def look(self, rgb: Rgb, box: Box) -> Sighting:
        """`rgb` is the part of the photo in `box`, at `input_size`."""
        outlines, subjects = sorted(self._network.run_on_picture(rgb), key=lambda out: -out.values.ndim)
        logits = np.ascontiguousarray(outlines.values[..., self._channel]).astype(np.int16)
        enlarged = cv2.resize((logits - outlines.zero_point) * 64, rgb.shape[1::-1])
        chances = dict(zip(self._subjects, softmax(subjects.real()).tolist(), strict=True))
        return Sighting(chances, trace_outlines((enlarged > 0).view(np.uint8), box))
