"""The paper's check of its optimiser on functions with known minima, and again with the minima moved."""

from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np
from matplotlib.figure import Figure as Drawing
from numpy.random import Generator
from scipy.stats import mannwhitneyu
from tqdm import tqdm

from lesionscope.arrays import Floats
from lesionscope_host.methods.reproduction import Plot, Table
from lesionscope_host.methods.search import Optimiser, Problem, Search
from lesionscope_host.recipes.alexnet_elm.grasshopper import grasshopper, improved_grasshopper
from lesionscope_host.recipes.alexnet_elm.known_minima import FUNCTIONS, known_minimum

_DIMENSIONS, _POPULATION = 30, 35
_PLACES = {"origin": False, "moved": True}
_SIGNIFICANCE = 0.05


def _multiverse(problem: Problem, population: int, iterations: int, random: Generator) -> Search:
    # Imported here because it takes seconds, and training does not need it.
    from mealpy import MVO, FloatVar

    task = {"obj_func": problem.objective, "bounds": FloatVar(problem.low, problem.high), "log_to": None}
    rival, search = MVO.OriginalMVO(iterations, population), Search(problem)
    search.visit(rival.solve(task, seed=int(random.integers(2**31))).solution[None])
    search.history = rival.history.list_global_best_fit
    return search


def _equal_effort(problem: Problem, population: int, iterations: int, random: Generator) -> Search:
    """The improved optimiser takes three values and a gradient where the plain one takes one value."""
    search = grasshopper(problem, population, 4 * iterations, random)
    search.history = search.history[3::4]
    return search


_OPTIMISERS: dict[str, Optimiser] = {
    "Multi-verse": _multiverse,
    "GOA": grasshopper,
    "GOA, 4× iterations": _equal_effort,
    "IGOA": improved_grasshopper,
    "IGOA, no merit step": partial(improved_grasshopper, merit=False),
    "IGOA, no opposition": partial(improved_grasshopper, opposition=False),
}
_CONTESTS = (("IGOA", "GOA"), ("IGOA", "GOA, 4× iterations"), ("IGOA, no merit step", "GOA"))


def optimiser_tables(runs: int, iterations: int, seed: int) -> Iterator[Table | Plot]:
    histories: dict[tuple[str, str, str], Floats] = {}
    # The rival takes ten times as long as all the others together, so it gets only the paper's problems.
    cases = [c for c in product(_PLACES, FUNCTIONS, _OPTIMISERS) if c[0] == "origin" or "GOA" in c[2]]
    for place, function, name in tqdm(cases, "optimising", disable=None):
        problem = known_minimum(function, _DIMENSIONS, _PLACES[place])
        randoms = (np.random.default_rng([seed, run]) for run in range(runs))
        searches = [_OPTIMISERS[name](problem, _POPULATION, iterations, random) for random in randoms]
        histories[place, function, name] = np.array([search.history for search in searches])
    ends = {key: history[:, -1] for key, history in histories.items()}

    yield Table(
        "optimisers",
        f"The lowest value found in {runs} runs: {_DIMENSIONS} dimensions, a population of {_POPULATION}, "
        f"{iterations} iterations. Every true minimum is 0.",
        ("Minimum", "Function", "Optimiser", "Best", "Worst", "Mean", "SD"),
        [
            [*key, *(f"{x:.2g}" for x in (v.min(), v.max(), v.mean(), v.std(ddof=1)))]
            for key, v in ends.items()
        ],
    )
    yield Table(
        "optimiser-verdicts",
        f"The first of each pair against the second (two-sided Mann-Whitney test, p < {_SIGNIFICANCE}).",
        ("Minimum", "Function", *(" against ".join(pair) for pair in _CONTESTS)),
        [
            [*case, *(verdict(ends[*case, first], ends[*case, second]) for first, second in _CONTESTS)]
            for case in product(_PLACES, FUNCTIONS)
        ],
    )
    drawing = Drawing(figsize=(14, 7), layout="constrained")
    panels = drawing.subplots(len(_PLACES), len(FUNCTIONS)).ravel()
    for axes, (place, function) in zip(panels, product(_PLACES, FUNCTIONS), strict=True):
        for number, name in enumerate(_OPTIMISERS):
            if (history := histories.get((place, function, name))) is not None:
                axes.semilogy(np.median(history, axis=0), f"C{number}", label=name)
        axes.set(title=f"{function}, {place}", xlabel="iteration", ylabel="median of the lowest value")
    panels[0].legend()
    yield Plot("convergence", drawing)


def verdict(first: Floats, second: Floats) -> str:
    test = mannwhitneyu(first, second)
    if not test.pvalue < _SIGNIFICANCE:
        return "no clear difference"
    return "better" if test.statistic < len(first) * len(second) / 2 else "worse"
