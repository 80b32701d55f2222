"""The lattice under the wider terms, against references, other methods and the simulator."""

import math
import pickle

import cases
import news
import numpy as np
import pytest

import poisson_bandits as pb
from poisson_bandits.solvers.choice import preview
from poisson_bandits.solvers.lattice.general.frame import Frame
from poisson_bandits.solvers.lattice.general.method import General
from poisson_bandits.solvers.lattice.general.tables import Blueprint, Tables
from poisson_bandits.solvers.method import Task

P = pb.Project
PAIR = pb.Problem(
    [
        P("A", prior=0.6, reward=10, good_rate=2, bad_rate=0.5),
        P("B", prior=0.5, reward=15, good_rate=3, bad_rate=1),
    ],
    discount_rate=1,
    entanglement=0.5,
)


def default_tol(problem):
    axes = sum(p.uncertain and not p.studies for p in problem.projects)
    axes += not problem.terms.isdisjoint({"horizon", "expires"})
    return (1e-4, 1e-4, 1e-4, 1e-3, 3e-3)[axes]


def test_references_lie_within_the_error_and_that_within_the_tolerance():
    for _, problem, value, uncertainty, stake in news.references():
        solution = pb.solve(problem)
        assert problem.stake == pytest.approx(stake, rel=1e-4), problem
        assert abs(solution.value - value) <= solution.error + uncertainty, problem
        assert solution.error <= default_tol(problem) * problem.stake, problem


def test_with_each_term_at_its_default_the_classic_answers_come_back():
    rng = np.random.default_rng(1)
    for case in range(20):
        problem = cases.ordinary(rng, 1 + case % 3, terms=case % 2 == 1)
        classic, general = pb.solve(problem), General(Task(problem))
        assert abs(general.value - classic.value) <= general.error + classic.error, problem


def test_dated_studies_alone_have_the_value_that_the_tree_gives():
    rng = np.random.default_rng(2)
    for case in range(12):
        mixed = news.drawn(rng, 1, "mixed", "launch", awkward=True)
        problem = mixed.without(*(p.name for p in mixed.projects if p.good_rate + p.bad_rate))
        first = next(p for p in problem.projects if p.studies)
        if case % 2:
            problem = problem.after(under_way={first.name: 0.25})
        lattice, tree = (pb.solve(problem, method=name) for name in ("lattice", "tree"))
        assert lattice.value == pytest.approx(tree.value, abs=1e-9)
        assert pb.evaluate(problem, lattice).value == pytest.approx(tree.value, abs=1e-9)


