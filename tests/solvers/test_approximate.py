import functools
import math
import pickle

import cases
import numpy as np
import pytest

import poisson_bandits as pb
from poisson_bandits.evaluation.value import policy_value
from poisson_bandits.formulas.contest import Contest
from poisson_bandits.policies.index_rule import IndexRule
from poisson_bandits.policies.policy import Scripted
from poisson_bandits.policies.tidying import MOST_PHASES
from poisson_bandits.solvers.approximate import bracket, candidates, method
from poisson_bandits.solvers.approximate.bound import upper_bounds
from poisson_bandits.solvers.approximate.pruning import pruned
from poisson_bandits.solvers.approximate.relaxation import Relaxation
from poisson_bandits.solvers.lattice.grid import SPENT
from poisson_bandits.solvers.lattice.layout import DUMMIES, SIZE
from poisson_bandits.solvers.lattice.tables import Tables, lattice_value


@pytest.fixture(autouse=True)
def small_budget(monkeypatch):
    monkeypatch.setattr(method, "upper_bounds", functools.partial(upper_bounds, budget=60_000))
    monkeypatch.setattr(bracket, "_MOST_PATHS", 2**13)
    monkeypatch.setattr(candidates, "_MOST_STATES", 200_000)


def drawn(seed, size, **options):
    rng = np.random.default_rng([7, seed, size])
    return cases.ordinary(rng, size, alpha=rng.choice([0, rng.random()]), **options)


def solved(contest, core):
    relaxation = Relaxation(contest, core)
    assert list(relaxation.solve())[-1] == 1
    return relaxation.value


@pytest.mark.parametrize("seed", range(8))
def test_a_relaxation_with_no_sources_is_the_two_point_lattice(seed):
    contest = Contest(drawn(seed, 4, terms=seed % 2 == 1))
    tables = Tables(contest, 5)
    core = {
        z: tables.lattice.axes[a, SPENT, tables.lattice.shape[a, SIZE] - 1 : 0 : -1]
        for a, z in enumerate(contest.contenders, DUMMIES)
    }
    two_point = lattice_value(contest, [len(spent) for spent in core.values()], range(len(core)))
    assert solved(contest, core) == pytest.approx(two_point, abs=1e-9)


def test_a_source_is_an_endless_supply_of_its_project():
    contest = Contest(cases.problem(cases.safe(5), cases.risky(0.2, 15, good=1, bad=3), r=0.5))
    assert solved(contest, {}) == pytest.approx(10 * 0.6 / (0.5 + 0.6))


@pytest.mark.parametrize("seed", range(24))
def test_any_core_with_any_nodes_bounds_the_optimum(seed):
    problem, rng = drawn(seed, 4, terms=seed % 2 == 1), np.random.default_rng(seed)
    best, contest = pb.solve(problem, tol=3e-3), Contest(problem)
    for _ in range(6):
        core = {}
        for z in contest.contenders:
            if rng.random() < 0.6:
                core[z] = np.cumsum([0, *rng.exponential(0.1, rng.integers(1, 30))])
        assert contest.baseline + solved(contest, core) >= best.value - best.error


@pytest.mark.parametrize("seed", range(8))
def test_the_bounds_hold_the_optimum_of_a_small_problem_closely(seed):
    problem = drawn(seed, 4, terms=seed % 2 == 1)
    best, found = pb.solve(problem), pb.solve(problem, method="approximate")
    lower, upper = found.bounds()
    assert lower <= best.value + best.error
    assert best.value - best.error <= upper <= lower + 0.03 * problem.stake
    assert (lower, upper) == pytest.approx((found.value - found.error, found.value + found.error))


@pytest.mark.parametrize("seed", range(4))
def test_the_bounds_hold_the_gittins_value_of_many_projects(seed):
    problem = drawn(seed, 30).replace({"entanglement": 1})
    lower, upper = pb.solve(problem, method="approximate").bounds()
    assert lower <= pb.solve(problem).value <= upper <= lower + 0.1 * problem.stake


@pytest.mark.parametrize("seed", range(40))
def test_the_bounds_hold_the_optimum_of_an_extreme_problem(seed):
    problem = cases.extreme(np.random.default_rng([7, seed]), 1 + seed % 2)
    best = pb.solve(problem)
    lower, upper = pb.solve(problem, method="approximate").bounds()
    assert problem.never_learning - problem.yardsticks.rounding <= lower <= best.value + best.error
    assert best.value - best.error <= upper


@pytest.mark.parametrize("terms", [False, True])
def test_the_index_rule_alone_is_nearly_optimal(terms):
    losses = []
    for seed in range(12):
        problem = drawn(seed, 4, terms=terms)
        achieved = policy_value(IndexRule(Contest(problem)), paths=2**12).value
        losses.append((pb.solve(problem, tol=3e-3).value - achieved) / problem.stake)
    assert np.mean(losses) < 0.005


@pytest.mark.parametrize("rates", [(3, 0.5), (0.5, 3), (2, 2)])
@pytest.mark.parametrize(("alpha", "cost"), [(0, 0), (0.6, 0), (0, 1.5)])
@pytest.mark.parametrize("prior", [0.4, 0.8])
def test_the_index_rule_is_optimal_for_one_project(rates, alpha, cost, prior):
    problem = cases.problem(
        cases.safe(6),
        cases.risky(prior, 10, good=rates[0], bad=rates[1], bad_reward=-1, attention_cost=cost),
        alpha=alpha,
    )
    achieved = policy_value(IndexRule(Contest(problem))).value
    assert achieved == pytest.approx(pb.solve(problem).value, abs=5e-5 * problem.stake)


