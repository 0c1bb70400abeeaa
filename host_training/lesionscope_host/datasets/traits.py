"""Read what a table says about the person: age, sex and skin type, as people write them."""

import re

from lesionscope_host.datasets.samples import fold
from lesionscope_host.datasets.tables import mark_in, number_in

_AGE = re.compile(r"[>≥]?=? ?(.+?) ?\+? ?(?:(y|yo|y/o|y\.o|yrs?|years?|años)|(mo|mos|months?))?\.?(?: old)?")
_SKIN_TYPE = re.compile(r"(?:fitzpatrick|fst|f|skin|(?:photo)?type|[ _-])*(i{1,3}|iv|vi?|[1-6])(?:[.,]0+)?")
_SEXES = {"f": "female", "woman": "female", "m": "male", "man": "male"}
_OLDEST = 125


def read_trait(name: str, typed: str) -> str | None:
    """The value in one spelling, or None if it is not understood."""
    text = " ".join(fold(typed).split())
    match name:
        case "age":
            age = _AGE.fullmatch(text)
            if age is None or (number := number_in(age[1])) is None:
                return None
            years = number / 12 if age[3] else number
            return f"{years:g}" if 0 <= years <= _OLDEST else None
        case "fitzpatrick":
            return found[1].upper() if (found := _SKIN_TYPE.fullmatch(text)) else None
        case "sex":
            sex = _SEXES.get(text.rstrip("."), text)
            return sex if sex in ("female", "male", "other") else None
        case "child" | "dark_skin" | "shows_tongue":
            return {True: "yes", False: "no", None: None}[mark_in(text)]
    return typed
