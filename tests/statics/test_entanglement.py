import math

import cases
import numpy as np
import pytest

import poisson_bandits as pb

BALANCED = cases.problem(cases.safe(10), cases.risky(0.6, 15, good=5, bad=5))


def test_first_order_condition():
    # Below 0.3 the value is 10 + 3 f / (1 + f) with f = 5 (1 - level), and flat above.
    best = pb.best_entanglement(BALANCED, lambda level: -0.6 * level if level < 0.3 else 1)
    assert best.candidates[0] <= 0.2 <= best.candidates[1]
    assert best.entanglement == pytest.approx(0.2, abs=1e-3)
    assert abs(best.value - 12.52) <= best.error < 2e-5 * BALANCED.stake


def test_a_local_maximum_is_passed_over():
    best = pb.best_entanglement(BALANCED, {0: 0.6, 1: 0})
    assert (best.entanglement, best.cost) == (1, 0)
    assert best.value == pytest.approx(9 + 4 * 5 / 6)


def test_a_narrow_dip_and_a_jump():
    dip = pb.best_entanglement(BALANCED, lambda level: 1 - math.exp(-(((level - 0.7) / 1e-3) ** 2)))
    assert dip.entanglement == pytest.approx(0.7, abs=1e-4)
    assert pb.best_entanglement(BALANCED, lambda level: 0.01 * (level < 1)).entanglement == 0


@pytest.mark.parametrize("seed", range(8))
def test_against_a_grid(seed):
    rng = np.random.default_rng(seed)
    problem = cases.ordinary(rng, 1 + seed % 2, terms=seed < 6, safe=True)
    knots, levels = np.linspace(0, 1, 4), np.linspace(0, 1, 61)
    grid = pb.sweep(problem, {"entanglement": levels}, tol=1e-4)
    costs = grid.value.values[::20] + 0.01 * problem.stake * rng.random(4)
    best = pb.best_entanglement(problem, dict(zip(knots, costs, strict=True)), tol=1e-3)
    net = grid.value - grid.error - np.interp(levels, knots, costs)
    assert net.max() <= best.value + best.error
    assert best.error <= 1e-3 * problem.stake + 1e-8
    assert best.value == best.solution.value - np.interp(best.entanglement, knots, costs)


def test_costly_attention_makes_entanglement_welcome():
    problem = cases.problem(cases.safe(10), cases.risky(0.7, 15, good=2, bad=2, attention_cost=50))
    assert pb.best_entanglement(problem, lambda level: 2 * level**2).entanglement > 0.1


def test_a_menu():
    best = pb.best_entanglement(BALANCED, {0: 1, 0.1: 0, 1: 0.5}, interpolate=False)
    assert (best.entanglement, best.candidates, best.solves) == (0.1, (0.1, 0.1), 3)
    assert "Best entanglement 0.1\n" in str(best)
    assert pb.best_entanglement(BALANCED, {0.4: 1}).entanglement == 0.4


@pytest.mark.parametrize(
    ("cost", "message"),
    [
        ({}, "costs by level"),
        ({2: 0}, "from 0 to 1"),
        (lambda _: math.nan, "entanglement 0 is nan"),
    ],
)
def test_bad_input(cost, message):
    with pytest.raises(pb.InputError, match=message):
        pb.best_entanglement(BALANCED, cost)


def test_a_tolerance_out_of_reach(monkeypatch):
    monkeypatch.setattr("poisson_bandits.statics.entanglement._MOST_SOLVES", 50)
    with pytest.raises(pb.ToleranceError, match="more than 50 solves"):
        pb.best_entanglement(BALANCED, {0: 0.12, 0.25: -0.03}, tol=1e-8)
