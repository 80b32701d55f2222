"""Finer and finer lattices, until the error meets the tolerance.

With n nodes an axis, the error is about c / n^2. But c wanders as kinks fall between different
nodes, so no single pair of lattices can be trusted to show it. Each recent pair gives an estimate
of c. The error reported is a multiple of the largest, plus an allowance for phases too short for
any of the lattices to have seen. The constants were set on random problems: see docs/methods.md.
"""

import math
from typing import NamedTuple

from poisson_bandits.model.arrays import Arrays
from poisson_bandits.progress import Report, thread_count, tracking
from poisson_bandits.solvers.answer import DEFAULT_TOLERANCES, Request, error_target, out_of_reach
from poisson_bandits.solvers.lattice.layout import state_count
from poisson_bandits.solvers.lattice.tables import Tables, node_counts

MOST_STATES = 200_000_000  # 1.6 GB
BUDGET = 30_000_000  # states, for work that has no tolerance to meet
_MOST_NODES = 2**20


class _Schedule(NamedTuple):
    first: tuple[int, ...]  # the resolutions that are always solved
    safety: float  # the multiple of the largest c
    unseen: float  # the allowance, as a c in units of the stake
    memory: float  # pairs count while their finer lattice is within this factor of the newest
    growth: tuple[float, float]  # the least and the most by which the resolution then grows


# By the number of axes that drift.
_SCHEDULES = (
    _Schedule((1,), 0.0, 0.0, 1.0, (1.0, 1.0)),
    _Schedule((32, 64, 128, 256), 6.0, 0.25, 8.0, (1.5, 4.0)),
    _Schedule((16, 32, 64), 6.0, 0.13, 4.5, (1.5, 4.0)),
    _Schedule((8, 12, 17, 24), 4.0, 0.15, 3.0, (1.3, 3.0)),
    _Schedule((4, 6, 8, 11), 3.5, 0.15, 2.5, (1.25, 2.5)),
)


def drifting_axes(arrays: Arrays) -> int:
    return node_counts(arrays, 0).count(0)


def first_resolutions(arrays: Arrays) -> tuple[int, ...]:
    return _schedule(arrays).first


def states(arrays: Arrays, resolution: int) -> int:
    return state_count(node_counts(arrays, resolution))


def finest_within(arrays: Arrays, most_states: int) -> int:
    """The highest resolution that has no more than that many states."""
    low, high = 1, _MOST_NODES
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if states(arrays, middle) <= most_states else (low, middle - 1)
    return low


def refine(arrays: Arrays, request: Request) -> tuple[Tables, float]:
    """The last lattice, and the error of its value."""
    with tracking(request.progress, "Solving") as report:
        return _refine(arrays, request, report)


def _schedule(arrays: Arrays) -> _Schedule:
    return _SCHEDULES[min(drifting_axes(arrays), len(_SCHEDULES) - 1)]


def _refine(arrays: Arrays, request: Request, report: Report) -> tuple[Tables, float]:
    schedule, threads = _schedule(arrays), thread_count(request.threads)
    size, stake = len(arrays.contenders), arrays.stake
    best_effort = request.tol is None and size >= len(DEFAULT_TOLERANCES)
    tol = request.tol or DEFAULT_TOLERANCES[min(size, len(DEFAULT_TOLERANCES) - 1)]
    most_states = BUDGET if best_effort else MOST_STATES
    rounding = arrays.rounding + 2e-15 * abs(arrays.floor)

    pending = list(schedule.first)
    pairs: list[tuple[int, float]] = []  # the finer resolution of each, and its estimate of c
    coarser, coarser_value = 0, 0.0
    while True:
        resolution = pending.pop(0)
        tables = Tables(arrays, resolution, threads=threads, report=report)
        if coarser:
            change = max(abs(tables.value - coarser_value) - rounding, 0.0)
            pairs.append((resolution, change / (coarser**-2 - resolution**-2)))
        coarser, coarser_value = resolution, tables.value
        if not pending:
            recent = [c for finer, c in pairs if finer * schedule.memory >= resolution]
            constant = schedule.safety * max(recent, default=0.0) + schedule.unseen * stake
            error = min(constant / resolution**2, stake) + rounding
            target = max(error_target(arrays, tol, arrays.baseline + tables.value), 2 * rounding)
            if error <= target:
                return tables, error

            needed = math.ceil(1.02 * math.sqrt(constant / (target - rounding)))
            least, most = (math.ceil(factor * resolution) for factor in schedule.growth)
            following = (
                max(needed, least) if needed <= most else min(most, needed * resolution // least)
            )
            if needed > _MOST_NODES or states(arrays, max(needed, following)) > most_states:
                finest = finest_within(arrays, most_states)
                exhausted = finest < 1.1 * resolution
                if best_effort and exhausted:
                    return tables, error
                # The estimate of c may yet fall, so a near miss is worth a try.
                if not best_effort and (exhausted or needed > 1.5 * finest):
                    reason = f"needs a lattice larger than the limit of {8e-9 * MOST_STATES:g} GB"
                    raise out_of_reach(tol, reason, 1.5 * constant / finest**2 / stake)
                following = min(following, finest)
            pending.append(max(following, resolution + 1))
        del tables  # so that two large lattices never share the memory
