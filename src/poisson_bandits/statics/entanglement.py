"""``best_entanglement``: the level that is best net of its cost (online appendix, section 1.2).

The value V is neither concave nor convex in the level, so the search is by branch and bound. An
agent at level a can copy one at x > a by spending x - a of her free attention on what she runs. So

    V(x) <= V(a) + (x - a) * (the largest attention_cost),

which bounds the net value on any interval from one solve at its left end.
"""

import functools
import heapq
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from poisson_bandits.formulas.contest import Contest
from poisson_bandits.model.arrays import Floats
from poisson_bandits.model.checks import InputError, number
from poisson_bandits.model.problem import Problem, checked_problem
from poisson_bandits.model.result import Result
from poisson_bandits.model.terms import CLASSIC, require
from poisson_bandits.progress import Progress, tracking
from poisson_bandits.solvers.method import (
    DEFAULT_TOLERANCES,
    checked_tol,
    error_target,
    out_of_reach,
)
from poisson_bandits.solvers.solution import Solution
from poisson_bandits.solvers.solve import solve

Cost = Callable[[float], float] | Mapping[float, float]

_COST_SAMPLES = 4097
_MOST_SOLVES = 20_000
_NARROWEST = 1e-13
_REMEDY = "Sweep the entanglement instead."


@dataclass(frozen=True)
class BestEntanglement(Result):
    """The best level of entanglement. Values and costs are flows.

    Attributes:
        entanglement: The level. Of equally good ones, the highest that was tried.
        value: The problem's value there, less ``cost``.
        error: The best net value at any level lies within ``value +- error``.
        cost: The cost of the level.
        candidates: The lowest and the highest level that could not be ruled out.
        solves: The number of levels at which the problem was solved.
        solution: The solution at the level.
    """

    entanglement: float
    value: float
    error: float
    cost: float
    candidates: tuple[float, float]
    solves: int
    solution: Solution = field(repr=False)


def best_entanglement(
    problem: Problem,
    cost: Cost,
    *,
    interpolate: bool = True,
    tol: float | None = None,
    threads: int | None = None,
    progress: Progress = None,
) -> BestEntanglement:
    """Find the level of entanglement that maximises the value less the cost, globally.

    Args:
        problem: The problem. Its own entanglement is ignored.
        cost: The flow cost of each level: points such as ``{0: 1.5, 0.5: 0.4, 1: 0}``, or a
            function on [0, 1] with no dip narrower than 1/4096.
        interpolate: Whether the levels between points can be had, at a cost on a straight line.
        tol: The largest error, as a share of the stake. By default about twice that of ``solve``.
        threads: As for ``solve``.
        progress: As for ``solve``.
    """
    require(
        checked_problem(problem).terms, CLASSIC, "The search for the best entanglement", _REMEDY
    )
    contest = Contest(problem.replace({"entanglement": 0.0}), thrifty=False)
    knots, costs, cost_at = _schedule(cost, interpolate)
    if tol is not None:
        tol = checked_tol(tol)
    half = None if tol is None else tol / 2
    usual = DEFAULT_TOLERANCES[min(len(contest.contenders), len(DEFAULT_TOLERANCES) - 1)]
    rise = max((contest.ranked[z].attention_cost for z in contest.contenders), default=0.0)

    solved: dict[float, tuple[float, float]] = {}  # the value and its error, by level
    best: tuple[float, float, Solution] | None = None  # the net value, the level, the solution

    def visit(level: float) -> None:
        nonlocal best
        at_level = problem.replace({"entanglement": level})
        solution = solve(at_level, tol=half, threads=threads, progress=False)
        solved[level], net = (solution.value, solution.error), solution.value - cost_at(level)
        if best is None or (net, level) > best[:2]:
            best = net, level, solution

    def interval(low: float, high: float) -> tuple[float, float, float]:
        """Its bound before the solver's error, negated for the heap, and its ends."""
        inner = slice(*np.searchsorted(knots, [low, high]))
        most = max(-cost_at(low), rise * (high - low) - cost_at(high))
        most = np.max(rise * (knots[inner] - low) - costs[inner], initial=most)
        return -float(solved[low][0] + most), low, high

    with tracking(progress, "Choosing the entanglement") as report:
        first = knots[[0, -1]].tolist() if interpolate else knots.tolist()
        for level in first:
            visit(level)
            report(0.0 if interpolate else len(solved) / len(first))
        heap = [interval(*first)] if interpolate else []
        assert best is not None
        while heap and len(solved) < _MOST_SOLVES:
            bound, low, high = heap[0]
            # No search can resolve less than the solver's own error.
            target = max(error_target(problem.stake, half or usual, best[2].value), solved[low][1])
            if -bound - best[0] <= target or high - low < _NARROWEST:
                break
            report((target / (-bound - best[0])) ** 0.5)
            visit(middle := _split(knots, low, high))
            heapq.heapreplace(heap, interval(low, middle))
            heapq.heappush(heap, interval(middle, high))

    net, level, solution = best
    ceilings = [(solved[low][1] - bound, low, high) for bound, low, high in heap]
    ceilings += [(sum(solved[x]) - cost_at(x), x, x) for x in solved]
    error = max(max(ceilings)[0] - net, solution.error)
    if tol is not None and error > 2 * error_target(problem.stake, tol / 2, solution.value):
        raise out_of_reach(tol, f"needs more than {_MOST_SOLVES:,} solves", error / problem.stake)
    ends = [end for ceiling, *span in ceilings if ceiling >= net - solution.error for end in span]
    candidates = min([*ends, level]), max([*ends, level])
    return BestEntanglement(level, net, error, cost_at(level), candidates, len(solved), solution)


def _split(knots: Floats, low: float, high: float) -> float:
    """The middle, or the knot nearest to it, since the best level is often a corner of the cost."""
    inner = knots[np.searchsorted(knots, low, side="right") : np.searchsorted(knots, high)]
    middle = (low + high) / 2
    return float(inner[np.argmin(abs(inner - middle))]) if len(inner) else middle


def _schedule(cost: Cost, interpolate: bool) -> tuple[Floats, Floats, Callable[[float], float]]:
    """Levels between which the cost is monotone, the costs there, and the cost at any level."""

    def checked(level: float, amount: object) -> float:
        return number(amount, f"The cost of entanglement {level:g}", "Give a finite flow.")

    if callable(cost) and interpolate:
        cost_at = functools.cache(lambda level: checked(level, cost(level)))
        levels = np.linspace(0, 1, _COST_SAMPLES)
        return levels, np.array([cost_at(level) for level in levels.tolist()]), cost_at
    if not isinstance(cost, Mapping) or not cost:
        raise InputError(
            f"cost is {cost!r}. Give costs by level, such as {{0: 1.5, 1: 0}}"
            f"{', or a function of the level' if interpolate else ''}."
        )
    points = {
        number(level, "A level of entanglement", "Give one from 0 to 1.", low=0, high=1): amount
        for level, amount in cost.items()
    }
    knots = np.array(sorted(points))
    costs = np.array([checked(level, points[level]) for level in knots.tolist()])
    return knots, costs, functools.cache(lambda level: float(np.interp(level, knots, costs)))
