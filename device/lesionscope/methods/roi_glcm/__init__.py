"""Texture of the whole frame, with everything outside an Otsu region of interest made black."""

from typing import Annotated

import cv2
from msgspec import Meta

from lesionscope.arrays import Grey, Mask
from lesionscope.imaging.crop import WHOLE, cut
from lesionscope.imaging.photo import Photo
from lesionscope.methods import Description, MethodParameters, Subject
from lesionscope.methods.roi_glcm.frame_texture import NAMES, frame_texture
from lesionscope.methods.roi_glcm.otsu_roi import enhance, find_roi

SIZE = 512
MEASUREMENTS = tuple(f"roi_{name}" for name in NAMES)


class Parameters(MethodParameters, frozen=True):
    cut_off: Annotated[float, Meta(ge=0.01, le=SIZE / 2)] = 1.0  # cycles a picture
    order: Annotated[int, Meta(ge=1, le=8)] = 1


def enhanced_frame(photo: Photo) -> Grey:
    return enhance(cut(photo, WHOLE, SIZE))


def measure_roi(enhanced: Grey, roi: Mask) -> dict[str, float]:
    return {f"roi_{name}": value for name, value in frame_texture(cv2.bitwise_and(enhanced, roi)).items()}


def describe(subject: Subject, parameters: Parameters) -> Description:
    enhanced = enhanced_frame(subject.photo)
    return Description(measure_roi(enhanced, find_roi(enhanced, parameters.cut_off, parameters.order)))