@pytest.mark.parametrize("term", [*news.TERMS, "several"])
def test_plans_earn_the_value_and_no_other_beginning_earns_more(term):
    rng = np.random.default_rng(3)
    for case in range(4):
        size, awkward = 2 - (term == "inconclusive" and case > 0), case % 2 == 1
        problem = (
            news.any_terms(rng, 1 + case // 3)
            if term == "several"
            else news.drawn(rng, size, term, awkward=awkward)
        )
        solution = pb.solve(problem)
        played = pb.simulate(problem, solution, paths=4000, histories=1)
        assert abs(played.mean - solution.value) <= 4.5 * played.stderr + solution.error, problem
        worth = solution.working.worth(solution.policy.opening)
        assert abs(worth - solution.value) <= solution.error + 1e-9, problem
        assert all(a.loss >= -a.error - solution.error for a in solution.alternatives()), problem
        look = preview(problem, fine=True)
        assert look.lead(solution.plan.first_move) >= -look.noise - solution.error, problem


@pytest.mark.parametrize(
    "changes",
    [
        {"*.launch_cost": 0.3},
        {"A.B.correlation": -0.6},
        {"run_slots": 2, "*.bad_reward": -9, "*.attention_cost": 0.5},
    ],
)
def test_the_bounds_are_close_and_hold_a_finer_value(changes):
    problem = PAIR.replace(changes)
    (lower, upper), fine = pb.solve(problem).bounds(), pb.solve(problem, tol=3e-6)
    assert fine.value - 1e-4 * problem.stake <= lower <= fine.value + fine.error
    assert fine.value - fine.error <= upper <= fine.value + 3e-3 * problem.stake


def test_a_switch_at_an_expiry_is_exactly_there_and_the_plan_ends_at_the_horizon():
    sure = P("Contract", prior=1, reward=20, expires=0.7)
    plan = pb.solve(PAIR.adding(sure).replace({"horizon": 3})).plan
    assert [phase.end for phase in plan if phase.run == ("Contract",)][-1] == pytest.approx(
        0.7, 1e-12
    )
    assert plan[-1].end == 3


def test_the_plan_after_inconclusive_news_is_that_of_the_problem_that_is_left():
    arm = P(
        "Arm", prior=0.3, reward=2, bad_reward=0.5, good_rate=2, bad_rate=0, false_good_rate=0.5
    )
    problem = pb.Problem([P.safe("Safe", reward=1), arm], discount_rate=0.5, entanglement=1)
    later = pb.solve(problem).plan.after_news("Arm", "good", time=0.2)
    left = problem.after(explored={"Arm": 0.2}, signals={"Arm": {"good": 1}})
    quits = (left.project("Arm").log_odds - math.log(1 / 6)) / 1.5  # at a belief of 1/7
    for plan in (later, pb.solve(left).plan):
        assert [phase.run for phase in plan] == [("Arm",), ("Safe",)]
        assert plan[0].end == pytest.approx(quits, rel=0.02)


def test_a_patient_agent_keeps_a_good_arm_whose_news_never_settles_it():
    arm = P("Arm", prior=0.5, reward=2, good_rate=2, bad_rate=0, false_good_rate=0.3)
    problem = pb.Problem([P.safe("Safe", reward=1), arm], discount_rate=0.002, entanglement=1)
    solution = pb.solve(problem)
    played = pb.simulate(problem, solution, paths=2000)
    assert abs(played.mean - solution.value) < 4 * played.stderr
    assert played.ends_on_best > 0.98


def test_a_history_of_very_weak_signals_ends():
    arm = P("Arm", prior=0.9, reward=2, good_rate=6, bad_rate=0, false_good_rate=5.94)
    problem = pb.Problem([P.safe("Safe", reward=1), arm], discount_rate=1, entanglement=1)
    played = pb.simulate(problem, paths=500)
    assert abs(played.mean - 1.8) < 4 * played.stderr


def test_an_impatient_agent_still_learns_all_that_is_free():
    changes = {"entanglement": 0, "discount_rate": 3, "A.B.correlation": 0.3, "*.bad_rate": 0}
    problem = PAIR.adding(P.safe("Safe", reward=5)).replace(changes)
    assert pb.simulate(problem, paths=4000).ends_on_best > 0.995


def test_the_answer_does_not_depend_on_order_units_or_useless_options():
    problem = PAIR.replace({"*.launch_cost": 0.5, "A.running": True, "A.B.correlation": 0.3})
    solution = pb.solve(problem)
    scaled = {
        f"{p.name}.{k}": 1000 * getattr(p, k)
        for p in problem.projects
        for k in ("reward", "launch_cost")
    }
    other = problem.replace(scaled).adding(
        P("Dud", prior=0.5, reward=-1, bad_reward=-2, good_rate=1, bad_rate=1)
    )
    other = pb.Problem(
        other.projects[::-1], discount_rate=1, entanglement=0.5, correlations=other.correlations
    )
    again = pickle.loads(pickle.dumps(pb.solve(other)))
    assert again.value == pytest.approx(1000 * solution.value, rel=1e-10)
    assert [phase.move for phase in again.plan] == [phase.move for phase in solution.plan]


def test_twins_tie():
    twins = PAIR.replace({"A.prior": 0.5, "A.reward": 15, "A.good_rate": 3, "A.bad_rate": 1})
    assert pb.solve(twins.replace({"*.launch_cost": 0.2})).ties
    assert not pb.solve(PAIR.replace({"*.launch_cost": 0.2})).ties


def test_of_too_many_projects_a_preview_heeds_those_that_matter():
    few = PAIR.replace({"*.launch_cost": 0.3, "run_slots": math.inf, "*.bad_reward": -9})
    shots = [
        P(f"S{k}", prior=1e-4, reward=16 + k, bad_reward=-9, good_rate=1, bad_rate=0, launch_cost=1)
        for k in range(50)
    ]
    problem, solution = few.adding(*shots), pb.solve(few)
    look = preview(problem, fine=False)
    assert look.best == solution.plan.first_move
    assert look.value == pytest.approx(solution.value, abs=0.01 * few.stake)
    with pytest.raises(pb.InputError, match="52 uncertain projects"):
        pb.solve(problem, method="lattice")


def test_a_signal_that_says_almost_nothing_does_not_make_the_passes_diverge():
    rates = {"good_rate": 3.44, "false_good_rate": 3.33, "bad_rate": 0.2, "false_bad_rate": 0.033}
    projects = [
        pb.Project.safe("A", reward=6.87),
        pb.Project("B", prior=0.77, reward=10.78, **rates),
    ]
    given = pb.Problem(projects, discount_rate=0.1, entanglement=1)
    solution = pb.solve(given)
    deaf = pb.solve(given.replace({"B.good_rate": 0, "B.false_good_rate": 0}))
    above = Tables(Blueprint(Frame(given)), 256, second_order=False).value  # no negative weights
    assert deaf.value - deaf.error <= solution.value <= above < solution.value + 1e-3
