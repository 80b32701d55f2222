"""The method approximate under the wider terms, against the tree and the lattices' references."""

import math
import pickle

import dated
import news
import numpy as np
import pytest

import poisson_bandits as pb
from poisson_bandits.dynamics.dynamics import Dynamics
from poisson_bandits.evaluation.value import enumerated
from poisson_bandits.policies.gain_rule import GainRule
from poisson_bandits.policies.unfolding import Unfolding
from poisson_bandits.solvers.approximate import dated as method
from poisson_bandits.solvers.approximate import portfolio
from poisson_bandits.solvers.approximate.beginnings import Margin, begun_with
from poisson_bandits.solvers.approximate.dated_market import DatedMarket
from poisson_bandits.solvers.approximate.narrowing import Narrowed, narrowed
from poisson_bandits.solvers.approximate.news_market import NewsMarket
from poisson_bandits.solvers.approximate.rollout import Rollouts, worths
from poisson_bandits.solvers.choice import preview


def drawn(seed, size=4):
    return dated.drawn(np.random.default_rng([18, seed]), size)


def bound(market, problem):
    return market(Dynamics(problem)).upper_bound(lambda _: None)


@pytest.fixture
def little_work(monkeypatch):
    """A shortlist too short to hold a small problem, and small samples."""
    monkeypatch.setattr(method, "_CORE_EDGES", 300)
    monkeypatch.setattr(method, "_FORESEEN", 30)
    monkeypatch.setattr(portfolio, "_WORK", 3e5)


@pytest.mark.parametrize("seed", range(24))
def test_prices_bound_the_tree(seed):
    problem = dated.awkward(np.random.default_rng([18, seed]), 3) if seed % 2 else drawn(seed)
    assert bound(DatedMarket, problem) >= pb.solve(problem, method="tree").value


@pytest.mark.parametrize("seed", range(4))
def test_prices_are_exact_where_slots_never_bind(seed):
    problem = dated.portfolio(
        np.random.default_rng(seed), 5, ["launch", "pilots", "horizon"][: seed + 1]
    ).replace({"run_slots": math.inf, "study_slots": math.inf})
    gap = bound(DatedMarket, problem) - pb.solve(problem).value
    assert 0 <= gap < 2e-3 * problem.stake


@pytest.mark.parametrize("reference", [*news.references()][::3], ids=lambda each: each.group)
def test_prices_bound_the_lattices(reference):
    problem = reference.problem
    gap = bound(NewsMarket, problem) - reference.value
    assert gap >= -reference.uncertainty
    if problem.run_slots >= len(problem.projects) > 1 and not problem.prior:
        assert gap < 0.05 * problem.stake


@pytest.mark.parametrize("seed", range(10))
def test_the_rule_keeps_to_the_slots_and_rollouts_value_it_as_unfolding_does(seed):
    dynamics = Dynamics(problem := drawn(seed))
    rule, start = GainRule(dynamics), dynamics.start()
    unfolding = Unfolding(rule, 10_000)
    for k in range(min(unfolding.segments.size, 30)):
        move = (set(part[k].nonzero()[0].tolist()) for part in unfolding.segments[:2])
        assert Margin(rule, unfolding.states.rows([k])).allows(*move)
    moves = Margin(rule, start).near(rule.act(start), 1)
    slowly = [enumerated(begun_with(moves.rows([k]), rule)[0]).value for k in range(moves.size)]
    assert worths(rule, start, moves, 10_000) / problem.annuity == pytest.approx(slowly, rel=1e-10)
    assert np.isnan(worths(rule, start, moves, 0)).all()


