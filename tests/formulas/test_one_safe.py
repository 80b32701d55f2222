import cases
import numpy as np
import pytest
import slow

import poisson_bandits as pb


def test_the_cutoff_is_proposition_1():
    for alpha, rates in [(0, (5, 0)), (0.4, (5, 2)), (0.4, (1, 5)), (1, (5, 5))]:
        problem = cases.problem(
            cases.safe(10), cases.risky(0.6, 15, good=rates[0], bad=rates[1]), alpha=alpha
        )
        expected = (1 + 5 * (1 - alpha)) * 10 / (6 * 15 - 5 * alpha * 10)
        assert pb.cutoff(problem) == pb.solve(problem).cutoff == pytest.approx(expected)


def test_the_plan_switches_when_the_belief_reaches_the_cutoff():
    for prior, rates in [(0.9, (3, 1)), (0.2, (1, 3))]:
        solution = pb.solve(
            cases.problem(
                cases.safe(10), cases.risky(prior, 15, good=rates[0], bad=rates[1]), alpha=0.6
            )
        )
        first, _ = solution.plan
        assert solution.plan.beliefs(first.end)["B"] == pytest.approx(solution.cutoff, rel=1e-12)


def test_a_cutoff_needs_one_risky_project():
    with pytest.raises(pb.InputError, match="one uncertain project"):
        pb.cutoff(
            cases.problem(cases.risky(0.5, 10, good=1, bad=0), cases.risky(0.6, 15, good=1, bad=0))
        )


def test_the_gittins_index_is_the_payoff_that_makes_the_prior_the_cutoff():
    risky = pb.Project("H", prior=0.3, reward=15, good_rate=1, bad_rate=4, bad_reward=-2)
    safe = pb.Project.safe("L", reward=pb.gittins_index(risky, discount_rate=0.5))
    assert pb.cutoff(pb.Problem([safe, risky], discount_rate=0.5, entanglement=1)) == pytest.approx(
        0.3
    )


def test_the_closed_form_agrees_with_a_plain_chain():
    rng = np.random.default_rng(1)
    for _ in range(30):
        problem = cases.ordinary(rng, 1, safe=True)
        solution = pb.solve(problem)
        assert solution.method == "one_safe"
        assert (
            abs(solution.value - slow.extrapolated_value(problem, 60))
            <= 1e-3 * problem.stake + 1e-12
        )
