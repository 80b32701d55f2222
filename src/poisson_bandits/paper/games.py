"""Checks of the results on teams and on the Doer and the Observer: appendix sections 5 and 6."""

import math

import numpy as np

from poisson_bandits.model.odds import logit
from poisson_bandits.model.problem import Problem
from poisson_bandits.paper.check import Check, Statement
from poisson_bandits.paper.families import PURE_NEWS
from poisson_bandits.paper.methods import lattice_cutoff
from poisson_bandits.paper.one_safe import symbols
from poisson_bandits.paper.replies import observer_reply
from poisson_bandits.solvers.solution import Solution

_GOOD = PURE_NEWS.but(news={"good"})
_DOER_RUNS_RISKY = _GOOD.but(lambda problem: problem.never_learning > 1)
_TEAMS = (2, 6)


def lattice_gap(problem: Problem, agents: int) -> float:
    """The under-exploitation gap, from two one-agent problems.

    The planner has all the team's attention. An agent whose teammates stay on the safe project
    has their free attention on top of her own, and her best reply starts at the lower cutoff.
    """
    alpha, rate = problem.entanglement, problem.project("H").good_rate
    attention = agents * (1 - alpha) + alpha
    alone = problem.replace({"H.good_rate": attention * rate, "entanglement": alpha / attention})
    return lattice_cutoff(alone) - lattice_cutoff(problem.replace({"H.good_rate": agents * rate}))


def _paper_gap(problem: Problem, n: int) -> float:
    (_, low, high, rate, r), alpha = symbols(problem), problem.entanglement
    first = (r + n * rate) * high - n * rate * alpha * low
    second = (r + rate * (n - (n - 1) * alpha)) * high - rate * alpha * low
    size = rate * (n - 1) * low * (high - low)
    return size * alpha * (r + n * rate * (1 - alpha)) / (first * second)


def _threshold(problem: Problem, n: int) -> float:
    _, low, high, rate, _ = symbols(problem)
    return rate * (high - low) * math.sqrt(n) / high


def _gap_error(solution: Solution, gap: Statement) -> float:
    problem = solution.problem
    return float(max(abs(lattice_gap(problem, n) - gap(problem, n)) for n in _TEAMS))


def _wrong_shapes(solution: Solution, threshold: Statement) -> float:
    """Below the threshold the gap must rise and then fall, and above it only rise."""
    wrong = 0
    for factor, turns in ((0.75, [1, -1]), (1.25, [1])):
        problem = solution.problem.replace(
            {"discount_rate": factor * threshold(solution.problem, 4)}
        )
        levels = (0.2, 0.5, 0.8, 0.9, 0.97, 1)
        gaps = [lattice_gap(problem.replace({"entanglement": alpha}), 4) for alpha in levels]
        slopes = np.sign(np.diff(gaps))
        wrong += [slopes[0], *slopes[1:][np.diff(slopes) != 0]] != turns
    return wrong


def _time_to_myopic_cutoff(problem: Problem) -> float:
    p, low, high, rate, _ = symbols(problem)
    return (logit(p) - logit(low / high)) / rate


def _time_error(solution: Solution, time: Statement) -> float:
    replies = (observer_reply(solution.problem, safe, 1) for safe in (1.2, 5))
    return float(max(abs(reply.exploration_time - time(solution.problem)) for reply in replies))


def _blocking_error(solution: Solution, safe_reward: Statement) -> float:
    """How far the best reply's payoffs are from those of running H for ever."""
    p, _, high, _, _ = symbols(solution.problem)
    reply = observer_reply(solution.problem, safe_reward(), 1)
    return max(abs(reply.observer_value - p), abs(reply.doer_value - p * high))


CHECKS = (
    Check(
        "Appendix 5",
        "the formula for the team's gap",
        _GOOD.but(alpha=(0.1, 1)),
        _paper_gap,
        _gap_error,
        cases=30,
        allowed=1e-4,
        against="best replies on the lattice",
    ),
    Check(
        "Appendix 5",
        "it peaks before entanglement 1 only if r < r-hat",
        _GOOD,
        _threshold,
        _wrong_shapes,
        cases=10,
        allowed=0,
        against="best replies on the lattice",
    ),
    Check(
        "Proposition OA_3",
        "the Observer explores down to the Doer's cutoff",
        _DOER_RUNS_RISKY,
        _time_to_myopic_cutoff,
        _time_error,
        cases=40,
        allowed=1e-10,
        against="best replies",
    ),
    Check(
        "Proposition OA_4",
        "an Observer who gets 0 from L keeps the Doer on H",
        _DOER_RUNS_RISKY,
        lambda: 0,
        _blocking_error,
        cases=40,
        allowed=1e-10,
        against="best replies",
    ),
)