@pytest.mark.parametrize("seed", range(6))
def test_forced_onto_the_trees_problems(seed, little_work):
    problem = drawn(seed, 5)
    problem = dated.padded(np.random.default_rng(seed), problem, 2 * (seed % 2))
    best, found = pb.solve(problem, method="tree"), pb.solve(problem, method="approximate")
    lower, upper = found.bounds()
    assert best.value - 0.02 * problem.stake <= lower <= best.value <= upper
    earned = pb.evaluate(problem, pickle.loads(pickle.dumps(found)))
    assert earned.value == pytest.approx(found.earned.value, abs=found.earned.error + earned.error)
    shortlisted = pb.solve(narrowed(problem, found.working.shortlist), method="tree")
    for other in (pb.evaluate(problem, "usual").value, problem.never_learning, shortlisted.value):
        assert found.earned.value >= other - found.earned.error
    assert all(other.loss >= -other.error for other in found.alternatives())


@pytest.mark.parametrize("seed", range(5))
def test_a_shortlists_plan_earns_the_same_in_the_whole_problem(seed):
    problem = drawn(seed, 9)
    part = pb.solve(narrowed(problem, "AD"), method="tree")
    whole = enumerated(Narrowed(Dynamics(problem), part.policy, 0.0))
    assert whole.value == pytest.approx(part.value, rel=1e-10)
    assert part.problem.never_learning == pytest.approx(problem.never_learning)


def test_the_rules_preview_agrees_with_the_tree():
    problem = dated.singles(np.random.default_rng(3), 6, run_slots=2, study_slots=2)
    exact, rough = preview(problem, fine=True), Rollouts.of(Dynamics(problem))
    assert exact.noise < 1e-9 < rough.noise < 0.01 * problem.stake
    assert exact.value - 0.01 * problem.stake < rough.value <= exact.value + exact.noise
    assert rough.lead(exact.best) == pytest.approx(exact.lead(exact.best), abs=2 * rough.noise)
    assert rough.lead_of_waiting() < -rough.noise


def test_a_large_dated_problem(little_work):
    rng = np.random.default_rng(5)
    problem = dated.portfolio(rng, 70, ["launch"], run_slots=math.inf, study_slots=3)
    solution = pb.solve(problem)
    lower, upper = solution.bounds()
    assert solution.method == "approximate"
    assert problem.never_learning < lower < upper < lower + 0.1 * problem.stake
    move = solution.plan.first_move
    assert len(move.investigate) == 3
    assert sum(node.chance for node in solution.tree(1).root.branches) == pytest.approx(1)
    look = preview(problem, fine=False, keep=[*move.investigate, *move.run])
    assert len(set(look.best.run) ^ set(move.run)) <= 2 < len(move.run) / 5
    assert look.lead(move) > look.lead(move._replace(investigate=())) > -math.inf


def test_a_tree_stops_where_too_many_results_come_at_once():
    study = pb.Study(1, cost=0.01)
    projects = [pb.Project(f"P{z}", prior=0.1, reward=9 + z, studies=[study]) for z in range(40)]
    rule = GainRule(Dynamics(pb.Problem(projects, discount_rate=0.1, run_slots=9, study_slots=30)))
    unfolding = Unfolding(rule, 100_000)
    assert unfolding.segments.free.sum() > 12
    assert not unfolding.complete
    assert math.isnan(unfolding.values[0])


def test_many_projects_with_news_whatever_their_order(little_work):
    rng = np.random.default_rng(2)
    problem = news.portfolio(rng, 12, ["launch", "correlated"], run_slots=4, study_slots=3)
    solution = pb.solve(problem, threads=1)
    lower, upper = solution.bounds()
    assert solution.method == "approximate"
    assert problem.never_learning < lower < upper < lower + 0.2 * problem.stake
    assert "correlat" in solution.verdict
    fresh = pb.evaluate(problem, solution, seed=7, paths=2**10)
    assert abs(fresh.value - solution.earned.value) <= fresh.error + solution.earned.error
    backwards = problem._with(problem.projects[::-1], {})
    assert pb.solve(backwards, threads=2).bounds() == pytest.approx((lower, upper), rel=1e-9)
    move = solution.plan.first_move
    assert preview(problem, fine=False, keep=[*move.investigate, *move.run]).lead(move) > -math.inf
