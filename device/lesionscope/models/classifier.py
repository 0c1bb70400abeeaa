"""From a crop and its measurements to a calibrated risk, in one stage or two."""

from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from lesionscope.arrays import Floats, Rgb
from lesionscope.imaging.photo import Photo
from lesionscope.imaging.resize import resize
from lesionscope.models import manifest, scoring
from lesionscope.models.bundle import HEAD, NECK, SECOND_HEAD, STRONG, TRUNK
from lesionscope.models.network import Network, shared_network

_NO_VECTOR = np.empty(0, np.float32)
_FLIP_CODES = {"left_right": 1, "top_bottom": 0, "both": -1}


@dataclass(frozen=True)
class Score:
    """What the classifier makes of one crop."""

    risk: float
    label: str
    probabilities: dict[str, float]
    over_threshold: bool
    unfamiliar: bool
    stage: int  # the one that decided: 1 or 2
    cells: Floats  # the trunk's embedding of each cell of the crop


def embed(trunk: Network | None, picture: Rgb | None) -> tuple[Floats, Floats]:
    """Each cell's embedding, and their mean. A trunk that ends in a vector has one cell."""
    cells = _NO_VECTOR if trunk is None or picture is None else trunk.run_on_picture(picture)[0].real()
    cells = np.array(cells, ndmin=3)
    return cells, cells.mean(axis=(0, 1))


def strong_features(strong: Network, picture: Rgb) -> Floats:
    """The strong network's description of a picture of any size."""
    return strong.run_on_picture(resize(picture, *strong.input_shape[2:0:-1]))[0].real()


class Classifier:
    """A fast trunk and its head, and perhaps a strong network for the photos that those leave in doubt."""

    def __init__(
        self, files: Mapping[str, bytes], settings: manifest.ClassifierSettings, threads: int = 1
    ) -> None:
        self._trunk = Network(files[TRUNK], threads) if TRUNK in files else None
        self._head, self._settings = Network(files[HEAD]), settings
        if settings.second_stage:
            self._strong = shared_network(files[STRONG], threads, dynamic=True)
            self._neck, self._second_head = (
                shared_network(files[NECK], dynamic=True),
                Network(files[SECOND_HEAD]),
            )
        self._refer = np.isin(settings.classes, settings.refer_classes)
        self._class_means = np.array(settings.familiarity.class_means, np.float32)
        self._whitening = np.array(settings.familiarity.whitening, np.float32)

    def classify(
        self,
        picture: Rgb | None,
        measurements: Mapping[str, float],
        vector: Floats = _NO_VECTOR,
        self_test: bool = False,
    ) -> Score:
        """A `self_test` runs every stage and no flips, so that its scores do not depend on a limit."""
        settings, calibration, stage = self._settings, self._settings.calibration, 1
        cells, embedding = embed(self._trunk, picture)
        standard = self._standardise(np.concatenate([embedding, vector]), measurements)
        logits = self._logits(standard)
        risk, probabilities = scoring.calibrate(logits, calibration, self._refer)
        if picture is not None and (second := settings.second_stage):
            # A first stage that gives NaN must fail the self-test, and not be covered for.
            if np.isfinite(risk) if self_test else scoring.needs_second_stage(risk, probabilities, settings):
                (neck,) = self._neck.run_on_vector(strong_features(self._strong, picture))
                (strong,) = self._second_head.run_on_vector(
                    scoring.standardise(neck.real(), second.head_input)
                )
                logits, calibration, stage = (
                    scoring.mix(logits, strong.real(), second.weight),
                    second.calibration,
                    2,
                )
                risk, probabilities = scoring.calibrate(logits, calibration, self._refer)
        elif picture is not None and (flipping := settings.close_calls) and not self_test:
            pairs = scoring.against_thresholds(risk, probabilities, settings)
            # The figure that is farthest on the side of referral decides, so it alone can be near.
            figure, threshold = max(pairs, key=lambda pair: scoring.log_odds_over(*pair))
            if weight := scoring.closeness(figure, threshold, flipping.margin):
                others = [
                    self._flipped_logits(picture, flip, measurements, vector) for flip in flipping.flips
                ]
                logits = scoring.mix(logits, np.mean([logits, *others], axis=0), float(weight))
                risk, probabilities = scoring.calibrate(logits, calibration, self._refer)
        distance = scoring.mahalanobis(standard.astype(np.float32), self._class_means, self._whitening)
        return Score(
            risk=float(risk),
            label=settings.classes[int(np.argmax(probabilities / calibration.class_shares))],
            probabilities=dict(zip(settings.classes, probabilities.tolist(), strict=True)),
            over_threshold=bool(scoring.over_threshold(risk, probabilities, settings)),
            unfamiliar=bool(distance > settings.familiarity.max_distance),
            stage=stage,
            cells=cells,
        )

    def probe(self, photo: Photo) -> Score:
        """Classify a fixed input. It skips the method, whose rounding may differ between machines."""
        picture = None if self._trunk is None else resize(photo.pixels(), *self._trunk.input_shape[2:0:-1])
        spread = self._settings.head_input
        inputs = spread.mean + np.sin(np.arange(len(spread.mean))) * spread.deviation
        first_feature = len(inputs) - len(spread.features)
        vector = inputs[len(embed(self._trunk, picture)[1]) : first_feature]
        return self.classify(
            picture, dict(zip(spread.features, inputs[first_feature:], strict=True)), vector, self_test=True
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
        embedding = np.concatenate([embed(self._trunk, cv2.flip(picture, _FLIP_CODES[flip]))[1], vector])
        return self._logits(self._standardise(embedding, measurements))

    def _standardise(self, embedding: Floats, measurements: Mapping[str, float]) -> Floats:
        head_input = self._settings.head_input
        return scoring.standardise(
            scoring.join_inputs(embedding, measurements, head_input.features), head_input
        )

    def _logits(self, standard: Floats) -> Floats:
        return self._head.run_on_vector(standard)[0].real()
