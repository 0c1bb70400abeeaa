"""The optimisers, on functions whose minima are known."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy.optimize import approx_fprime, brentq

from lesionscope_host.methods.search import Problem
from lesionscope_host.recipes.alexnet_elm.grasshopper import grasshopper, improved_grasshopper, social_force
from lesionscope_host.recipes.alexnet_elm.known_minima import FUNCTIONS, known_minimum
from lesionscope_host.recipes.alexnet_elm.optimiser_tables import verdict
from lesionscope_host.recipes.sdp_rbm.swarm import particle_swarm

OPTIMISERS = [particle_swarm, grasshopper, improved_grasshopper]
HIGH = np.full(4, 10.0)


def bowl(bottom):
    return Problem(lambda x: np.square(x - bottom).sum(axis=1), -HIGH, HIGH, lambda x: 2 * (x - bottom))


@pytest.mark.parametrize("optimiser", OPTIMISERS)
@pytest.mark.parametrize("seed", range(5))
def test_finds_a_minimum_away_from_the_origin(optimiser, seed):
    random = np.random.default_rng(seed)
    bottom = random.uniform(-8, 8, 4)
    search = optimiser(bowl(bottom), 25, 150, random)
    assert search.position == pytest.approx(bottom, abs=0.01)
    assert search.value == pytest.approx(np.square(search.position - bottom).sum())
    assert len(search.history) == 150
    assert (np.diff(search.history) <= 0).all()


@pytest.mark.parametrize("optimiser", OPTIMISERS)
def test_stays_in_the_box_and_passes_over_undefined_values(optimiser):
    def objective(positions):
        assert (np.abs(positions) <= HIGH).all()
        return np.where(positions[:, 0] < 0, np.nan, np.square(positions - 30).sum(axis=1))

    search = optimiser(replace(bowl(30), objective=objective), 25, 150, np.random.default_rng(0))
    assert search.position == pytest.approx(HIGH, abs=0.05)


def test_the_swarm_keeps_a_start_that_nothing_beats():
    start = np.array([1.0, 2, 3, 4])
    assert particle_swarm(bowl(start), 3, 2, np.random.default_rng(0), start).value == 0


def test_grasshoppers_repel_inside_the_published_comfort_distance():
    assert brentq(social_force, 0.1, 10) == pytest.approx(2.079, abs=1e-3)
    assert social_force(1.0) < 0 < social_force(3.0)


@pytest.mark.parametrize(("step", "moved"), [("opposition", False), ("merit", True)])
def test_each_added_step_helps_where_it_should(step, moved):
    def lowest(**steps):
        optimiser = partial(improved_grasshopper, **{"opposition": False, "merit": False, **steps})
        return optimiser(known_minimum("Sphere", 30, moved), 20, 60, np.random.default_rng(0)).value

    assert lowest(**{step: True}) < lowest() / 1000


def test_the_merit_step_asks_for_a_gradient():
    with pytest.raises(ValueError, match="gradient"):
        improved_grasshopper(replace(bowl(0), gradient=None), 5, 5, np.random.default_rng(0))


@pytest.mark.parametrize(
    ("name", "bottom", "value"),
    [("Sphere", 0, 14), ("Schwefel 2.22", 0, 12), ("Quartic", 0, 276), ("Rosenbrock", 1, 1009)],
)
def test_the_functions_have_their_textbook_values(name, bottom, value):
    positions = np.array([[bottom] * 3, [1, -2, 3]], float)
    assert known_minimum(name, 3).objective(positions) == pytest.approx([0, value])
    assert known_minimum(name, 3, moved=True).objective(positions)[0] > 1


@pytest.mark.parametrize("name", FUNCTIONS)
def test_gradients_agree_with_finite_differences(name):
    problem = known_minimum(name, 5, moved=True)
    position = problem.scatter(1, np.random.default_rng(1))
    expected = approx_fprime(position[0], lambda x: problem.objective(x[None])[0], 1e-5)
    assert problem.gradient(position)[0] == pytest.approx(expected, rel=1e-3)


def test_a_verdict_needs_evidence_and_can_go_either_way():
    values = np.arange(30.0)
    assert [verdict(values + gap, values) for gap in (-20, 1, 20)] == [
        "better",
        "no clear difference",
        "worse",
    ]
