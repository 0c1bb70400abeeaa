"""The tongue, in four views."""

from lesionscope.causes import N_, Cause
from lesionscope.sites.site import BARE_SKIN, OTHER, URGENT_QUESTIONS, Mistake, Question, Site, View

SITE = Site(
    name="tongue",
    title=N_("Tongue"),
    position=3,
    classes=("abnormal", "normal"),
    refer_classes=("abnormal",),
    essential_classes=("abnormal",),
    diagnoses={"abnormal": N_("Abnormal"), "normal": N_("Normal")},
    # Left and right are the person's own.
    views={
        "top": View(N_("Top"), N_("Say: stick your tongue straight out.")),
        "left": View(N_("Left side"), N_("Say: stick your tongue out to your right.")),
        "right": View(N_("Right side"), N_("Say: stick your tongue out to your left.")),
        "underside": View(N_("Underside"), N_("Say: lift your tongue to the roof of your mouth.")),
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
