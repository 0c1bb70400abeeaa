"""The device steps that this recipe's bundles ask for, at each site."""

from lesionscope.models.manifest import CloseCalls, Flip, Framing, Pipeline, SubjectCheck, Texture

WORKING_SIZE = 224
_TEXTURE = Texture(levels=32, offsets=((0, 2), (2, 2), (2, 0), (2, -2)))


def _subject_check(look_closer_below: float) -> SubjectCheck:
    return SubjectCheck(
        other=0.5,
        bare_skin=0.9,
        wrong_body_part=0.85,
        wrong_instrument=0.97,
        look_closer_below=look_closer_below,
    )


def _lesion_pipeline(framing: Framing, look_closer_below: float, min_sharpness: float) -> Pipeline:
    return Pipeline(
        subject_check=_subject_check(look_closer_below),
        framing=framing,
        min_sharpness=min_sharpness,
        # The network learns to see past hair and shadow, and painting them out would also erase pigment
        # lines. The hand-made measurements cannot learn that, so they get the cleaned picture.
        classifier_steps=("colour_constancy",),
        measurement_steps=("flatten_illumination", "remove_hair"),
        texture=_TEXTURE,
    )


_EVERY_FLIP: tuple[Flip, ...] = ("left_right", "top_bottom", "both")
CLOSE_CALLS = {
    "skin": CloseCalls(flips=_EVERY_FLIP, margin=2),
    "dermoscopy": CloseCalls(flips=_EVERY_FLIP, margin=3),
    "tongue": CloseCalls(flips=("left_right",), margin=2),  # a mouth has a right way up
}

PIPELINES = {
    # A bare camera may be at any distance, so the crop follows the lesion.
    "skin": _lesion_pipeline(
        Framing(size=WORKING_SIZE, context=1.9, min_share=0.1, min_pixels=170), 0.25, min_sharpness=0.2
    ),
    # Dermatoscopes differ in their field of view, so the crop follows the lesion here too.
    "dermoscopy": _lesion_pipeline(
        Framing(size=WORKING_SIZE, context=1.45, min_share=0.2, min_pixels=150), 0.2, min_sharpness=0.16
    ),
    # The whole mouth, so that a poor outline cannot crop an ulcer away. Fissures are not hair, and the
    # lips and face around a tongue say nothing about the light on it.
    "tongue": Pipeline(
        subject_check=_subject_check(look_closer_below=0),
        framing=Framing(size=WORKING_SIZE, whole_photo=True),
        min_sharpness=0.21,
        classifier_steps=("colour_constancy",),
        measurement_steps=(),
        texture=_TEXTURE,
    ),
}
