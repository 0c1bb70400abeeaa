"""The tongue, in four views, and the rest of the mouth where a programme asks for it."""

from lesionscope.causes import N_, Cause
from lesionscope.sites.site import BARE_SKIN, OTHER, URGENT_QUESTIONS, Mistake, Question, Site, View

_LESIONS = {
    "leukoplakia": N_("Leukoplakia"),
    "erythroplakia": N_("Erythroplakia"),
    "lichen_planus": N_("Lichen planus"),
    "submucous_fibrosis": N_("Submucous fibrosis"),
    "ulcer": N_("Ulcer"),
    "squamous_cell_carcinoma": N_("Squamous cell carcinoma"),
}

SITE = Site(
    name="tongue",
    title=N_("Tongue"),
    position=3,
    classes=("abnormal", "normal"),
    refer_classes=("abnormal",),
    essential_classes=("abnormal",),
    diagnoses={"abnormal": N_("Abnormal"), "normal": N_("Normal"), **_LESIONS},
    harmless=("normal",),
    cancers=("squamous_cell_carcinoma",),
    broader=dict.fromkeys(_LESIONS, "abnormal"),
    # Left and right are the person's own.
    views={
        "top": View(N_("Top"), N_("Say: stick your tongue straight out.")),
        "left": View(N_("Left side"), N_("Say: stick your tongue out to your right.")),
        "right": View(N_("Right side"), N_("Say: stick your tongue out to your left.")),
        "underside": View(N_("Underside"), N_("Say: lift your tongue to the roof of your mouth.")),
    },
    further_views={
        "left_cheek": View(N_("Left cheek"), N_("Say: open wide, and pull your left cheek outwards.")),
        "right_cheek": View(N_("Right cheek"), N_("Say: open wide, and pull your right cheek outwards.")),
        "gums": View(N_("Gums"), N_("Say: close your teeth, and pull both lips back.")),
        "lips": View(N_("Lips"), N_("Say: turn your lower lip outwards.")),
        "palate": View(N_("Palate"), N_("Say: tilt your head back and open wide.")),
    },
    regions={"mouth": N_("Mouth")},
    questions=(
        Question("sore_over_two_weeks", N_("Has a sore, patch, lump or numbness lasted over two weeks?")),
        *URGENT_QUESTIONS,
    ),
    groups=("child",),
    has_spots=False,
    outline="tongue",
    mistakes=(
        Mistake((OTHER,), "other", Cause.NOT_A_MOUTH),
        Mistake(("skin", "dermoscopy", BARE_SKIN), "wrong_body_part", Cause.NOT_A_MOUTH),
    ),
    cleared=Cause.LOW_RISK_MOUTH,
    drawing="tongue",
)
