import math

import cases
import numpy as np
import pytest
from cases import risky

import poisson_bandits as pb


@pytest.mark.parametrize(
    ("low", "high", "first", "switch", "value"),
    [
        (risky(0.2, 1, good=4, bad=2), risky(0.6, 2, good=2, bad=1), "B", math.log(2), 1.242),
        (
            risky(0.5, 1, good=1, bad=5),
            risky(0.3, 2, good=0.5, bad=1),
            "A",
            0.6737603205,
            0.7848745543,
        ),
        (
            risky(0.5, 1, good=0, bad=5),
            risky(0.2, 2, good=0, bad=1),
            "A",
            0.8022032462,
            0.6713307456,
        ),
        (risky(0.5, 1, good=0, bad=1), risky(0.2, 2, good=0, bad=5), "B", math.inf, 0.7360218778),
        (risky(0.5, 1, good=5, bad=0), risky(0.2, 2, good=1, bad=0), "A", math.inf, 0.6953513186),
    ],
)
def test_two_risky_gives_the_first_project_and_the_switch(low, high, first, switch, value):
    solution = pb.solve(cases.problem(low, high))
    assert solution.method == "two_risky"
    assert solution.plan[0].investigate == (first,)
    assert (solution.plan.switch_time, solution.value) == pytest.approx((switch, value), abs=1e-9)


def shared_bad_reward(problem):
    return problem.replace({"B.bad_reward": problem.project("A").bad_reward})


DRAWS = {
    "one_safe": lambda rng: cases.ordinary(rng, 1, safe=True),
    "two_risky": lambda rng: shared_bad_reward(
        cases.ordinary(rng, 2, alpha=0, kind=rng.integers(5))
    ),
    "gittins": lambda rng: cases.ordinary(rng, 2, alpha=1, safe=rng.random() < 0.5),
}


@pytest.mark.parametrize("method", DRAWS)
def test_the_lattice_finds_the_same_values_and_switch_times(method):
    rng, compared = np.random.default_rng(2), 0
    for _ in range(150):
        problem = DRAWS[method](rng)
        exact, lattice = (pb.solve(problem, method=m) for m in (method, "lattice"))
        assert abs(exact.value - lattice.value) <= exact.error + lattice.error
        followed = pb.evaluate(problem, exact)
        assert exact.value - followed.value == pytest.approx(0, abs=1e-6 * problem.stake + 1e-12)
        ours, theirs = lattice.plan, exact.plan
        if exact.ties or [p.run for p in ours] != [p.run for p in theirs]:
            continue  # a tie, or a phase or slide too slight to matter
        for k in range(len(ours) - 1):
            assert abs(ours[k].end - theirs[k].end) <= ours[k].end_error
            if not (theirs[k].sliding or theirs[k + 1].sliding):
                assert ours[k].end == pytest.approx(theirs[k].end, rel=1e-3)
                compared += 1
    assert compared >= 15


def test_gittins_agrees_with_the_lattice_on_four_projects_and_its_own_policy_on_fifty():
    rng = np.random.default_rng(3)
    for _ in range(5):
        problem = cases.ordinary(rng, 4, alpha=1)
        lattice = pb.solve(problem, method="lattice")
        assert abs(pb.solve(problem).value - lattice.value) <= lattice.error
    problem = cases.ordinary(rng, 50, alpha=1)
    solution = pb.solve(problem)
    followed = pb.evaluate(problem, solution, paths=4096)
    assert solution.method == "gittins"
    assert abs(solution.value - followed.value) <= followed.error < 0.05 * problem.stake


def test_identical_classical_arms_share_the_lead_equally():
    [phase] = pb.solve(cases.problem(*[cases.risky(0.5, 10, good=2, bad=0)] * 2, alpha=1)).plan
    assert phase.sliding
    assert phase.action.exploit == pytest.approx({"A": 0.5, "B": 0.5})


def test_a_slide_ends_when_one_index_reaches_its_bad_reward():
    problem = cases.problem(
        cases.risky(0.18, 9.9, good=1960, bad=0, bad_reward=0.67),
        cases.risky(0.5, 10, good=9.9, bad=0),
        r=1.75e-4,
        alpha=1,
    )
    solution = pb.solve(problem)
    assert pb.evaluate(problem, solution).value == pytest.approx(solution.value, abs=1e-6)


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ("one_safe", "2 projects worth learning about"),
        ("two_risky", "entanglement is not 0"),
        ("gittins", "entanglement is not 1"),
        ("latice", "Did you mean 'lattice'"),
    ],
)
def test_a_method_says_why_it_does_not_apply(method, message):
    with pytest.raises(pb.InputError, match=message):
        pb.solve(pb.load("example:entangled"), method=method)
