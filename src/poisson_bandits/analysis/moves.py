"""Today's move, found without the plan behind it, and the value of an input at which it changes."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from poisson_bandits.analysis.shares import opening
from poisson_bandits.model.arrays import Arrays
from poisson_bandits.model.checks import LARGEST
from poisson_bandits.model.problem import Problem
from poisson_bandits.policies.action import with_shares
from poisson_bandits.policies.policy import Scripted, Segments
from poisson_bandits.solvers.approximate.policy import ManyProjects
from poisson_bandits.solvers.gittins import Gittins
from poisson_bandits.solvers.lattice.policy import CellPolicy
from poisson_bandits.solvers.lattice.sizes import drifting_axes, finest_within, states
from poisson_bandits.solvers.lattice.tables import Tables
from poisson_bandits.solvers.one_safe import OneSafe
from poisson_bandits.solvers.solve import solve
from poisson_bandits.solvers.two_risky import TwoRisky

_PRECISION = 1e-3  # of the input's value
# A search runs on a rough lattice and ends on a fine one: the most states and nodes of each.
_ROUGH, _FINE = (60_000, 96), (1_000_000, 384)
_MOST_SOLVED_IN_FULL = 4  # uncertain projects


class Move(NamedTuple):
    """The projects to run and to investigate now."""

    run: tuple[str, ...]
    investigate: tuple[str, ...]


@dataclass(frozen=True)
class BreakEven:
    """The value of an input at which today's move changes, and the move just past it."""

    value: float
    error: float
    run: tuple[str, ...]
    investigate: tuple[str, ...]


def fits_a_lattice(arrays: Arrays) -> bool:
    """Whether a lattice that is small enough to solve hundreds of times still says something."""
    return states(arrays, 8) <= _FINE[0]


def has_closed_form(arrays: Arrays) -> bool:
    return any(method.suits(arrays) for method in (OneSafe, TwoRisky, Gittins))


def _uses_a_lattice(arrays: Arrays) -> bool:
    return fits_a_lattice(arrays) and not has_closed_form(arrays)


def first_move(problem: Problem, *, fine: bool = True) -> Move:
    """How the optimal plan begins. Where it splits a share, this may name only one taker."""
    arrays = problem.arrays
    start = np.zeros((1, len(arrays.ranked)))
    first: Segments
    if has_closed_form(arrays):
        policy = solve(problem).policy
        first = policy.opening.rows([0]) if isinstance(policy, Scripted) else policy.act(start)
    elif not fits_a_lattice(arrays):
        first = ManyProjects(arrays).act(start)
    else:
        first = CellPolicy(Tables(arrays, _resolution(arrays, fine))).act(start)
    investigated = first.investigated(arrays, start)[0]
    return Move(with_shares(arrays, first.exploit[0]), with_shares(arrays, investigated))


def _resolution(arrays: Arrays, fine: bool) -> int:
    most, nodes = _FINE if fine else _ROUGH
    return min(finest_within(arrays, most), nodes) if drifting_axes(arrays) else nodes


def costs_to_try(problem: Problem) -> list[float]:
    """Rising costs of attention, up to one that no study can be worth."""
    # A verdict is never worth more than perfect information.
    fastest = max(max(project.good_rate, project.bad_rate) for project in problem.projects)
    most = 1.01 * problem.stake * fastest / problem.discount_rate
    return [min(most, LARGEST) / 8**k for k in (4, 3, 2, 1, 0)]


def break_even(
    variant: Callable[[float], Problem],
    differs: Callable[[Move], bool],
    start: float,
    stops: Sequence[float],
) -> BreakEven | None:
    """The first value on the way from ``start`` through ``stops`` at which the move differs.

    The error is the last bracket, twice the distance between the rough answer and the fine one,
    and an allowance in case those two agree by luck.
    """
    if not stops:
        return None
    end, least = stops[-1], 1e-2 * abs(stops[0] - start)
    problem_at = functools.cache(variant)

    @functools.cache
    def move_at(value: float, fine: bool) -> Move:
        problem = problem_at(value)
        if fine and not _uses_a_lattice(problem.arrays):
            return move_at(value, False)
        return first_move(problem, fine=fine)

    def changed(value: float, fine: bool) -> bool:
        return differs(move_at(value, fine))

    def narrowed(inner: float, outer: float, fine: bool, enough: float) -> tuple[float, float]:
        while abs(outer - inner) > max(_PRECISION * max(abs(outer), least), enough):
            middle = (inner + outer) / 2
            inner, outer = (inner, middle) if changed(middle, fine) else (middle, outer)
        return inner, outer

    inner = start
    for outer in stops:
        if changed(outer, False):
            break
        inner = outer
    inner, outer = narrowed(inner, outer, False, 0.0)
    rough, low, high = (inner + outer) / 2, min(start, end), max(start, end)
    step = outer - inner or math.copysign(abs(end - start) / 16, end - start)
    if changed(outer, True):
        while inner != start and changed(inner, True):
            step *= 3
            inner, outer = min(max(inner - step, low), high), inner
    else:
        while True:
            if outer == end:
                return None
            step *= 3
            inner, outer = outer, min(max(outer + step, low), high)
            if changed(outer, True):
                break
    inner, outer = narrowed(inner, outer, True, abs(outer - inner) / 4)
    value = (inner + outer) / 2
    error = abs(outer - inner) + 2 * abs(value - rough)
    if _uses_a_lattice(arrays := problem_at(outer).arrays):
        error += 4 * abs(value - start) / _resolution(arrays, True) ** 2
    return BreakEven(value, error, *move_at(outer, True))


def confirmed(
    found: BreakEven | None,
    variant: Callable[[float], Problem],
    differs: Callable[[Move], bool],
    start: float,
    stops: Sequence[float],
) -> BreakEven | None:
    """A break-even of ``first_move``, moved on to where the plan itself begins differently.

    A lattice's first node can hold a tie, or a phase too short for the plan to keep.
    """
    if found is None:
        return None
    end = stops[-1]

    def onward(value: float, distance: float) -> float:
        return end if distance >= abs(end - value) else value + math.copysign(distance, end - start)

    @functools.cache
    def planned(value: float) -> Move:
        problem = variant(value)
        if not _uses_a_lattice(problem.arrays):
            return first_move(problem)
        # Among many, the default tolerance would take seconds a plan.
        tol = 0.05 if len(problem.arrays.contenders) > _MOST_SOLVED_IN_FULL else None
        plan = solve(problem, tol=tol, threads=1, progress=False).plan
        return Move(*opening(plan[0], problem.entanglement))

    inner = outer = onward(found.value, found.error)
    if differs(planned(outer)):
        return BreakEven(found.value, found.error, *planned(outer))
    step = max(found.error, abs(found.value - start) / 32, abs(end - inner) / 256)
    while not differs(planned(outer)):
        if outer == end:
            return None
        inner, outer, step = outer, onward(outer, step), 6 * step
    while abs(outer - inner) > max(2 * found.error, abs(outer - start) / 16):
        middle = (inner + outer) / 2
        inner, outer = (inner, middle) if differs(planned(middle)) else (middle, outer)
    return BreakEven((inner + outer) / 2, abs(outer - inner) / 2 + found.error, *planned(outer))
