"""What must not change the answer, and what must hold of it."""

import pickle

import cases
import numpy as np
import pytest
from audit import audit
from hypothesis import given, settings
from hypothesis import strategies as st

import poisson_bandits as pb

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)
rates = st.one_of(st.just(0.0), st.floats(0.1, 5))
rows = st.builds(
    cases.risky,
    prior=st.one_of(st.sampled_from([0.0, 0.5, 1.0]), st.floats(0.01, 0.99)),
    reward=st.one_of(st.just(10.0), st.floats(4, 20)),
    good=rates,
    bad=rates,
    bad_reward=st.sampled_from([0.0, 0.0, -3.0, 2.0]),
    attention_cost=st.sampled_from([0.0, 0.0, 0.5]),
)
entanglements = st.one_of(st.sampled_from([0.0, 1.0]), st.floats(0, 1))
problems = st.builds(
    lambda projects, rate, alpha: cases.problem(*projects, r=rate, alpha=alpha),
    st.lists(rows, min_size=1, max_size=3),
    st.floats(0.05, 2),
    entanglements,
)


def changed(problem, fields, change):
    new = {f"{p.name}.{key}": change(getattr(p, key)) for p in problem.projects for key in fields}
    return problem.replace(new)


@seeded
@given(problems)
def test_the_order_of_projects_does_not_matter(problem):
    settings = {"discount_rate": problem.discount_rate, "entanglement": problem.entanglement}
    first, second = pb.solve(problem), pb.solve(pb.Problem(problem.projects[::-1], **settings))
    assert (first.value, first.error, str(first)) == (second.value, second.error, str(second))


@seeded
@given(problems, st.sampled_from([1 / 365, 12.0]))
def test_the_unit_of_time_only_rescales_the_plan(problem, factor):
    faster = changed(problem, ("good_rate", "bad_rate"), lambda rate: rate * factor)
    faster = faster.replace({"discount_rate": problem.discount_rate * factor})
    first, second = pb.solve(problem), pb.solve(faster)
    assert second.value == pytest.approx(first.value, abs=first.error + 1e-12)
    assert second.plan[0].run == first.plan[0].run
    assert second.plan[0].investigate == first.plan[0].investigate


@seeded
@given(problems, st.sampled_from([1e-6, 1.0, 1e9]), st.sampled_from([0.0, -50.0, 1000.0]))
def test_the_unit_of_money_and_a_common_shift_carry_through(problem, factor, shift):
    moved = changed(problem, ("reward", "bad_reward"), lambda payoff: (payoff + shift) * factor)
    moved = changed(moved, ("attention_cost",), lambda cost: cost * factor)
    first, second = pb.solve(problem), pb.solve(moved)
    error = first.error + second.error / factor + 1e-11
    assert second.value / factor - shift == pytest.approx(first.value, abs=error)


@seeded
@given(problems, entanglements)
def test_without_costs_entanglement_never_helps(problem, other):
    free = changed(problem, ("attention_cost",), lambda _: 0)
    looser, tighter = (
        pb.solve(free.replace({"entanglement": alpha}))
        for alpha in sorted([problem.entanglement, other])
    )
    assert tighter.value <= looser.value + looser.error + tighter.error
    for solution in (looser, tighter):
        assert free.never_learning <= solution.value + solution.error
        assert solution.value - solution.error <= free.full_information


def test_with_costs_tied_attention_can_be_worth_having():
    problem = cases.problem(cases.safe(5), cases.risky(0.6, 10, good=0, bad=2, attention_cost=50))
    assert pb.solve(problem).value == pytest.approx(problem.never_learning)
    assert pb.solve(problem.replace({"entanglement": 0.5})).value > problem.never_learning + 0.5


@pytest.mark.parametrize("name", ["giving", "twins", "safe-bad-news", "giving-six"])
def test_a_solution_pickles_without_its_tables(name):
    solution = pb.solve(pb.load(f"example:{name}"))
    account = str(solution)
    stored = pickle.dumps(solution)
    assert len(stored) < 10_000
    assert pickle.loads(stored) == solution
    assert str(pickle.loads(stored)) == account
    assert str(pickle.loads(pickle.dumps(solution.plan))) == str(solution.plan)
    assert len(pickle.dumps(solution.plan)) < 50_000


@pytest.mark.parametrize(("size", "count"), [(1, 100), (2, 200), (3, 12), (4, 4)])
def test_extreme_problems_pass_the_audit(size, count):
    rng = np.random.default_rng(size)
    for _ in range(count):
        problem = cases.extreme(rng, size)
        assert not {name: share for name, share in audit(problem).items() if not share <= 1}, (
            problem
        )
