"""Today's move, found without the plan behind it, and the value of an input at which it changes."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from poisson_bandits.model.arrays import Arrays
from poisson_bandits.model.checks import LARGEST
from poisson_bandits.model.problem import Problem
from poisson_bandits.policies.action import with_shares
from poisson_bandits.policies.policy import Policy, Scripted, Segments
from poisson_bandits.policies.rules import Rule
from poisson_bandits.solvers.gittins import Gittins
from poisson_bandits.solvers.lattice.policy import CellPolicy
from poisson_bandits.solvers.lattice.refinement import drifting_axes, finest_within, states
from poisson_bandits.solvers.lattice.tables import Tables
from poisson_bandits.solvers.one_safe import OneSafe
from poisson_bandits.solvers.solve import solve
from poisson_bandits.solvers.two_risky import TwoRisky

_PRECISION = 1e-3  # of the input's value
# A search runs on a rough lattice and ends on a fine one: the most states and nodes of each.
_ROUGH, _FINE = (60_000, 96), (1_000_000, 384)


class Move(NamedTuple):
    """The projects to run and to investigate now."""

    run: tuple[str, ...]
    investigate: tuple[str, ...]


class Crossing(NamedTuple):
    """Where a search found the change, and a value just past it."""

    value: float
    error: float
    beyond: float


def fits_a_lattice(arrays: Arrays) -> bool:
    """Whether a lattice that is small enough to solve hundreds of times still says something."""
    return states(arrays, 8) <= _FINE[0]


def has_closed_form(arrays: Arrays) -> bool:
    return any(method.suits(arrays) for method in (OneSafe, TwoRisky, Gittins))


def quick_policy(arrays: Arrays) -> Policy:
    return Rule(arrays, "informed")


def first_move(problem: Problem, *, fine: bool = True) -> Move:
    """How the optimal plan begins. Where it splits a share, this may name only one taker."""
    arrays = problem.arrays
    start = np.zeros((1, len(arrays.ranked)))
    first: Segments
    if has_closed_form(arrays):
        policy = solve(problem).policy
        first = policy.opening.rows([0]) if isinstance(policy, Scripted) else policy.act(start)
    elif not fits_a_lattice(arrays):
        first = quick_policy(arrays).act(start)
    else:
        most, nodes = _FINE if fine else _ROUGH
        resolution = min(finest_within(arrays, most), nodes) if drifting_axes(arrays) else 1
        first = CellPolicy(Tables(arrays, resolution)).act(start)
    investigated = first.investigated(arrays, start)[0]
    return Move(with_shares(arrays, first.exploit[0]), with_shares(arrays, investigated))


def costs_to_try(problem: Problem) -> list[float]:
    """Rising costs of attention, up to one that no study can be worth."""
    # A verdict is never worth more than perfect information.
    fastest = max(max(project.good_rate, project.bad_rate) for project in problem.projects)
    most = 1.01 * problem.stake * fastest / problem.discount_rate
    return [min(most, LARGEST) / 8**k for k in (4, 3, 2, 1, 0)]


def crossing(
    changed: Callable[[float, bool], bool], start: float, stops: Sequence[float]
) -> Crossing | None:
    """The first value on the way from ``start`` through ``stops`` at which something has changed.

    ``changed(value, fine)`` is false at the start. The error is the last bracket, plus twice the
    distance between the rough answer and the fine one.
    """
    end, least = stops[-1], 1e-2 * abs(stops[0] - start)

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
    return Crossing(value, abs(outer - inner) + 2 * abs(value - rough), outer)
