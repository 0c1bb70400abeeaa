"""The public way in: a bundle, loaded and ready to screen photos."""

from bisect import bisect
from dataclasses import replace
from functools import partial
from os import PathLike
from typing import Self

import numpy as np

from lesionscope.arrays import Rgb
from lesionscope.errors import BundleError, LesionscopeError
from lesionscope.imaging.photo import Photo, read_photo
from lesionscope.models.bundle import Bundle, find_bundle, read_bundle
from lesionscope.models.classifier import Classifier
from lesionscope.screening.answers import Answers, read_answers
from lesionscope.screening.causes import LOOKED_ONLY_FOR, REASONS, Cause
from lesionscope.screening.examiner import Examiner
from lesionscope.screening.result import Result
from lesionscope.screening.self_test import check_self_test
from lesionscope.screening.stopwatch import Stopwatch
from lesionscope.screening.triage import Finding, History, triage
from lesionscope.sites import check_site

_FIRST_PHOTO = History()
_LEVELS = ("low", "medium", "high")


class Screener:
    """Screens photos of one site. One screener may be shared between threads."""

    def __init__(self, bundle: Bundle, threads: int = 1) -> None:
        self.manifest = manifest = bundle.manifest
        self.site, self.model = manifest.site, bundle.version
        # The photos' fingerprints are long, and mean nothing to a reader.
        self.card = {name: entry for name, entry in manifest.card.items() if name != "trained_on"}
        self._examiner = Examiner(self.site, manifest.pipeline, bundle.files, threads)
        self._classifier = Classifier.load(bundle.files, manifest.classifier, threads)
        check_self_test(bundle, self._examiner, self._classifier)

    @classmethod
    def load(cls, site: str, threads: int = 1, model: str | PathLike[str] | None = None) -> Self:
        """`model` is a bundle file or a shipped recipe's name; by default, the shipped `mobile`."""
        check_site(site)
        if threads < 1:
            raise LesionscopeError(f"threads must be 1 or more, not {threads}")
        path = find_bundle(site, model)
        bundle = read_bundle(path)
        if bundle.manifest.site != site:
            raise BundleError(f"{path}: this bundle is for {bundle.manifest.site}, not {site}")
        try:
            return cls(bundle, threads)
        except BundleError as error:
            raise BundleError(f"{path}: {error}") from error

    def screen(
        self,
        source: str | PathLike[str] | Rgb | Photo,
        answers: Answers | None = None,
        history: History = _FIRST_PHOTO,
    ) -> Result:
        """Screen a photo file, or an upright uint8 RGB array of shape (height, width, 3)."""
        stopwatch = Stopwatch()
        if isinstance(source, Photo):
            photo = source
        else:
            photo = read_photo(source) if isinstance(source, str | PathLike) else Photo(np.asarray(source))
        view = self._examiner.view(photo, stopwatch)
        result = replace(
            self._without_photo(),
            finding=Finding(view.problem),
            photo_size=photo.size,
            outline=[] if view.outline is None else [(x, y) for x, y in view.outline.tolist()],
            timings_ms=stopwatch.laps_ms,
        )
        if view.problem is None:
            description = self._examiner.describe(view, photo, stopwatch)
            measurements = description.measurements
            verdict = self._classifier.classify(description.picture, measurements, description.vector)
            stopwatch.lap("classifier")
            result = replace(
                result,
                finding=Finding(None, verdict.over_threshold, verdict.unfamiliar),
                risk=verdict.risk,
                label=verdict.label,
                probabilities=verdict.probabilities,
                measurements=measurements,
                measurement_levels={
                    name: _LEVELS[bisect(limits, measurements[name])]
                    for name, limits in self.manifest.measurement_levels.items()
                    if name in measurements
                },
                crop=view.box,
            )
            # A method's picture need not line up with the crop.
            if self.manifest.pipeline.method is None and verdict.cells.shape[0] > 1:
                result = replace(
                    result, heat_map=partial(self._classifier.heat_map, verdict.cells, measurements)
                )
        return self.decide(result, answers, history)

    def decide(
        self, result: Result | None, answers: Answers | None = None, history: History = _FIRST_PHOTO
    ) -> Result:
        """Apply the triage rule afresh to a photo already screened, or to no photo at all."""
        result = result or self._without_photo()
        outcome, cause = triage(
            result.finding, read_answers(answers), history, self.manifest.not_validated_on
        )
        if cause is Cause.LOW_RISK and self.site == "tongue":
            cause = Cause.LOW_RISK_MOUTH
        reason = REASONS[cause]
        if not self.manifest.covers_site:
            conditions = ", ".join(self.manifest.classifier.refer_classes).replace("_", " ")
            reason += " " + LOOKED_ONLY_FOR.format(conditions=conditions)
        return replace(result, outcome=outcome, cause=cause, reason=reason)

    def hint(self, rgb: Rgb) -> Cause | None:
        """Why this frame would need a retake, if it would. Quick enough for a live preview."""
        return self._examiner.view(Photo(rgb), Stopwatch()).problem

    def _without_photo(self) -> Result:
        return Result(self.site, self.model, "retake", Cause.NO_PHOTO, REASONS[Cause.NO_PHOTO])
