"""Read the answers that go with a photo."""

import re
from bisect import bisect
from collections.abc import Mapping
from dataclasses import dataclass

from lesionscope.errors import AnswerError
from lesionscope.sites import SITES
from lesionscope.sites.site import Question

Answers = Mapping[str, str | bool | int | float | None]
ADULT_AGE = 18
AGE_BANDS = ("0-17", "18-39", "40-59", "60-74", "75+")
_BANDS_START = (ADULT_AGE, 40, 60, 75)
# A warning sign counts at any site, even one where the kiosk does not ask about it.
_SIGNS = {question.name: question for site in SITES.values() for question in site.questions}
SEXES = ("female", "male", "other")
HABITS = ("tobacco", "areca", "alcohol")
INTAKE = ("age", "sex", *HABITS)  # of these, only the age can change an outcome
_OTHER_NAMES = (*INTAKE, "child", "dark_skin", "fitzpatrick", "region")
# These hold for every spot of a visit.
ABOUT_THE_PERSON = (
    *(name for name, sign in _SIGNS.items() if sign.about_person),
    *(name for name in _OTHER_NAMES if name != "region"),
)
_OTHER_SPELLINGS = {
    "bleed": "bleeds",
    "grew": "grows",
    "changed": "changes",
    "trouble_swallowing": "trouble_swallowing_or_breathing",
    "trouble_breathing": "trouble_swallowing_or_breathing",
}
_YES, _NO = ("yes", "y", "true", "1"), ("no", "n", "false", "0")
_UNKNOWN = ("", "unknown", "unk", "don't know", "dont know", "dont_know", "none")
_SKIN_TYPES = ("1", "2", "3", "4", "5", "6", "i", "ii", "iii", "iv", "v", "vi")


@dataclass(frozen=True)
class Reported:
    """What the answers mean for triage."""

    urgent_sign: bool = False
    warning_sign: bool = False
    groups: frozenset[str] = frozenset()  # of "nail", "child" and "dark_skin"


def read_answers(answers: Answers | None) -> Reported:
    """A name or value that is not understood is an error: ignoring it could hide a warning sign."""
    given = plain_answers(answers or {})
    signs = signs_in(given)
    groups = (_group(name, value) for name, value in given.items() if name not in _SIGNS)
    return Reported(any(sign.urgent for sign in signs), bool(signs), frozenset(filter(None, groups)))


def plain_answers(answers: Answers) -> dict[str, str]:
    """Under their usual names, with yes, no and unknown spelt so. Raises as `read_answers` does."""
    plain: dict[str, str] = {}
    for typed_name, typed_value in answers.items():
        name = typed_name.strip().casefold().replace("-", "_").replace(" ", "_")
        name, value = _OTHER_SPELLINGS.get(name, name), str(typed_value).strip().casefold()
        if name not in _SIGNS and name not in _OTHER_NAMES:
            known = ", ".join([*_SIGNS, *_OTHER_NAMES])
            raise AnswerError(f"unknown answer {typed_name!r}; the names are {known}")
        if value in _UNKNOWN:
            value = "unknown"
        elif name in _SIGNS or name in ("child", "dark_skin", *HABITS):
            value = "yes" if _is_yes(name, value) else "no"
        elif name == "sex":
            value = _sex(value)
        _counts(name, value)  # refuses an age or skin type that is none
        plain = merged(plain, {name: value}) if name in plain else plain | {name: value}
    return plain


def merged(earlier: Mapping[str, str], later: Mapping[str, str]) -> dict[str, str]:
    """Of plain answers. A later one takes back no sign or group, and "unknown" replaces nothing."""
    taken = {
        name: value
        for name, value in later.items()
        if name not in earlier
        or (value != "unknown" and _counts(name, value) >= _counts(name, earlier[name]))
    }
    return {**earlier, **taken}


def signs_in(plain: Mapping[str, str]) -> list[Question]:
    """The warning signs to which the answer is yes."""
    return [_SIGNS[name] for name, value in plain.items() if name in _SIGNS and value == "yes"]


def age_band(plain: Mapping[str, str]) -> str:
    """One of AGE_BANDS, or "unknown"."""
    if (age := plain.get("age", "unknown")) != "unknown":
        return AGE_BANDS[bisect(_BANDS_START, float(age))]
    return AGE_BANDS[0] if plain.get("child") == "yes" else "unknown"


def _counts(name: str, value: str) -> bool:
    return value == "yes" if name in _SIGNS else _group(name, value) is not None


def _is_yes(name: str, value: str) -> bool:
    if value not in _YES + _NO:
        raise AnswerError(f"the answer to {name} must be yes, no or unknown, not {value!r}")
    return value in _YES


def _sex(value: str) -> str:
    for sex in SEXES:
        if value in (sex, sex[0]):
            return sex
    raise AnswerError(f"sex must be female, male or other, not {value!r}")


def _group(name: str, value: str) -> str | None:
    if value == "unknown" or name in ("sex", *HABITS):
        return None
    if name == "region":
        return "nail" if re.search("nail|ungual", value) else None
    if name == "age":
        if not re.fullmatch(r"\d{1,3}(\.\d+)?", value):
            raise AnswerError(f"age must be a number of years, not {value!r}")
        return "child" if float(value) < ADULT_AGE else None
    if name == "fitzpatrick":
        value = value.removesuffix(".0")
        if value not in _SKIN_TYPES:
            raise AnswerError(f"fitzpatrick must be from 1 to 6, or I to VI, not {value!r}")
        return "dark_skin" if value in ("5", "6", "v", "vi") else None
    return name if _is_yes(name, value) else None
