"""Whether a model still works where it is used: its rates by kiosk and month, and which have shifted."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from lesionscope.records.facts import ModelFacts

Z = 1.959964
FEWEST = 20  # in the month and before it, for a shift
# Each rate's numerator and denominator.
_RATES = {
    "referral": ("flagged", "assessed"),
    "retake": ("retakes", "photos"),
    "unfamiliar": ("unfamiliar", "assessed"),
    "ppv": ("confirmed", "diagnosed"),
    "misses": ("missed", "sampled"),
}


def wilson(share: float, count: int) -> tuple[float, float]:
    """Wilson's 95% interval for a share of `count`."""
    centre, scale = share + Z**2 / (2 * count), 1 + Z**2 / count
    reach = Z * (share * (1 - share) / count + (Z / (2 * count)) ** 2) ** 0.5
    return max((centre - reach) / scale, 0), min((centre + reach) / scale, 1)


class Rate(NamedTuple):
    part: int
    whole: int

    @property
    def share(self) -> float:
        return self.part / self.whole

    @property
    def interval(self) -> tuple[float, float]:
        return wilson(self.share, self.whole)

    def differs_from(self, other: "Rate") -> bool:
        """Only if their intervals do not meet, since a report makes many comparisons."""
        if min(self.whole, other.whole) < FEWEST:
            return False
        return self.interval[0] > other.interval[1] or other.interval[0] > self.interval[1]


@dataclass(frozen=True)
class ModelMonth:
    """`shifted` holds the earlier value of each rate that differs from it."""

    kiosk: str
    site: str
    month: str
    model: str
    rates: dict[str, Rate]
    shifted: dict[str, Rate]


class Monitor:
    def __init__(self) -> None:
        self._counts: dict[tuple[str, str, str, str], Counter[str]] = defaultdict(Counter)

    def add(self, kiosk: str, month: str, models: Iterable[ModelFacts], people: int) -> None:
        for one in models:
            counts = self._counts[kiosk, one.site, month, one.model]
            for name, number in (
                ("photos", one.photos),
                ("retakes", one.retakes),
                ("assessed", one.photos > one.retakes),
                ("flagged", one.flagged),
                ("unfamiliar", one.unfamiliar),
                ("diagnosed", one.confirmed is not None),
                ("confirmed", one.confirmed),
                ("sampled", one.missed is not None),
                ("missed", one.missed),
            ):
                if number:
                    counts[name] += number * people

    def months(self) -> list[ModelMonth]:
        """Each is compared with the model's earlier months at that kiosk, or a new model with the site's."""
        found = []
        for _, of_site in groupby(sorted(self._counts), key=lambda key: key[:2]):
            keys = list(of_site)
            for key in keys:
                earlier = [other for other in keys if other[2] < key[2]]
                earlier = [other for other in earlier if other[3] == key[3]] or earlier
                rates = _rates(self._counts[key])
                before = _rates(sum((self._counts[other] for other in earlier), Counter()))
                shifted = {name: before[name] for name in rates if rates[name].differs_from(before[name])}
                found.append(ModelMonth(*key, rates, shifted))
        return found


def _rates(counts: Counter[str]) -> dict[str, Rate]:
    return {name: Rate(counts[part], counts[whole]) for name, (part, whole) in _RATES.items()}
