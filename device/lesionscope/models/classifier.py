"""The int8 trunk and head: from a crop and its measurements to a calibrated risk."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from lesionscope.arrays import Floats, Rgb
from lesionscope.imaging.photo import Photo
from lesionscope.imaging.resize import resize
from lesionscope.models import manifest, scoring
from lesionscope.models.bundle import HEAD, TRUNK
from lesionscope.models.network import Network

_NO_VECTOR = np.empty(0, np.float32)
_FLIP_CODES = {"left_right": 1, "top_bottom": 0, "both": -1}


@dataclass(frozen=True)
class Verdict:
    risk: float
    label: str
    probabilities: dict[str, float]
    over_threshold: bool
    unfamiliar: bool
    cells: Floats  # the trunk's embedding of each cell of the crop


def embed(trunk: Network | None, picture: Rgb | None) -> tuple[Floats, Floats]:
    """Each cell's embedding, and their mean. A trunk that ends in a vector has one cell."""
    cells = _NO_VECTOR if trunk is None or picture is None else trunk.run_on_picture(picture)[0].real()
    cells = np.array(cells, ndmin=3)
    return cells, cells.mean(axis=(0, 1))


def flipped(picture: Rgb, flip: manifest.Flip) -> Rgb:
    return cv2.flip(picture, _FLIP_CODES[flip])


class Classifier:
    def __init__(self, trunk: Network | None, head: Network, settings: manifest.Classifier) -> None:
        self._trunk, self._head, self._settings = trunk, head, settings
        self._refer = np.isin(settings.classes, settings.refer_classes)
        self._class_means = np.array(settings.familiarity.class_means, np.float32)
        self._whitening = np.array(settings.familiarity.whitening, np.float32)

    @classmethod
    def load(cls, files: Mapping[str, bytes], settings: manifest.Classifier, threads: int = 1) -> Self:
        trunk = Network(files[TRUNK], threads) if TRUNK in files else None
        return cls(trunk, Network(files[HEAD]), settings)

    def classify(
        self,
        picture: Rgb | None,
        measurements: Mapping[str, float],
        vector: Floats = _NO_VECTOR,
        once: bool = False,
    ) -> Verdict:
        """`once` leaves out the flips of a close call, so that the scores do not depend on a threshold."""
        settings = self._settings
        cells, embedding = embed(self._trunk, picture)
        standard = self._standardise(np.concatenate([embedding, vector]), measurements)
        logits = self._logits(standard)
        risk, probabilities = scoring.calibrate(logits, settings.calibration, self._refer)
        if not once and picture is not None and (calls := settings.close_calls):
            pairs = scoring.against_thresholds(risk, probabilities, settings)
            # The figure that is farthest on the side of referral decides, so it alone can be a close call.
            figure, threshold = max(pairs, key=lambda pair: scoring.log_odds_over(*pair))
            if weight := scoring.closeness(figure, threshold, calls.margin):
                others = [self._flipped_logits(picture, flip, measurements, vector) for flip in calls.flips]
                logits = logits + weight * (np.mean([logits, *others], axis=0) - logits)
                risk, probabilities = scoring.calibrate(logits, settings.calibration, self._refer)
        distance = scoring.strangeness(standard.astype(np.float32), self._class_means, self._whitening)
        return Verdict(
            risk=float(risk),
            label=settings.classes[int(np.argmax(probabilities / settings.calibration.class_shares))],
            probabilities=dict(zip(settings.classes, probabilities.tolist(), strict=True)),
            over_threshold=bool(scoring.over_threshold(risk, probabilities, settings)),
            unfamiliar=bool(distance > settings.familiarity.max_distance),
            cells=cells,
        )

    def probe(self, photo: Photo) -> Verdict:
        """Classify a fixed input. It skips the method, whose rounding may differ between machines."""
        picture = None if self._trunk is None else resize(photo.pixels(), *self._trunk.input_shape[2:0:-1])
        spread = self._settings.head_input
        inputs = spread.mean + np.sin(np.arange(len(spread.mean))) * spread.deviation
        first_feature = len(inputs) - len(spread.features)
        vector = inputs[len(embed(self._trunk, picture)[1]) : first_feature]
        return self.classify(
            picture, dict(zip(spread.features, inputs[first_feature:], strict=True)), vector, once=True
        )

    def heat_map(self, cells: Floats, measurements: Mapping[str, float]) -> Floats:
        """A class activation map: 1 at the cell that speaks most for referral, 0 at and below the average."""
        mean = cells.mean(axis=(0, 1))
        # A single cell is far outside the head's input range, so each is blended with the mean.
        blends = mean + (cells.reshape(-1, mean.size) - mean) / 3
        logits = np.array([self._logits(self._standardise(blend, measurements)) for blend in blends])
        raised = np.exp(logits - logits.max(axis=1, keepdims=True)) + 1e-12
        evidence = np.log(raised[:, self._refer].sum(axis=1) / raised[:, ~self._refer].sum(axis=1))
        evidence = np.maximum(evidence - evidence.mean(), 0)
        heat: Floats = (evidence / max(evidence.max(), 1e-6)).reshape(cells.shape[:2])
        return heat

    def _flipped_logits(
        self, picture: Rgb, flip: manifest.Flip, measurements: Mapping[str, float], vector: Floats
    ) -> Floats:
        embedding = np.concatenate([embed(self._trunk, flipped(picture, flip))[1], vector])
        return self._logits(self._standardise(embedding, measurements))

    def _standardise(self, embedding: Floats, measurements: Mapping[str, float]) -> Floats:
        head_input = self._settings.head_input
        return scoring.standardise(
            scoring.join_inputs(embedding, measurements, head_input.features), head_input
        )

    def _logits(self, standard: Floats) -> Floats:
        return self._head.run_on_vector(standard)[0].real()
