"""What this recipe chooses for each site: the device's steps, and how the trunk is trained."""

from dataclasses import dataclass

from lesionscope.models.manifest import Framing, Pipeline, SubjectCheck, Texture
from lesionscope.sites import SITES

BACKBONE = "mobilenetv4_conv_small.e2400_r224_in1k"
WORKING_SIZE = 224
_TEXTURE = Texture(levels=32, offsets=((0, 2), (2, 2), (2, 0), (2, -2)))


@dataclass(frozen=True)
class SiteSettings:
    """The recipe's choices for one site."""

    pipeline: Pipeline
    learning_rate: float
    mixup_share: float = 0.4


def _pipeline(framing: Framing, look_closer_below: float, min_sharpness: float) -> Pipeline:
    return Pipeline(
        subject_check=SubjectCheck(
            other=0.3,
            bare_skin=0.9,
            wrong_body_part=0.85 if framing.whole_photo else 0.95,
            wrong_instrument=0.99,
            look_closer_below=look_closer_below,
        ),
        framing=framing,
        min_sharpness=min_sharpness,
        # The networks learn to see past hair and shadow, and painting them out would also erase pigment
        # lines. The hand-made measurements cannot learn that, so they get the cleaned picture. In a mouth,
        # fissures are not hair, and the lips and face say nothing about the light on the tongue.
        classifier_steps=("colour_constancy",),
        measurement_steps=() if framing.whole_photo else ("flatten_illumination", "remove_hair"),
        texture=_TEXTURE,
    )


# A bare camera may be at any distance, so the crop follows the lesion.
_SPOT = SiteSettings(
    _pipeline(Framing(size=WORKING_SIZE, context=1.9, min_share=0.1, min_pixels=170), 0.25, 0.2), 4e-4
)
# The whole photo, so that a poor outline cannot crop an ulcer away. With mouths blended, the threshold
# falls and twice as many ordinary tongues are referred.
_WHOLE = SiteSettings(_pipeline(Framing(size=WORKING_SIZE, whole_photo=True), 0, 0.21), 5e-4, mixup_share=0)
_TUNED = {
    "dermoscopy": SiteSettings(
        _pipeline(Framing(size=WORKING_SIZE, context=1.45, min_share=0.2, min_pixels=150), 0.2, 0.16), 1e-3
    ),
}


def settings_for(site: str) -> SiteSettings:
    """A site's own settings, or else those for its kind."""
    return _TUNED.get(site, _SPOT if SITES[site].has_spots else _WHOLE)
