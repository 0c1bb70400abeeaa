"""Why a screening came out as it did, in plain words."""

from collections.abc import Iterable
from enum import StrEnum, auto


def N_(text: str) -> str:
    """Mark text for translation. The kiosk translates it when it is shown."""
    return text


class Cause(StrEnum):
    URGENT_SIGN = auto()
    WARNING_SIGN = auto()
    REFERRED_EARLIER = auto()
    NO_PHOTO = auto()
    TOO_SMALL = auto()
    TOO_DARK = auto()
    TOO_BRIGHT = auto()
    BLANK = auto()
    GREYSCALE = auto()
    BLURRED = auto()
    GLARE = auto()
    TOO_FAR = auto()
    TOO_CLOSE = auto()
    CUT_OFF = auto()
    SEVERAL_SPOTS = auto()
    NOT_SKIN = auto()
    NOT_A_MOUTH = auto()
    IS_A_MOUTH = auto()
    IS_DERMOSCOPY = auto()
    NOT_DERMOSCOPY = auto()
    NO_LESION = auto()
    TOO_MANY_TRIES = auto()
    HIGH_RISK = auto()
    UNFAMILIAR = auto()
    NOT_VALIDATED = auto()
    SECOND_OPINION = auto()
    DIAGNOSED = auto()
    REVIEWER = auto()
    LOW_RISK = auto()
    LOW_RISK_MOUTH = auto()


REASONS = {
    Cause.URGENT_SIGN: N_("An urgent warning sign was reported. See a clinician today."),
    Cause.WARNING_SIGN: N_("A warning sign was reported. A clinician should look, whatever the photo shows."),
    Cause.REFERRED_EARLIER: N_("An earlier photo in this visit was referred. A new photo cannot undo that."),
    Cause.NO_PHOTO: N_("There is no photo yet. Take one."),
    Cause.TOO_SMALL: N_("The photo has too few pixels. Use the camera's full size."),
    Cause.TOO_DARK: N_("The photo is too dark. Add light and try again."),
    Cause.TOO_BRIGHT: N_("The photo is too bright. Use less light and try again."),
    Cause.BLANK: N_("The photo is blank. Uncover the lens and aim again."),
    Cause.GREYSCALE: N_("The photo is greyscale, with no colour. Take it in colour."),
    Cause.BLURRED: N_("The photo is blurred. Hold still, let the camera focus and try again."),
    Cause.GLARE: N_("Glare hides too much. Change the angle of the light and try again."),
    Cause.TOO_FAR: N_("The spot is too small in the photo. Move closer."),
    Cause.TOO_CLOSE: N_("The spot overfills the photo. Zoom out, so that there is skin all around it."),
    Cause.CUT_OFF: N_("Much of the spot is outside the photo. Put it in the middle."),
    Cause.SEVERAL_SPOTS: N_(
        "Not every spot in this photo could be assessed. Move closer, and take one spot at a time."
    ),
    Cause.NOT_SKIN: N_(
        "The photo does not seem to show skin. Fill the frame with the spot and the skin around it."
    ),
    Cause.NOT_A_MOUTH: N_("The photo does not seem to show a tongue. Fill the frame with the open mouth."),
    Cause.IS_A_MOUTH: N_("The photo seems to show a mouth. Choose the tongue site, or aim at the skin."),
    Cause.IS_DERMOSCOPY: N_(
        "The photo seems to be taken through a dermatoscope. Choose the dermoscopy site."
    ),
    Cause.NOT_DERMOSCOPY: N_("The photo seems to be taken without a dermatoscope. Choose the skin site."),
    Cause.NO_LESION: N_("No spot was found on this skin. Put the spot in the middle and move closer."),
    Cause.TOO_MANY_TRIES: N_(
        "This could not be assessed: three photos were not usable. A clinician should look."
    ),
    Cause.HIGH_RISK: N_("The photo shows signs that a clinician should look at."),
    Cause.UNFAMILIAR: N_(
        "This could not be assessed: the photo is unlike those the model learnt from. "
        "A clinician should look."
    ),
    Cause.NOT_VALIDATED: N_(
        "This could not be assessed: the model is not validated for this age, skin type or part of the body. "
        "A clinician should look."
    ),
    Cause.SECOND_OPINION: N_("A second model found signs that a clinician should look at."),
    Cause.DIAGNOSED: N_("A clinician has confirmed a condition that needs care."),
    Cause.REVIEWER: N_("A specialist looked at the photos and asks for a visit."),
    Cause.LOW_RISK: N_(
        "No warning signs were found in this photo. Come back at once if the spot grows, changes, bleeds "
        "or does not heal, and otherwise in a year."
    ),
    Cause.LOW_RISK_MOUTH: N_(
        "No warning signs were found in this photo. Come back at once if a sore, patch, lump or numbness "
        "lasts over two weeks, and otherwise in a year."
    ),
}
# Of a cleared photo whose person is not cleared, and so must not be told to come back in a year.
ONLY_THIS_PHOTO = N_("This photo alone showed nothing to refer.")
LOOKED_ONLY_FOR = N_("This model looked only for: {conditions}.")


def looked_only_for(classes: Iterable[str]) -> str:
    """The sentence that gives a narrow model's scope."""
    return LOOKED_ONLY_FOR.format(conditions=", ".join(classes).replace("_", " "))
