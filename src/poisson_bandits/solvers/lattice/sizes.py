"""How large a lattice is, and how large it may be."""

import bisect
import functools
import math
from collections.abc import Callable, Mapping

from poisson_bandits.formulas.contest import Contest
from poisson_bandits.solvers.lattice.layout import RING

BUDGET = 30_000_000  # states, for work that has no tolerance to meet
MOST_KEPT = 100_000_000  # states that are kept whole, for a policy: 0.8 GB
_MOST_STATES = 1_000_000_000  # some seconds of work
MOST_IN_MEMORY = 200_000_000  # 1.6 GB
_MOST_NODES = 2**20

Pinned = Mapping[int, int]
"""Axes that keep a node count of their own, whatever the resolution."""


def node_counts(contest: Contest, resolution: int, pinned: Pinned | None = None) -> list[int]:
    """The live nodes on each axis. A belief that silence does not move needs only one."""
    return _node_counts(len(contest.contenders), contest.drifting, resolution, pinned)


def _node_counts(
    axes: int, drifting: tuple[int, ...], resolution: int, pinned: Pinned | None
) -> list[int]:
    nodes = [1] * axes
    for axis in drifting:
        nodes[axis] = pinned.get(axis, resolution) if pinned else resolution
    return nodes


def state_count(nodes: list[int]) -> int:
    """The number of states in all tables."""
    states = total = 1
    for count in nodes:
        states *= count + 1
        total += states
    return total


def states(contest: Contest, resolution: int) -> int:
    return state_count(node_counts(contest, resolution))


def fits(nodes: list[int], most_states: float = math.inf) -> bool:
    """Whether finding a lattice's value is within the limits of time and memory."""
    total = state_count(nodes)
    small = total <= min(most_states, _MOST_STATES) and max(nodes, default=0) <= _MOST_NODES
    if len(nodes) <= 2:  # only a few diagonals are kept
        return small
    dropped = math.prod(count + 1 for count in nodes[1:]) * max(nodes[0] - RING, 0)
    return small and total - dropped <= MOST_IN_MEMORY


def finest_within(contest: Contest, most_states: float) -> int:
    """The highest resolution that fits and has no more than that many states."""
    return _finest_within(len(contest.contenders), contest.drifting, most_states)


@functools.lru_cache
def _finest_within(axes: int, drifting: tuple[int, ...], most_states: float) -> int:
    return finest_that(lambda n: fits(_node_counts(axes, drifting, n, None), most_states))


def finest_that(fitting: Callable[[int], bool]) -> int:
    return 1 + bisect.bisect(range(2, _MOST_NODES + 1), False, key=lambda n: not fitting(n))
