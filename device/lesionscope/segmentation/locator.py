"""Run the int8 networks that outline the subject and say what a photo shows."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from lesionscope.arrays import Floats, Rgb
from lesionscope.imaging.crop import WHOLE, Box, cut, square_around
from lesionscope.imaging.photo import Photo
from lesionscope.models.bundle import GATE, LOCATOR
from lesionscope.models.network import shared_network, softmax
from lesionscope.segmentation.outline import bounds, trace_outline
from lesionscope.segmentation.subjects import SUBJECTS, outline_channel

_CLOSER_LOOK_CONTEXT = 2.6  # the second look's width, in lesion widths
_CLOSEST_LOOK = 0.12  # of the photo's shorter side


@dataclass(frozen=True)
class Sighting:
    subjects: dict[str, float]  # the probability of each of SUBJECTS
    outline: Floats | None


class Locator:
    def __init__(self, files: Mapping[str, bytes], threads: int, site: str, look_closer_below: float) -> None:
        """A lesion narrower than `look_closer_below` of the photo's longer side gets a second look."""
        self._network, self._gate = (shared_network(files[name], threads) for name in (LOCATOR, GATE))
        self._channel = outline_channel(site)
        self._look_closer_below = look_closer_below
        self.input_size = self._network.input_shape[1]

    def look_closer(self, photo: Photo, first: Sighting) -> Sighting:
        """Improve on `glance` where the lesion was small or not found."""
        if not self._look_closer_below:
            return first
        if first.outline is None:
            # A lesion of a few pixels can vanish in the overview. People aim at the middle.
            centre, side = WHOLE.centre, min(photo.size) / 2
        else:
            seen = bounds(first.outline)
            extent = seen.longer_side(photo.size)
            if extent >= self._look_closer_below * max(photo.size):
                return first
            centre, side = seen.centre, max(_CLOSER_LOOK_CONTEXT * extent, _CLOSEST_LOOK * min(photo.size))
        box = square_around(centre, side, photo.size)
        second = self._look(cut(photo, box, self.input_size), box)
        if second.outline is None:
            return first
        # Whether there is a lesion is best seen from close by; what the photo is of, from afar.
        bare_skin = min(first.subjects["bare_skin"], second.subjects["bare_skin"])
        return Sighting({**first.subjects, "bare_skin": bare_skin}, second.outline)

    def glance(self, overview: Rgb) -> Sighting:
        """`overview` is the whole photo at `input_size`. Either network may call it something other."""
        sighting = self._look(overview, WHOLE)
        (log_odds,) = self._gate.run_on_picture(overview)[0].real().tolist()
        other = max(sighting.subjects["other"], 1 / (1 + math.exp(-log_odds)))
        return Sighting({**sighting.subjects, "other": other}, sighting.outline)

    def _look(self, rgb: Rgb, box: Box) -> Sighting:
        outlines, subjects = sorted(self._network.run_on_picture(rgb), key=lambda out: -out.values.ndim)
        logits = np.ascontiguousarray(outlines.values[..., self._channel]).astype(np.int16)
        enlarged = cv2.resize((logits - outlines.zero_point) * 64, rgb.shape[1::-1])
        mask = (enlarged > 0).view(np.uint8)
        chances = softmax(subjects.real()).tolist()
        return Sighting(dict(zip(SUBJECTS, chances, strict=True)), trace_outline(mask, box))
