"""Finer and finer lattices, until the error meets the tolerance.

With n nodes an axis, the error is about c / n^2. Each pair of lattices gives an estimate of c,
and the newest is used to extrapolate. But c wanders as kinks fall between different nodes, so the
error reported is a multiple of the range of recent estimates and of their size, plus an allowance
for phases too short for any of the lattices to have seen. Where the proved upper bound rules such
phases out, the allowance is waived. The constants were set on random problems (docs/methods.md).
"""

import bisect
import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from poisson_bandits.model.arrays import Arrays
from poisson_bandits.progress import tracking
from poisson_bandits.solvers.answer import DEFAULT_TOLERANCES, Request, error_target, out_of_reach
from poisson_bandits.solvers.lattice.layout import rolling_count, state_count
from poisson_bandits.solvers.lattice.tables import Tables, lattice_value, node_counts

_MOST_STATES = 1_000_000_000  # some seconds of work
_MOST_IN_MEMORY = 200_000_000  # 1.6 GB
_MOST_IN_ONE_CALL = 300_000_000  # two projects take one call, which Ctrl-C cannot cut short
BUDGET = 30_000_000  # states, for work that has no tolerance to meet
_MOST_NODES = 2**20


class _Schedule(NamedTuple):
    first: tuple[int, ...]  # the resolutions that are always solved
    trusted: int  # the least at which an estimate is believed
    per_range: float  # the multiple of the range of c
    per_size: float  # the multiple of the largest c
    unseen: float  # the allowance, as a c in units of the stake
    memory: float  # a pair counts while its finer lattice is within this factor of the newest
    growth: tuple[float, float]  # the least and the most by which the resolution then grows


# By the number of axes that drift, from one on.
_SCHEDULES = (
    _Schedule((8, 16, 32, 64), 128, 4.0, 2.0, 0.25, 16.0, (1.5, 4.0)),
    _Schedule((8, 16, 32), 96, 4.0, 2.0, 0.13, 8.0, (1.4, 3.0)),
    _Schedule((6, 8, 11, 16), 30, 2.0, 1.5, 0.15, 3.0, (1.3, 2.0)),
    _Schedule((4, 6, 8, 11), 11, 2.0, 1.5, 0.15, 3.0, (1.25, 1.7)),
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


def fits(arrays: Arrays, resolution: int) -> bool:
    """Whether a lattice is within the limits of time and memory."""
    nodes = node_counts(arrays, resolution)
    most = _MOST_IN_ONE_CALL if len(nodes) <= 2 else _MOST_STATES
    small = resolution <= _MOST_NODES and state_count(nodes) <= most
    return small and rolling_count(nodes) <= _MOST_IN_MEMORY


def finest_within(arrays: Arrays, most_states: float = math.inf) -> int:
    """The highest resolution that fits and has no more than that many states."""
    return 1 + bisect.bisect(
        range(2, _MOST_NODES + 1),
        False,
        key=lambda resolution: (
            states(arrays, resolution) > most_states or not fits(arrays, resolution)
        ),
    )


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
    most_states = BUDGET if best_effort else math.inf

    trusted = schedule.trusted
    if size >= len(DEFAULT_TOLERANCES):  # balanced projects can leave few nodes for the others
        trusted = min(trusted, finest_within(arrays, most_states) * 9 // 10)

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
        target = max(
            0.999 * error_target(arrays, tol, arrays.baseline + value) - rounding, rounding
        )
        if resolution < trusted:
            error = math.inf
        if resolution == schedule.first[-1] and 100 * seen / resolution**2 < target < error:
            gap = abs(solved(resolution, second_order=False)[0] - value)
            if gap < target / 100:
                error = _ABOVE_GAP * max(gap, seen / resolution**2, 1e-5 * target)
        error = min(error, stake)
        # Where the tolerance leaves room, a second margin costs nothing.
        found = Refined(value, max(error, min(2 * error, target)) + rounding, resolution, tables)
        if error <= target:
            return found

        needed = max(math.ceil(1.02 * math.sqrt(constant / target)), trusted)
        least, most = (math.ceil(factor * resolution) for factor in schedule.growth)
        following = max(needed, least)
        if following > most:  # leave room for a last step that is not too small
            following = max(min(most, needed * resolution // least), least)
        largest = max(needed, following)
        if not fits(arrays, largest) or states(arrays, largest) > most_states:
            finest = finest_within(arrays, most_states)
            exhausted = finest < 1.1 * resolution
            if best_effort and exhausted:
                return found
            # The estimate of c may yet fall, so a near miss is worth a try.
            if not best_effort and (exhausted or needed > 2 * finest):
                reason = (
                    f"needs more than the {states(arrays, finest):.1e} states that fit the limits"
                )
                raise out_of_reach(tol, reason, 1.5 * constant / finest**2 / stake)
            following = min(following, finest)
        pending.append(following)
        del found
