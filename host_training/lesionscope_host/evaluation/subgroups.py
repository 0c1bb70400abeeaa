"""Results by skin type, sex and age, where the data gives them."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from lesionscope.screening.answers import AGE_BANDS, age_band
from lesionscope_host.datasets.traits import read_trait
from lesionscope_host.evaluation.metrics import Figures, Trial, Truth, main_figures, retake_rate

NOT_KNOWN = "not known"
_AGE_BANDS = {band: band.replace("-", " to ").replace("+", " and over") for band in AGE_BANDS}
_NUMERALS = ("I", "II", "III", "IV", "V", "VI")


def _trait(columns: Mapping[str, str], name: str) -> str:
    return read_trait(name, columns.get(name, "")) or ""


def _by_answer(answer: str, if_yes: str, if_no: str) -> str:
    """The kiosk asks only whether the skin is dark and whether the person is a child."""
    return {"yes": if_yes, "no": if_no}.get(answer, NOT_KNOWN)


def _skin_type(columns: Mapping[str, str]) -> str:
    if skin_type := _trait(columns, "fitzpatrick"):
        return _NUMERALS[int(skin_type) - 1] if skin_type.isdigit() else skin_type
    return _by_answer(_trait(columns, "dark_skin"), "V or VI", "I to IV")


def _sex(columns: Mapping[str, str]) -> str:
    return _trait(columns, "sex") or NOT_KNOWN


def _age(columns: Mapping[str, str]) -> str:
    if age := _trait(columns, "age"):
        return _AGE_BANDS[age_band({"age": age})]
    return _by_answer(_trait(columns, "child"), _AGE_BANDS[AGE_BANDS[0]], "adult")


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
