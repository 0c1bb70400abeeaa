"""A camera and a model that do as a test says. The triage rule behind them is the real one."""

import io
import time
from dataclasses import replace
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from PIL import Image

from lesionscope import Screener
from lesionscope.camera.drawings import draw
from lesionscope.camera.protocol import Camera, CameraError
from lesionscope.causes import Cause
from lesionscope.imaging.crop import Box
from lesionscope.imaging.photo import as_photo
from lesionscope.kiosk.active_models import Active, ActiveModels, Second
from lesionscope.screening.assessment import Assessment, Model, SpotAssessment
from lesionscope.sites import SITES

BLACK = np.zeros((480, 640, 3), np.uint8)
_ANGLES = np.linspace(0, 2 * np.pi, 40)


@cache
def drawing(site="skin"):
    return draw(site, 1).rgb


def encoded(rgb, file_format="JPEG", **options):
    file = io.BytesIO()
    Image.fromarray(rgb).save(file, file_format, **options)
    return file.getvalue()


class StagedCamera(Camera):
    kind = "usb"

    def __init__(self):
        self.scene, self.unplugged, self.captures = drawing(), False, 0

    def open(self):
        if self.unplugged:
            raise CameraError("unplugged")

    def close(self):
        pass

    def read(self, fresh=False):
        time.sleep(0.005)
        self.open()
        return self.scene

    def advance(self):
        self.captures += 1


class StagedScreener(Screener):
    """Asks for a retake of a dark photo, and gives any other the risk in `risk`."""

    def __init__(self, site):
        self.site, self.model, self.risk, self.diameter_px = site, f"{site}-staged-1", 0.02, 120.0
        self.lesser_spots = 0
        self.refer_classes = SITES[site].refer_classes
        self.groups = SITES[site].groups if SITES[site].has_spots else ()
        self.card = {"test_results": {"staged": {"sensitivity": {"value": 0.5, "low": 0, "high": 1, "n": 2}}}}

    def hint(self, rgb):
        return Cause.TOO_DARK if rgb.mean() < 20 else None

    @property
    def about(self):
        return Model(
            self.site,
            self.model,
            "0.0.0",
            {"locator.tflite": "0a1b2c3d"},
            self.refer_classes,
            True,
            self.groups,
        )

    @property
    def manifest(self):
        classifier = SimpleNamespace(refer_classes=self.refer_classes, threshold=0.5, melanoma_threshold=0.1)
        return SimpleNamespace(not_validated_on=self.groups, covers_site=True, classifier=classifier)

    def assess(self, source):
        photo = as_photo(source)
        if problem := self.hint(photo.pixels(224)):
            return Assessment(self.about, (SpotAssessment(problem),), photo.size)
        names, level = SITES[self.site].classes, "high" if self.risk > 0.5 else "medium"
        measured = dict.fromkeys(
            ("asymmetry", "border_irregularity", "colour_variation", "glcm_contrast"), self.risk
        )
        spot = SpotAssessment(
            over_threshold=self.risk > 0.5,
            risk=self.risk,
            label=names[0],
            probabilities=dict.fromkeys(names, 1 / len(names)),
            measurements=measured | {"diameter_px": self.diameter_px},
            measurement_levels=dict.fromkeys(measured, level),
            outline=list(zip(0.5 + 0.13 * np.cos(_ANGLES), 0.5 + 0.17 * np.sin(_ANGLES), strict=True)),
            crop=Box(0.3, 0.25, 0.7, 0.75),
            heat_map=lambda: np.outer(np.hanning(7), np.hanning(7)),
        )
        lesser = replace(
            spot, over_threshold=False, risk=0.001, outline=[(x / 2 - 0.08, y / 2) for x, y in spot.outline]
        )
        return Assessment(self.about, (*[lesser] * self.lesser_spots, spot), photo.size)


class StagedModels(ActiveModels):
    def _load(self, site, versions, problem):
        return Active(StagedScreener(site), Path(__file__), versions, problem)


def stage_second_opinion(kiosk, site, risk):
    """Beside the main model, one that looks only for melanoma, or at a tongue for anything abnormal."""
    screener = StagedScreener(site)
    screener.model, screener.risk = f"{site}-second-1", risk
    screener.refer_classes = ("abnormal" if site == "tongue" else "melanoma",)
    others = kiosk.screeners.second_opinion
    kiosk.screeners.second_opinion = lambda asked: (
        Second(screener.model, screener) if asked == site else others(asked)
    )
    return screener
