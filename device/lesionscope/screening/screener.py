"""The public way in: a bundle, loaded and ready to screen photos."""

from bisect import bisect
from functools import partial
from importlib.metadata import version
from os import PathLike, process_cpu_count
from typing import Self

from lesionscope.arrays import Rgb
from lesionscope.causes import Cause
from lesionscope.errors import BundleError, LesionscopeError
from lesionscope.imaging.photo import Photo, PhotoSource, as_photo
from lesionscope.models.bundle import Bundle, find_bundle, read_bundle
from lesionscope.models.classifier import Classifier
from lesionscope.screening.answers import Answers, read_answers
from lesionscope.screening.assessment import Assessment, Model, SpotAssessment
from lesionscope.screening.examiner import Crop, Examiner
from lesionscope.screening.result import Result
from lesionscope.screening.self_test import check_self_test
from lesionscope.screening.stopwatch import Stopwatch
from lesionscope.screening.triage import History, triage
from lesionscope.sites import SITES, site_named

# A Pi has four cores. Screeners share a network only if they give it the same number of threads.
KIOSK_THREADS = min(process_cpu_count() or 1, 4)
_FIRST_PHOTO = History()
_LEVELS = ("low", "medium", "high")


class Screener:
    """Screens photos of one site. One screener may be shared between threads."""

    def __init__(self, bundle: Bundle, threads: int = 1) -> None:
        self.manifest = manifest = bundle.manifest
        self.site, self.model = manifest.site, bundle.version
        self.about = Model(
            manifest.site,
            bundle.version,
            version("lesionscope"),
            bundle.borrowed,
            manifest.classifier.refer_classes,
            manifest.covers_site,
            manifest.not_validated_on,
        )
        # The photos' fingerprints are long, and mean nothing to a reader.
        self.card = {name: entry for name, entry in manifest.card.items() if not name.endswith("trained_on")}
        self._examiner = Examiner(
            SITES[self.site], manifest.pipeline, bundle.files, bundle.locator_outputs, threads
        )
        self._classifier = Classifier(bundle.files, manifest.classifier, threads)
        check_self_test(bundle, self._examiner, self._classifier)

    @classmethod
    def load(cls, site: str, threads: int = 1, model: str | PathLike[str] | None = None) -> Self:
        """`model` is a bundle file or a shipped recipe's name; by default, the shipped `mobile`."""
        site_named(site)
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
        self, source: PhotoSource, answers: Answers | None = None, history: History = _FIRST_PHOTO
    ) -> Result:
        """Assess a photo, and decide on it. An array is upright uint8 RGB, of shape (height, width, 3)."""
        return self._decided(self.assess(source), answers, history)

    def assess(self, source: PhotoSource) -> Assessment:
        """What the photo shows, whatever the person answers."""
        stopwatch = Stopwatch()
        photo = as_photo(source)
        spots = tuple(self._assess(crop, photo, stopwatch) for crop in self._examiner.crops(photo, stopwatch))
        return Assessment(self.about, spots, photo.size, stopwatch.laps_ms)

    def decide(
        self, result: Result | None, answers: Answers | None = None, history: History = _FIRST_PHOTO
    ) -> Result:
        """Apply the triage rule afresh to a photo already screened, or to no photo at all."""
        return self._decided(result.assessment if result else None, answers, history)

    def hint(self, rgb: Rgb) -> Cause | None:
        """Why this frame would need a retake, or that it holds several spots. Quick enough for a preview."""
        middle, *others = self._examiner.crops(Photo(rgb), Stopwatch())
        return middle.problem or (Cause.SEVERAL_SPOTS if others else None)

    def _decided(self, assessment: Assessment | None, answers: Answers | None, history: History) -> Result:
        decision = triage(assessment, read_answers(answers), history)
        return Result(assessment.model if assessment else self.about, assessment, decision)

    def _assess(self, crop: Crop, photo: Photo, stopwatch: Stopwatch) -> SpotAssessment:
        outline = [] if crop.outline is None else [(x, y) for x, y in crop.outline.tolist()]
        if crop.problem:
            return SpotAssessment(crop.problem, outline)
        description = self._examiner.describe(crop, photo, stopwatch)
        measurements = description.measurements
        score = self._classifier.classify(description.picture, measurements, description.vector)
        stopwatch.lap("classifier")
        # A method's picture need not line up with the crop.
        has_heat_map = self.manifest.pipeline.method is None and score.cells.shape[0] > 1
        return SpotAssessment(
            outline=outline,
            crop=crop.box,
            risk=score.risk,
            label=score.label,
            probabilities=score.probabilities,
            over_threshold=score.over_threshold,
            unfamiliar=score.unfamiliar,
            measurements=measurements,
            measurement_levels={
                name: _LEVELS[bisect(limits, measurements[name])]
                for name, limits in self.manifest.measurement_levels.items()
                if name in measurements
            },
            heat_map=partial(self._classifier.heat_map, score.cells, measurements)
            if has_heat_map
            else lambda: None,
        )
