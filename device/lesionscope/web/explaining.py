"""Errors in the reader's language. Their own text is English, as the API and the commands give it."""

from lesionscope.causes import N_
from lesionscope.errors import PhotoError
from lesionscope.kiosk.visit import VisitFullError
from lesionscope.records.accounts import AccountError
from lesionscope.shapes import ShapeError
from lesionscope.web import words
from lesionscope.web.translation import SOURCE_LANGUAGE, language
from lesionscope.web.translation import gettext as _

# By words that the English message has. The first that fits is used.
_PHOTO_PROBLEMS = {
    "is empty": N_("the file is empty"),
    "cut short": N_("the image is cut short or damaged"),
    "not an image": N_("it is not an image in a format that the kiosk reads"),
    "over the limit": N_("it is too large; save it smaller"),
    " free": N_("it is too large; save it smaller"),
    "no file": N_("no file was sent"),
    "": N_("save the photo as an ordinary JPEG or PNG"),
}
_DEVICE_PROBLEMS = {
    "no_stick": N_("No USB stick was found. Plug one in, and try again."),
    "several_sticks": N_("More than one USB stick is plugged in. Leave only one, and try again."),
    "stick_busy": N_("The USB stick is in use. Wait until that is done."),
    "unknown_format": N_("This USB stick cannot be read. Format it as exFAT on another computer."),
    "no space left": N_("There is no room left on the USB stick or the card."),
    "file too large": N_("The file is too large for this USB stick. Use one that is formatted as exFAT."),
    "no_printer": N_("No printer was found. Plug it in, switch it on, and look again."),
    "wrong passphrase": N_("Wrong passphrase, or the file is damaged."),
    "cut short": N_("The backup is cut short or damaged."),
}


def explained(error: Exception) -> str:
    """The cause, to go after a message. Empty where only English has words for it."""
    if language() == SOURCE_LANGUAGE:
        return str(error)
    match error:
        case AccountError():
            return _(error.template).format(**error.values)
        case PhotoError():
            return _(next(text for english, text in _PHOTO_PROBLEMS.items() if english in str(error)))
        case VisitFullError():
            return _("This visit holds as many photos as it can. Start a new one.")
        case ShapeError() if error.place in words.FIELDS:
            return _("Check this field: %(field)s") % {"field": _(words.FIELDS[error.place])}
        case ShapeError() if "different pins" in error.problem:
            return _("the button and the light need different pins")
    return ""


def device_problem(error: Exception) -> str:
    """What went wrong with a stick, a backup, the printer or the clock. A rare cause stays in English."""
    known = (words for english, words in _DEVICE_PROBLEMS.items() if english in str(error))
    return _(next(known, "")) or f"{_('That did not work.')} ({error})"


def with_cause(message: str, error: Exception) -> str:
    """`message` is translated already."""
    return f"{message} ({cause})" if (cause := explained(error)) else message
