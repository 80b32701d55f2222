"""Finer and finer lattices, until the error meets the tolerance.

With n nodes an axis, the error is about c / n^2. Each pair of lattices gives an estimate of c,
and the newest is used to extrapolate. But c wanders as kinks fall between different nodes, so the
error reported is a multiple of the range of recent estimates and of their size, plus an allowance
for phases too short for any of the lattices to have seen. Where the proved upper bound rules such
phases out, the allowance is waived. The constants were set on random problems (docs/methods.md).
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from poisson_bandits.model.arrays import Arrays
from poisson_bandits.progress import tracking
from poisson_bandits.solvers.answer import DEFAULT_TOLERANCES, Request, error_target, out_of_reach
from poisson_bandits.solvers.lattice.layout import state_count
from poisson_bandits.solvers.lattice.tables import Tables, lattice_value, node_counts

MOST_STATES = 200_000_000  # 1.6 GB
BUDGET = 30_000_000  # states, for work that has no tolerance to meet
_MOST_NODES = 2**20


class _Schedule(NamedTuple):
    first: tuple[int, ...]  # the resolutions that are always solved
    per_range: float  # the multiple of the range of c
    per_size: float  # the multiple of the largest c
    unseen: float  # the allowance, as a c in units of the stake
    memory: float  # a pair counts while its finer lattice is within this factor of the newest
    growth: tuple[float, float]  # the least and the most by which the resolution then grows


# By the number of axes that drift, from one on.
_SCHEDULES = (
    _Schedule((8, 16, 32, 64), 4.0, 2.0, 0.25, 16.0, (1.5, 4.0)),
    _Schedule((8, 16, 32), 4.0, 2.0, 0.13, 8.0, (1.4, 3.0)),
    _Schedule((6, 8, 11, 16), 2.0, 1.5, 0.15, 3.0, (1.3, 2.0)),
    _Schedule((4, 6, 8, 11), 2.0, 1.5, 0.15, 3.0, (1.25, 1.7)),
)
_WITH_TERMS = 1.6  # costs and proof bring sharper kinks
_ABOVE_GAP = 4.0  # the error reported, over the gap to the upper bound


class Refined(NamedTuple):
    """The value from the baseline, its error, the last resolution, and its tables if large."""

    value: float
    error: float
    resolution: int
    tables: Tables | None


def drifting_axes(arrays: Arrays) -> int:
    return node_counts(arrays, 0).count(0)


def first_resolutions(arrays: Arrays) -> tuple[int, ...]:
    return _schedule(arrays).first if drifting_axes(arrays) else (1,)


def states(arrays: Arrays, resolution: int) -> int:
    return state_count(node_counts(arrays, resolution))


def finest_within(arrays: Arrays, most_states: int) -> int:
    """The highest resolution that has no more than that many states."""
    low, high = 1, _MOST_NODES
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if states(arrays, middle) <= most_states else (low, middle - 1)
    return low


def refine(arrays: Arrays, request: Request) -> Refined:
    rounding = arrays.rounding + 2e-15 * abs(arrays.floor)
    with tracking(request.progress, "Solving") as report:
        solved = partial(lattice_value, arrays, threads=request.threads, report=report)
        if drifting_axes(arrays):
            return _extrapolated(arrays, request.tol, solved, rounding)
        value, tables = solved(1)
        return Refined(value, rounding, 1, tables)


def _schedule(arrays: Arrays) -> _Schedule:
    return _SCHEDULES[min(drifting_axes(arrays), len(_SCHEDULES)) - 1]


def _extrapolated(
    arrays: Arrays,
    asked: float | None,
    solved: Callable[..., tuple[float, Tables | None]],
    rounding: float,
) -> Refined:
    schedule, size, stake = _schedule(arrays), len(arrays.contenders), arrays.stake
    caution = _WITH_TERMS if arrays.has_terms else 1.0
    best_effort = asked is None and size >= len(DEFAULT_TOLERANCES)
    tol = asked or DEFAULT_TOLERANCES[min(size, len(DEFAULT_TOLERANCES) - 1)]
    most_states = BUDGET if best_effort else MOST_STATES

    resolution, *pending = schedule.first
    latest, _ = solved(resolution)
    pairs: list[tuple[int, float]] = []  # the finer resolution of each, and its estimate of c
    while True:
        coarser, earlier, resolution = resolution, latest, pending.pop(0)
        tables = None  # so that two large lattices never share the memory
        latest, tables = solved(resolution)
        change = earlier - latest if abs(earlier - latest) > rounding else 0.0
        pairs.append((resolution, change / (coarser**-2 - resolution**-2)))
        if pending:
            continue

        recent = [c for finer, c in pairs if finer * schedule.memory >= resolution]
        low, high = min(recent), max(recent)
        seen = caution * (schedule.per_range * (high - low) + schedule.per_size * max(high, -low))
        constant = seen + caution * schedule.unseen * stake
        value, error = latest - recent[-1] / resolution**2, constant / resolution**2
        target = max(error_target(arrays, tol, arrays.baseline + value) - rounding, rounding)
        if resolution == schedule.first[-1] and _ABOVE_GAP * seen / resolution**2 < target < error:
            gap = abs(solved(resolution, second_order=False)[0] - value)
            error = min(error, _ABOVE_GAP * max(gap, seen / resolution**2, 1e-5 * target))
        found = Refined(value, min(error, stake) + rounding, resolution, tables)
        if min(error, stake) <= target:
            return found

        needed = math.ceil(1.02 * math.sqrt(constant / target))
        least, most = (math.ceil(factor * resolution) for factor in schedule.growth)
        following = max(needed, least)
        if following > most:  # leave room for a last step that is not too small
            following = max(min(most, needed * resolution // least), least)
        if needed > _MOST_NODES or states(arrays, max(needed, following)) > most_states:
            finest = finest_within(arrays, most_states)
            exhausted = finest < 1.1 * resolution
            if best_effort and exhausted:
                return found
            # The estimate of c may yet fall, so a near miss is worth a try.
            if not best_effort and (exhausted or needed > 2 * finest):
                reason = f"needs a lattice larger than the limit of {8e-9 * MOST_STATES:g} GB"
                raise out_of_reach(tol, reason, 1.5 * constant / finest**2 / stake)
            following = min(following, finest)
        pending.append(following)
        del found
