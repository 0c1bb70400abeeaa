"""gettext, from the .po files in translations/. Adding a file there adds a language."""

import gettext as catalogues
import io
from functools import cache
from pathlib import Path

from flask import session

from lesionscope.causes import N_
from lesionscope.web.entrance import kiosk

_FOLDER = Path(__file__).parent / "translations"
SOURCE_LANGUAGE = "en"


def gettext(message: str) -> str:
    return _catalogue(language()).gettext(message) if message else ""


def ngettext(singular: str, plural: str, count: int) -> str:
    return _catalogue(language()).ngettext(singular, plural, count)


def language() -> str:
    chosen = session.get("language") or kiosk.settings.language
    return str(chosen) if chosen in language_codes() else SOURCE_LANGUAGE


@cache
def language_codes() -> tuple[str, ...]:
    return (SOURCE_LANGUAGE, *sorted(path.stem for path in _FOLDER.glob("*.po")))


def language_name(code: str) -> str:
    # Translators: the name of your language, in your language
    return _catalogue(code).gettext(N_("English"))


def is_model_translated(code: str) -> bool:
    """A person who has checked the file puts their name in its Last-Translator header."""
    return _catalogue(code).info().get("last-translator", "").startswith("model-translated")


@cache
def _catalogue(code: str) -> catalogues.NullTranslations:
    """Compiled in memory, so that there is no build step to forget."""
    if code == SOURCE_LANGUAGE:
        return catalogues.NullTranslations()
    from babel.messages import mofile, pofile

    compiled = io.BytesIO()
    with (_FOLDER / f"{code}.po").open("rb") as file:
        mofile.write_mo(compiled, pofile.read_po(file))
    return catalogues.GNUTranslations(io.BytesIO(compiled.getvalue()))
