"""Results by skin type, sex and age, where the data gives them."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from lesionscope.screening.answers import ADULT_AGE
from lesionscope_host.datasets.samples import fold
from lesionscope_host.evaluation.metrics import Figures, Trial, Truth, main_figures, retake_rate

NOT_KNOWN = "not known"
_AGE_LIMITS = (ADULT_AGE, 40, 60, 75)
_AGE_BANDS = ("0 to 17", "18 to 39", "40 to 59", "60 to 74", "75 and over")
_NUMERALS = ("I", "II", "III", "IV", "V", "VI")
_SKIN_TYPES = {spelling: numeral for n, numeral in enumerate(_NUMERALS, 1) for spelling in (numeral, str(n))}
_SEXES = {"female": "female", "f": "female", "woman": "female", "male": "male", "m": "male", "man": "male"}


def _by_answer(typed: str, if_yes: str, if_no: str) -> str:
    """The kiosk asks only whether the skin is dark and whether the person is a child."""
    answers = dict.fromkeys(("yes", "true", "1"), if_yes) | dict.fromkeys(("no", "false", "0"), if_no)
    return answers.get(typed.casefold(), NOT_KNOWN)


def _skin_type(columns: Mapping[str, str]) -> str:
    typed = columns.get("fitzpatrick", "").upper().partition(".")[0]
    return _SKIN_TYPES.get(typed) or _by_answer(columns.get("dark_skin", ""), "V or VI", "I to IV")


def _sex(columns: Mapping[str, str]) -> str:
    return _SEXES.get(fold(columns.get("sex", "")).rstrip("."), NOT_KNOWN)


def _age(columns: Mapping[str, str]) -> str:
    if re.fullmatch(r"\d{1,3}(\.\d+)?", typed := columns.get("age", "")):
        return _AGE_BANDS[bisect(_AGE_LIMITS, float(typed))]
    return _by_answer(columns.get("child", ""), _AGE_BANDS[0], "adult")


_READERS: dict[str, Callable[[Mapping[str, str]], str]] = {"skin_type": _skin_type, "sex": _sex, "age": _age}


def subgroup_figures(trials: Sequence[Trial], truth: Truth) -> dict[str, dict[str, Figures]]:
    """A trait that is known for no photo is left out."""
    traits = {}
    for trait, read in _READERS.items():
        members = defaultdict(list)
        for trial in trials:
            members[read(trial.sample.columns)].append(trial)
        if set(members) - {NOT_KNOWN}:
            traits[trait] = {
                value: main_figures(members[value], truth) | retake_rate(members[value])
                for value in sorted(members)
            }
    return traits
