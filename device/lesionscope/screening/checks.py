"""Decide whether a photo can be assessed. Each check gives the cause of a retake, or None."""

from lesionscope.arrays import Mask, Rgb
from lesionscope.imaging.quality import exposure, glare_share
from lesionscope.models.manifest import SubjectCheck
from lesionscope.screening.causes import Cause

MIN_PHOTO_SIDE = 96
MIN_LESION_PIXELS = 12
_MIN_HIGHLIGHTS = 45
_MAX_WHITE_SHARE = 0.6
_MIN_CONTRAST = 12
_MIN_COLOURFULNESS = 1.5
_MAX_GLARE_SHARE = 0.2


def check_frame(overview: Rgb, photo_size: tuple[int, int]) -> Cause | None:
    if min(photo_size) < MIN_PHOTO_SIDE:
        return Cause.TOO_SMALL
    light = exposure(overview)
    if light.highlights < _MIN_HIGHLIGHTS:
        return Cause.TOO_DARK
    if light.white_share > _MAX_WHITE_SHARE:
        return Cause.TOO_BRIGHT
    if light.contrast < _MIN_CONTRAST:
        return Cause.BLANK
    if light.colourfulness < _MIN_COLOURFULNESS:
        return Cause.GREYSCALE
    return None


def check_subject(chances: dict[str, float], site: str, limits: SubjectCheck) -> Cause | None:
    if site == "tongue":
        skin = chances["skin"] + chances["dermoscopy"] + chances["bare_skin"]
        wrong = chances["other"] > limits.other or skin > limits.wrong_body_part
        return Cause.NOT_A_MOUTH if wrong else None
    if chances["other"] > limits.other:
        return Cause.NOT_SKIN
    if chances["tongue"] > limits.wrong_body_part:
        return Cause.IS_A_MOUTH
    if chances["bare_skin"] > limits.bare_skin:
        return Cause.NO_LESION
    if site == "skin" and chances["dermoscopy"] > limits.wrong_instrument:
        return Cause.IS_DERMOSCOPY
    if site == "dermoscopy" and chances["skin"] > limits.wrong_instrument:
        return Cause.NOT_DERMOSCOPY
    return None


def check_glare(crop: Rgb, subject: Mask) -> Cause | None:
    return Cause.GLARE if glare_share(crop, subject) > _MAX_GLARE_SHARE else None
