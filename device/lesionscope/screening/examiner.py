"""Everything that happens to a photo before the classifier. Training runs photos through it too."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import cv2
import numpy as np

from lesionscope.arrays import Floats, Mask, Rgb
from lesionscope.features.colour import colour_statistics
from lesionscope.features.glcm import glcm, glcm_properties
from lesionscope.features.names import MEASUREMENTS
from lesionscope.features.shape import shape_measures
from lesionscope.imaging.crop import WHOLE, Box, cut, short_side_needed
from lesionscope.imaging.grey_levels import quantise_grey
from lesionscope.imaging.photo import Photo
from lesionscope.imaging.quality import sharpness
from lesionscope.imaging.steps import preprocess
from lesionscope.methods import Description, Subject, load_steps
from lesionscope.models.manifest import Pipeline
from lesionscope.screening import checks
from lesionscope.screening.causes import Cause
from lesionscope.screening.stopwatch import Stopwatch
from lesionscope.segmentation.framing import frame_subject
from lesionscope.segmentation.locator import Locator
from lesionscope.segmentation.outline import bounds, fill_outline, window_around

_MIN_MEASURED_PIXELS = 30


@dataclass(frozen=True)
class View:
    """The subject as found. Where there is no outline, the mask is a disc in the middle of the crop."""

    problem: Cause | None
    outline: Floats | None
    box: Box
    crop: Rgb
    mask: Mask

    def subject_in(self, photo: Photo) -> Subject:
        return Subject(photo, self.outline, self.box, self.crop, self.mask)


class Examiner:
    def __init__(self, site: str, pipeline: Pipeline, files: Mapping[str, bytes], threads: int = 1) -> None:
        self._site, self._pipeline = site, pipeline
        self.locator = Locator(files, threads, site, pipeline.subject_check.look_closer_below)
        self._method = load_steps(pipeline.method) if pipeline.method else None
        self.measurement_names = MEASUREMENTS | (self._method.measurements if self._method else set())
        size = pipeline.framing.size
        self._middle = cv2.circle(np.zeros((size, size), np.uint8), (size // 2,) * 2, size // 3, (255,), -1)

    def view(self, photo: Photo, stopwatch: Stopwatch) -> View:
        """Find the subject, crop to it, and check that it can be assessed."""
        framing = self._pipeline.framing
        photo.region(WHOLE, framing.size)
        stopwatch.lap("read")
        overview = cut(photo, WHOLE, self.locator.input_size)
        problem = checks.check_frame(overview, photo.size)
        stopwatch.lap("quality")
        sighting = self.locator.glance(overview)
        stopwatch.lap("segmentation")
        # A small lesion needs the JPEG decoded again, larger. Once, for both the closer look and the crop.
        likely = frame_subject(sighting.outline, photo.size, framing)
        photo.region(likely, short_side_needed(likely, photo.size, framing.size))
        stopwatch.lap("read")
        sighting = self.locator.look_closer(photo, sighting)
        outline = sighting.outline
        stopwatch.lap("segmentation")
        view = self.view_around(outline, photo)
        stopwatch.lap("crop")
        problem = (
            problem
            # Before the subject check, which cannot tell what a blurred photo shows.
            or (Cause.BLURRED if sharpness(view.crop) < self._pipeline.min_sharpness else None)
            or checks.check_subject(sighting.subjects, self._site, self._pipeline.subject_check)
            or checks.check_glare(view.crop, view.mask)
            or self._check_outline(outline, photo)
        )
        stopwatch.lap("quality")
        return replace(view, problem=problem)

    def view_around(self, outline: Floats | None, photo: Photo) -> View:
        """Crop to a known outline, with no checks."""
        framing = self._pipeline.framing
        box = frame_subject(outline, photo.size, framing)
        mask = self._middle if outline is None else fill_outline(outline, (framing.size,) * 2, box)
        if cv2.countNonZero(mask) < _MIN_MEASURED_PIXELS:
            mask = self._middle
        return View(None, outline, box, cut(photo, box, framing.size), mask)

    def _check_outline(self, outline: Floats | None, photo: Photo) -> Cause | None:
        if self._pipeline.framing.whole_photo:
            return None
        if outline is None:  # a spot that was never found must not be cleared
            return Cause.NO_LESION
        return Cause.TOO_FAR if bounds(outline).longer_side(photo.size) < checks.MIN_LESION_PIXELS else None

    def measure(self, view: View, photo: Photo, stopwatch: Stopwatch) -> tuple[Rgb, dict[str, float]]:
        """The classifier's picture, and the named measurements. Shape is missing without an outline."""
        picture = preprocess(view.crop, view.mask, self._pipeline.classifier_steps)
        cleaned = preprocess(picture, view.mask, self._pipeline.measurement_steps)
        texture = self._pipeline.texture
        levels = quantise_grey(cleaned, texture.levels)
        stopwatch.lap("preprocessing")
        subject = window_around(view.mask)
        counts = glcm(levels[subject], texture.offsets, texture.levels, view.mask[subject], symmetric=True)
        measurements = {
            f"glcm_{name}": float(values.mean()) for name, values in glcm_properties(counts).items()
        }
        measurements |= colour_statistics(cleaned, view.mask)
        if view.outline is not None:
            measurements |= shape_measures(view.outline * photo.size)
            measurements["area_fraction"] = cv2.contourArea(view.outline.astype(np.float32))
        stopwatch.lap("features")
        return picture, measurements

    def describe(self, view: View, photo: Photo, stopwatch: Stopwatch) -> Description:
        """All that the classifier is given. A method adds to the usual measurements."""
        picture, measurements = self.measure(view, photo, stopwatch)
        if self._method is None:
            return Description(measurements, picture)
        description = self._method.describe(view.subject_in(photo))
        stopwatch.lap("method")
        return replace(description, measurements=measurements | description.measurements)
