"""The questions that go with a photo, and reading their answers."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from lesionscope.errors import AnswerError
from lesionscope.screening.causes import N_

Answers = Mapping[str, str | bool | int | float | None]
ADULT_AGE = 18


class Question(NamedTuple):
    name: str
    text: str
    urgent: bool = False


_UNSTOPPED_BLEEDING = Question("bleeding_does_not_stop", N_("Is there bleeding that does not stop?"), True)
_NECK_LUMP = Question("neck_lump", N_("Is there a lump in the neck?"), True)
_THROAT = Question("trouble_swallowing_or_breathing", N_("Is it hard to swallow or breathe?"), True)
_URGENT_QUESTIONS = (_UNSTOPPED_BLEEDING, _NECK_LUMP, _THROAT)
_SPOT_QUESTIONS = (
    Question("bleeds", N_("Does the spot bleed?")),
    Question("grows", N_("Is it growing?")),
    Question("changes", N_("Has its colour or shape changed?")),
    Question("does_not_heal", N_("Is it a sore that does not heal?")),
    *_URGENT_QUESTIONS,
)
QUESTIONS = {
    "skin": _SPOT_QUESTIONS,
    "dermoscopy": _SPOT_QUESTIONS,
    "tongue": (
        Question("sore_over_two_weeks", N_("Has a sore, patch, lump or numbness lasted over two weeks?")),
        *_URGENT_QUESTIONS,
    ),
}

# A warning sign counts at any site, even one where the kiosk does not ask about it.
_SIGNS = {question.name: question for questions in QUESTIONS.values() for question in questions}
_OTHER_NAMES = ("age", "child", "dark_skin", "fitzpatrick", "region")
_OTHER_SPELLINGS = {
    "bleed": "bleeds",
    "grew": "grows",
    "changed": "changes",
    "trouble_swallowing": _THROAT.name,
    "trouble_breathing": _THROAT.name,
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
    signs, groups = [], set()
    for typed_name, typed_value in (answers or {}).items():
        name = typed_name.strip().casefold().replace("-", "_").replace(" ", "_")
        name, value = _OTHER_SPELLINGS.get(name, name), str(typed_value).strip().casefold()
        if name not in _SIGNS and name not in _OTHER_NAMES:
            known = ", ".join([*_SIGNS, *_OTHER_NAMES])
            raise AnswerError(f"unknown answer {typed_name!r}; the names are {known}")
        if value in _UNKNOWN:
            continue
        if name in _SIGNS:
            signs += [_SIGNS[name]] if _is_yes(name, value) else []
        elif group := _group(name, value):
            groups.add(group)
    return Reported(any(sign.urgent for sign in signs), bool(signs), frozenset(groups))


def _is_yes(name: str, value: str) -> bool:
    if value not in _YES + _NO:
        raise AnswerError(f"the answer to {name} must be yes, no or unknown, not {value!r}")
    return value in _YES


def _group(name: str, value: str) -> str | None:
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
