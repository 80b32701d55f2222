import pickle

import cases
import numpy as np
import pytest

import poisson_bandits as pb
from poisson_bandits.formulas.contest import Contest
from poisson_bandits.policies.plan import Plan
from poisson_bandits.policies.policy import Policy
from poisson_bandits.policies.rules import Rule
from poisson_bandits.solvers.lattice.policy import CellPolicy, LaterCells
from poisson_bandits.solvers.lattice.tables import Tables


def test_a_draft_gives_the_plan_of_the_fine_lattice():
    rng, switches = np.random.default_rng(5), 0
    for case in range(40):
        problem = cases.ordinary(rng, 2, alpha=rng.random(), terms=case % 4 == 0)
        solution = pb.solve(problem, method="lattice")
        if not isinstance(solution.policy.then, LaterCells):
            continue
        drafted, full = solution.plan, Plan(solution.working._planner._in_full())
        assert [phase.move for phase in drafted] == [phase.move for phase in full]
        for ours, theirs in zip(drafted[:-1], full, strict=False):
            assert ours.end == pytest.approx(theirs.end, abs=theirs.end_error / 4)
            assert ours.end_error < 2 * theirs.end_error
            switches += 1
        values = [pb.evaluate(problem, plan.policy).value for plan in (drafted, full)]
        assert values[0] == pytest.approx(values[1], abs=1e-7 * problem.stake)
    assert switches > 10


def test_a_drafted_plan_leaves_the_fine_lattice_until_news_and_pickles():
    solution = pb.solve(pb.load("example:entangled"))
    copy = pickle.loads(pickle.dumps(solution.plan))
    assert "fine" not in vars(solution.working._planner)
    assert copy.reactions == solution.plan.reactions != ()
    assert "fine" in vars(solution.working._planner)


@pytest.mark.parametrize("kind", ["gittins", "uniform", "informed", "lattice"])
def test_a_course_walked_in_a_kernel_is_the_one_taken_step_by_step(kind):
    rng = np.random.default_rng(6)
    for case in range(12):
        contest = Contest(cases.ordinary(rng, 2 + case % 2, kind=case % 4, terms=case % 3 == 0))
        policy = CellPolicy(Tables(contest, 40)) if kind == "lattice" else Rule(contest, kind)
        slow = Policy.course(policy, contest.dynamics.start(), policy.negligible)
        for walked, stepped in zip(policy.opening.until(20), slow.until(20), strict=True):
            assert walked == pytest.approx(stepped, abs=1e-6)
