"""Ways to an answer that assume none of the results which they are used to check."""

import itertools
import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar

from poisson_bandits.evaluation.value import policy_value
from poisson_bandits.formulas.contest import Contest
from poisson_bandits.model.problem import Problem
from poisson_bandits.policies.plan import Plan
from poisson_bandits.solvers.solution import Solution
from poisson_bandits.solvers.solve import solve
from poisson_bandits.solvers.two_risky import one_then_the_other

TOL = 1e-6


def lattice(problem: Problem) -> Solution:
    return solve(problem, method="lattice", tol=TOL, progress=False)


def lattice_gain(problem: Problem) -> float:
    """The value of disentanglement over the full-information value."""
    free, tied = (lattice(problem.replace({"entanglement": alpha})).value for alpha in (0, 1))
    return (free - tied) / problem.full_information


def lattice_cutoff(problem: Problem) -> float:
    """The belief at which the lattice leaves H for a safe L. The news must be good."""
    myopic = problem.project("L").reward / problem.project("H").reward
    plan = lattice(problem.replace({"H.prior": myopic + 0.2 * (1 - myopic)})).plan
    return float(plan.beliefs(plan[0].end)["H"])


def investigated(plan: Plan) -> str:
    """The projects that get the attention in turn, such as "LH"."""
    return "".join("+".join(names) for names, _ in itertools.groupby(p.investigate for p in plan))


def time_to_indifference(problem: Problem, name: str) -> float:
    """The paper's t-bar: the silent attention after which a favourite is no longer ahead."""
    own = problem.project(name)
    [rival] = (p.expected_reward for p in problem.projects if p is not own)
    odds = own.prior * (own.reward - rival) / (rival * own.doubt)
    return math.log(odds) / (own.good_rate - own.bad_rate)


def schedule_value(problem: Problem, first: str, time: float = math.inf) -> float:
    """The value, by quadrature, of investigating one of two projects for a time and then the other.

    There is no entanglement, so the favourite is run, and news leaves one project to investigate.
    """
    contest = Contest(problem)
    return policy_value(
        one_then_the_other(contest, contest.dynamics.names.index(first), time)
    ).value


class Schedule(NamedTuple):
    """Investigate ``first``, and move to the other at some time up to ``by``, or else never."""

    first: str
    by: float | None = None


def best_schedule_value(problem: Problem, schedules: Iterable[Schedule]) -> float:
    values = []
    for first, by in schedules:
        if by is None:
            values.append(schedule_value(problem, first))
            continue

        def cost(time: float, first: str = first) -> float:
            return -schedule_value(problem, first, time)

        times = by * np.linspace(0, 1, 11) ** 2
        costs = np.array([cost(time) for time in times])
        values.append(-costs.min())
        for k in range(len(times)):  # there can be two local optima
            near = slice(max(k - 1, 0), k + 2)
            if costs[k] == costs[near].min() < costs[near].max() - 1e-9 * problem.stake:
                bounds, options = times[near][[0, -1]], {"xatol": 1e-5 * by}
                values.append(-minimize_scalar(cost, bounds=bounds, options=options).fun)
    return float(max(values))
