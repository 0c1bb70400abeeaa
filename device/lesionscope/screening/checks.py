"""Decide whether a photo, and each spot in it, can be assessed. A check gives a retake's cause, or None."""

from collections.abc import Mapping

from lesionscope.arrays import Floats, Mask, Rgb
from lesionscope.causes import Cause
from lesionscope.imaging.quality import colour_noise, exposure, glare_share, sharpness
from lesionscope.models.manifest import SubjectCheck
from lesionscope.segmentation.outline import bounds, edge_contact
from lesionscope.sites import Site

MIN_PHOTO_SIDE = 96
# A spot needs the first, and in a large photo, where it is easy to come closer, up to the second.
_MIN_SPOT_PIXELS, _ENOUGH_SPOT_PIXELS, _MIN_SPOT_SHARE = 25, 56, 0.08
_MIN_HIGHLIGHTS = 45
_DIM_HIGHLIGHTS, _MAX_DIM_NOISE = 130, 0.9  # colour constancy brightens such a crop, and its grain with it
_MAX_WHITE_SHARE = 0.6
_MIN_CONTRAST = 12
_MIN_COLOURFULNESS = 1.5
_MAX_GLARE_SHARE = 0.2


def check_frame(overview: Rgb, photo_size: tuple[int, int]) -> Cause | None:
    """The photo's size and exposure."""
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


def check_subject(chances: Mapping[str, float], site: Site, limits: SubjectCheck) -> Cause | None:
    """Whether the photo shows the site. A subject that the locator does not know counts as absent."""
    for subjects, limit, cause in site.mistakes:
        if sum(chances.get(subject, 0) for subject in subjects) > getattr(limits, limit):
            return cause
    return None


def check_outline(outline: Floats | None, photo_size: tuple[int, int]) -> Cause | None:
    """Whether enough of a spot is in the photo, with enough pixels. One that was never found has none."""
    if outline is None:
        return Cause.NO_LESION
    contact = edge_contact(outline, photo_size)
    if contact.overfills:
        return Cause.TOO_CLOSE
    if contact.largely_beyond:
        return Cause.CUT_OFF
    needed = min(max(_MIN_SPOT_SHARE * min(photo_size), _MIN_SPOT_PIXELS), _ENOUGH_SPOT_PIXELS)
    return Cause.TOO_FAR if bounds(outline).longer_side(photo_size) < needed else None


def check_crop(crop: Rgb, subject: Mask, min_sharpness: float) -> Cause | None:
    """The crop's sharpness and grain, and glare on its subject."""
    if sharpness(crop) < min_sharpness:
        return Cause.BLURRED
    if colour_noise(crop) > _MAX_DIM_NOISE and exposure(crop).highlights < _DIM_HIGHLIGHTS:
        return Cause.TOO_DARK
    return Cause.GLARE if glare_share(crop, subject) > _MAX_GLARE_SHARE else None
