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


def with_cause(message: str, error: Exception) -> str:
    """`message` is translated already."""
    return f"{message} ({cause})" if (cause := explained(error)) else message