def test_the_last_switch_stays_though_nothing_is_left_to_learn():
    problem = cases.problem(
        cases.safe(5), cases.risky(0.64, 10, good=4600, bad=0), r=0.27, alpha=0.9
    )
    assert pb.solve(problem, method="approximate").plan[-1].run == ("A",)


@pytest.mark.parametrize("kind", range(5))
def test_the_plan_is_short_and_endless_and_as_good_as_the_rule(kind):
    contest = Contest(drawn(kind, 15, kind=kind))
    rule = IndexRule(contest)
    opening = pruned(contest, rule.opening)
    assert len(opening.phase_starts()) <= MOST_PHASES
    assert opening.holds[-1] == math.inf
    assert opening.exploit.sum(axis=1) == pytest.approx(1)
    first = rule.act(rule.dynamics.start())
    assert (opening.exploit[0] @ first.exploit[0]) * (opening.free[0] @ first.free[0]) > 0
    smooth, raw = (policy_value(p, paths=2**12).value for p in (Scripted(opening, rule), rule))
    assert smooth > raw - 0.002 * contest.stake


def test_twins_share_attention_and_do_not_flicker():
    problem = cases.problem(
        cases.safe(5),
        *[cases.risky(0.2, 20, good=2, bad=0)] * 2,
        *[cases.risky(0.5, 5.1, good=0.1, bad=0)] * 8,
        r=0.3,
    )
    plan = pb.solve(problem).plan
    shares = plan.at(1.0).explore
    assert shares["B"] == pytest.approx(0.5, abs=0.15)
    assert shares["B"] + shares["C"] == pytest.approx(1)


def test_a_costly_study_is_given_up():
    rows = [cases.risky(0.2, 20 + z, good=2, bad=0, attention_cost=0.5) for z in range(10)]
    plan = pb.solve(cases.problem(cases.safe(7), *rows)).plan
    assert plan[0].investigate
    assert not plan[-1].investigate


def test_nothing_is_studied_if_every_study_costs_too_much():
    problem = cases.problem(
        cases.safe(7),
        *[cases.risky(0.2, 20 + z, good=2, bad=0, attention_cost=500) for z in range(10)],
    )
    solution = pb.solve(problem, method="approximate")
    assert [(phase.run, phase.investigate) for phase in solution.plan] == [(("A",), ())]
    assert solution.bounds() == pytest.approx((7, 7))
    assert "No plan can gain" in str(solution)


@pytest.mark.parametrize("seed", range(4))
def test_the_cautious_policy_beats_never_learning(seed):
    problem = drawn(seed, 10, terms=True)
    achieved = policy_value(IndexRule(Contest(problem), cautious=True), paths=2**12)
    assert achieved.value + achieved.error >= problem.never_learning


def test_the_example_states_what_it_is_sure_of():
    problem = pb.load("example:portfolio")
    solution = pb.solve(problem)
    assert solution.method == "approximate"
    assert sum(project.uncertain for project in problem.projects) == 15
    lower, upper = (bound - problem.never_learning for bound in solution.bounds())
    assert f"sure to capture {math.floor(1000 * lower / upper) / 10:g}%" in str(solution)
    assert "invented" in str(solution)
    assert solution.confidence == 0.9999

    run = pb.simulate(problem, solution, paths=20_000, seed=3)
    assert abs(run.mean - solution.bounds()[0]) < 4 * run.stderr + 0.01 * problem.stake
    packed = pickle.dumps(solution)
    assert len(packed) < 20_000
    assert pickle.loads(packed).bounds() == solution.bounds()
    assert str(pickle.loads(packed).plan) == str(solution.plan)


def test_the_answer_does_not_depend_on_order_units_or_threads():
    problem = drawn(0, 12, terms=True)
    changed = pb.Problem(
        [
            p.replace(
                **{key: 1e3 * getattr(p, key) for key in ("reward", "bad_reward")},
                **{key: getattr(p, key) / 12 for key in ("good_rate", "bad_rate")},
                attention_cost=1e3 * p.attention_cost,
            )
            for p in problem.projects[::-1]
        ],
        discount_rate=problem.discount_rate / 12,
        entanglement=problem.entanglement,
    )
    ours, theirs = pb.solve(problem, threads=1), pb.solve(changed, threads=2)
    assert np.multiply(ours.bounds(), 1e3) == pytest.approx(theirs.bounds(), rel=1e-7)
    assert [12 * p.end for p in ours.plan] == pytest.approx([p.end for p in theirs.plan])


def test_a_loose_tolerance_stops_early_and_a_tight_one_says_what_would_work():
    problem = pb.load("example:portfolio")
    assert pb.solve(problem).error < pb.solve(problem, tol=0.08).error <= 0.08 * problem.stake
    with pytest.raises(ValueError, match="should work") as refusal:
        pb.solve(problem, tol=1e-4)
    tol = float(str(refusal.value).split()[-3])
    assert pb.solve(problem, tol=tol).error <= tol * problem.stake


def test_progress_rises_to_one_and_can_stop_the_solve():
    problem, seen = drawn(0, 15), []
    pb.solve(problem, progress=seen.append)
    assert seen == sorted(seen)
    assert seen[-1] == 1

    def stop(done):
        if done > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        pb.solve(problem, progress=stop)


def test_two_hundred_projects_get_an_answer():
    problem = drawn(0, 200)
    lower, upper = pb.solve(problem, tol=0.15).bounds()
    assert problem.never_learning < lower < upper < problem.full_information
