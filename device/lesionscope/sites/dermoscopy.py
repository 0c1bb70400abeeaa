"""A spot on the skin, through a dermatoscope."""

from dataclasses import replace

from lesionscope.causes import N_, Cause
from lesionscope.sites import skin
from lesionscope.sites.site import Mistake, View

SITE = replace(
    skin.SITE,
    name="dermoscopy",
    title=N_("Dermatoscope"),
    position=2,
    classes=(
        "actinic_keratosis",
        "basal_cell_carcinoma",
        "benign_keratosis",
        "dermatofibroma",
        "melanoma",
        "nevus",
        "squamous_cell_carcinoma",
        "vascular_lesion",
    ),
    essential_classes=("actinic_keratosis", "basal_cell_carcinoma", "melanoma"),
    views={"": View("", N_("Rest the dermatoscope on the skin, with the spot in the circle."))},
    mistakes=(*skin.NOT_A_SPOT, Mistake(("skin",), "wrong_instrument", Cause.NOT_DERMOSCOPY)),
    drawing="magnified_mole",
)
