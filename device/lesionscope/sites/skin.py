"""A spot on the skin, from a bare camera."""

from lesionscope.causes import N_, Cause
from lesionscope.sites.site import BARE_SKIN, OTHER, URGENT_QUESTIONS, Mistake, Question, Site, View

_REFERRED = ("actinic_keratosis", "basal_cell_carcinoma", "melanoma", "squamous_cell_carcinoma")
NOT_A_SPOT = (
    Mistake((OTHER,), "other", Cause.NOT_SKIN),
    Mistake(("tongue",), "wrong_body_part", Cause.IS_A_MOUTH),
    Mistake((BARE_SKIN,), "bare_skin", Cause.NO_LESION),
)

SITE = Site(
    name="skin",
    title=N_("Skin"),
    position=1,
    classes=(
        "actinic_keratosis",
        "basal_cell_carcinoma",
        "melanoma",
        "nevus",
        "seborrheic_keratosis",
        "squamous_cell_carcinoma",
    ),
    refer_classes=_REFERRED,
    essential_classes=_REFERRED,
    diagnoses={
        "actinic_keratosis": N_("Actinic keratosis"),
        "basal_cell_carcinoma": N_("Basal cell carcinoma"),
        "benign_keratosis": N_("Benign keratosis"),
        "dermatofibroma": N_("Dermatofibroma"),
        "melanoma": N_("Melanoma"),
        "nevus": N_("Nevus"),
        "seborrheic_keratosis": N_("Seborrheic keratosis"),
        "squamous_cell_carcinoma": N_("Squamous cell carcinoma"),
        "vascular_lesion": N_("Vascular lesion"),
        "other_benign": N_("Other, benign"),
        "other_malignant": N_("Other, malignant"),
    },
    harmless=(
        *("benign_keratosis", "dermatofibroma", "nevus", "seborrheic_keratosis", "vascular_lesion"),
        "other_benign",
    ),
    cancers=("basal_cell_carcinoma", "melanoma", "squamous_cell_carcinoma", "other_malignant"),
    views={"": View("", N_("Put the spot in the circle. Zoom in if it is small."))},
    regions={
        "face": N_("Face"),
        "scalp": N_("Scalp or ear"),
        "neck": N_("Neck"),
        "chest": N_("Chest"),
        "abdomen": N_("Belly"),
        "back": N_("Back"),
        "arm": N_("Arm"),
        "hand": N_("Hand"),
        "nail": N_("Nail"),
        "leg": N_("Leg"),
        "foot": N_("Foot"),
        "other": N_("Elsewhere"),
    },
    questions=(
        Question("bleeds", N_("Does the spot bleed?")),
        Question("grows", N_("Is it growing?")),
        Question("changes", N_("Has its colour or shape changed?")),
        Question("does_not_heal", N_("Is it a sore that does not heal?")),
        *URGENT_QUESTIONS,
    ),
    groups=("nail", "child", "dark_skin"),
    has_spots=True,
    outline="lesion",
    mistakes=(*NOT_A_SPOT, Mistake(("dermoscopy",), "wrong_instrument", Cause.IS_DERMOSCOPY)),
    cleared=Cause.LOW_RISK,
    drawing="mole",
)
