"""Everything that happens to a photo before the classifier. Training runs photos through it too."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import cv2
import numpy as np

from lesionscope.arrays import Floats, Mask, Rgb
from lesionscope.causes import Cause
from lesionscope.features.colour import colour_statistics
from lesionscope.features.glcm import glcm, glcm_properties
from lesionscope.features.names import MEASUREMENTS
from lesionscope.features.shape import shape_measures
from lesionscope.imaging.crop import WHOLE, Box, cut
from lesionscope.imaging.grey_levels import quantise_grey
from lesionscope.imaging.photo import Photo
from lesionscope.imaging.steps import preprocess
from lesionscope.methods import Description, Subject, load_steps
from lesionscope.models.manifest import LocatorOutputs, Pipeline
from lesionscope.screening import checks
from lesionscope.screening.stopwatch import Stopwatch
from lesionscope.segmentation.framing import frame_subject
from lesionscope.segmentation.locator import Locator
from lesionscope.segmentation.outline import edge_contact, fill_outline, window_around
from lesionscope.segmentation.spots import SpotFinder
from lesionscope.sites import Site

MOST_SPOTS = 5  # that are assessed in one photo
_MIN_MEASURED_PIXELS = 30


@dataclass(frozen=True)
class Crop:
    """One subject as found. Where there is no outline, the mask is a disc in the middle."""

    problem: Cause | None
    outline: Floats | None
    box: Box
    rgb: Rgb
    mask: Mask

    def subject_in(self, photo: Photo) -> Subject:
        """The crop as a published method takes it."""
        return Subject(photo, self.outline, self.box, self.rgb, self.mask)


class Examiner:
    """Finds, crops, checks and measures what a bundle's classifier is to see."""

    def __init__(
        self,
        site: Site,
        pipeline: Pipeline,
        files: Mapping[str, bytes],
        outputs: LocatorOutputs,
        threads: int = 1,
    ) -> None:
        self._site, self.pipeline = site, pipeline
        self.locator = Locator(files, outputs, site, threads)
        self._finder = SpotFinder(self.locator, pipeline)
        self._method = load_steps(pipeline.method) if pipeline.method else None
        self.measurement_names = MEASUREMENTS | (self._method.measurements if self._method else set())
        size = pipeline.framing.size
        self._middle = cv2.circle(np.zeros((size, size), np.uint8), (size // 2,) * 2, size // 3, (255,), -1)

    def crops(self, photo: Photo, stopwatch: Stopwatch) -> list[Crop]:
        """A checked crop of each prominent spot, the one nearest the middle first. There is always one.

        A fault of the whole photo gives just that one. A crop past `MOST_SPOTS` stands for all the rest.
        """
        site, pipeline = self._site, self.pipeline
        photo.region(WHOLE, pipeline.framing.size)
        stopwatch.lap("read")
        overview = cut(photo, WHOLE, self.locator.input_size)
        problem = checks.check_frame(overview, photo.size)
        stopwatch.lap("quality")
        sighting = self.locator.glance(overview)
        has_spots = site.has_spots and not problem
        sighting = self._finder.find(photo, sighting) if has_spots else sighting
        stopwatch.lap("segmentation")
        mistake = checks.check_subject(sighting.subjects, site, pipeline.subject_check)
        crops: list[Crop] = []
        outlines: list[Floats | None] = [*sighting.outlines] or [None]
        for outline in outlines[: MOST_SPOTS + 1 if has_spots and not mistake else 1]:
            crop = self.crop_around(outline, photo)
            stopwatch.lap("crop")
            placing = checks.check_outline(outline, photo.size) if has_spots else None
            quality = checks.check_crop(crop.rgb, crop.mask, pipeline.min_sharpness)
            # A spot that is too near or far looks blurred, and the locator cannot tell what a blur shows.
            misplaced = placing if outline is not None and not mistake else None
            too_many = Cause.SEVERAL_SPOTS if len(crops) == MOST_SPOTS else None
            crops.append(
                replace(crop, problem=problem or too_many or misplaced or quality or mistake or placing)
            )
            stopwatch.lap("quality")
        return crops

    def crop_around(self, outline: Floats | None, photo: Photo) -> Crop:
        """Crop to a known outline, with no checks."""
        framing = self.pipeline.framing
        box = frame_subject(outline, photo.size, framing)
        mask = self._middle if outline is None else fill_outline(outline, (framing.size,) * 2, box)
        if cv2.countNonZero(mask) < _MIN_MEASURED_PIXELS:
            mask = self._middle
        return Crop(None, outline, box, cut(photo, box, framing.size), mask)

    def measure(self, crop: Crop, photo: Photo, stopwatch: Stopwatch) -> tuple[Rgb, dict[str, float]]:
        """The classifier's picture, and the named measurements.

        Shape is missing without an outline, and the diameter of anything that the photo's edge cuts.
        """
        picture = preprocess(crop.rgb, crop.mask, self.pipeline.classifier_steps)
        cleaned = preprocess(picture, crop.mask, self.pipeline.measurement_steps)
        texture = self.pipeline.texture
        levels = quantise_grey(cleaned, texture.levels)
        stopwatch.lap("preprocessing")
        subject = window_around(crop.mask)
        counts = glcm(levels[subject], texture.offsets, texture.levels, crop.mask[subject], symmetric=True)
        measurements = {
            f"glcm_{name}": float(values.mean()) for name, values in glcm_properties(counts).items()
        }
        measurements |= colour_statistics(cleaned, crop.mask)
        if crop.outline is not None:
            measurements |= shape_measures(crop.outline * photo.size)
            measurements["area_fraction"] = cv2.contourArea(crop.outline.astype(np.float32))
            if edge_contact(crop.outline, photo.size).cut:
                measurements.pop("diameter_px", None)
        stopwatch.lap("features")
        return picture, measurements

    def describe(self, crop: Crop, photo: Photo, stopwatch: Stopwatch) -> Description:
        """All that the classifier is given. A method adds to the usual measurements."""
        picture, measurements = self.measure(crop, photo, stopwatch)
        if self._method is None:
            return Description(measurements, picture)
        description = self._method.describe(crop.subject_in(photo))
        stopwatch.lap("method")
        return replace(description, measurements=measurements | description.measurements)
